#!/usr/bin/env bash
# Submits a sweep as a Slurm job array, with a job after it that merges the shards.
set -euo pipefail

readonly bad_usage=2 script_failed=3

usage() {
  cat <<END
usage: ${0##*/} FILE --json PATH [OPTIONS] [OPTIONS OF SWEEP] [-- OPTIONS OF SBATCH]
  ${0##*/} sweep.json --json all.json --shards 8 -a turnstile -- --gres=gpu:1 --time=30

Submits the sweep in FILE as a job array, and a job after it that merges the shards.
Given again, the same command runs only what is missing.

  --json PATH            The merged results. Shards and logs go to a folder beside it.
  --csv PATH, --md PATH  The same as CSV, and as Markdown
  --shards N             The number of jobs in the array (4)
  --at-once N            The most that run at a time (any number)
  --bench PATH           The program (the one in build/, else the one on PATH)
  --merge-option OPTION  An option of sbatch for the merge job alone, such as --gres=none
  --dry-run              Show the jobs, and submit none

The sweep gets --executor gpu unless you give an --executor.
END
}

say() { printf '%s: %s\n' "${0##*/}" "${*//[[:cntrl:]]/ }" >&2; }

refuse() {
  say "$@"
  exit "$bad_usage"
}

die() {
  say "$@"
  exit "$script_failed"
}

# As bash reads them back, on one line, so that none can be taken for an #SBATCH line either.
words() {
  local quoted
  printf -v quoted '%q ' "$@"
  printf '%s' "${quoted% }"
}

sweep_file=
output=
shards=4
at_once=
bench=
executor=gpu
dry_run=false
tables=()
sweep_options=()
array_options=()
merge_options=()

read_own_options() {
  [[ ${1:--} == -* ]] || { sweep_file=$1 && shift; }
  while (($#)); do
    case $1 in
      -h | --help) usage && exit 0 ;;
      --) shift && break ;;
      --dry-run) dry_run=true ;;
      --resume) ;;
      --shard | --shard=*) refuse "--shard: each job gets its own; give their number with --shards" ;;
      --json=* | --csv=* | --md=* | --shards=* | --at-once=* | --bench=* | --executor=* | --merge-option=*)
        set_option "${1%%=*}" "${1#*=}"
        ;;
      --json | --csv | --md | --shards | --at-once | --bench | --executor | --merge-option)
        (($# > 1)) || refuse "$1: needs a value"
        set_option "$1" "$2"
        shift
        ;;
      *) sweep_options+=("$1") ;;
    esac
    shift
  done
  read_sbatch_options "$@"
}

set_option() {
  if [[ $1 == --shards || $1 == --at-once ]] && [[ ! $2 =~ ^[1-9][0-9]{0,3}$ ]]; then
    refuse "$1: '$2' is not a number from 1 to 9999"
  fi
  if [[ $1 == --executor && ! ${2,,} =~ ^(gpu|cpu|auto)$ ]]; then
    refuse "$1: '$2' is none of gpu, cpu and auto"
  fi
  case $1 in
    --json) output=$2 ;;
    --csv | --md) tables+=("$1" "$2") ;;
    --shards) shards=$2 ;;
    --at-once) at_once=%$2 ;;
    --bench) bench=$2 ;;
    --executor) executor=$2 ;;
    --merge-option) merge_options+=("$2") ;;
  esac
}

# Both jobs get them, since a cluster may take no job without an account or a partition.
read_sbatch_options() {
  local option shared=()
  for option; do
    case $option in
      -a* | --ar*) refuse "$option: the array is this script's; see --shards and --at-once" ;;
      --wr* | --tes*) refuse "$option: would not submit the sweep; see --dry-run" ;;
      # It would hide the job's number.
      -Q | --quiet) continue ;;
      # Waiting for the array would hold up the merge job's submission.
      -W | --wait) ;;
      *) array_options+=("$option") ;;
    esac
    shared+=("$option")
  done
  merge_options=("${shared[@]}" "${merge_options[@]}")
}

find_bench() {
  local built
  built=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../build/gpumalloc-bench
  if [[ -n $bench ]]; then
    [[ -f $bench && -x $bench ]] || refuse "--bench: '$bench' is not a program"
  elif [[ -x $built ]]; then
    bench=$built
  else
    bench=$(type -P gpumalloc-bench) ||
      refuse "no gpumalloc-bench: build it with scripts/run.sh --build-only, or give --bench"
  fi
  bench=$(realpath -- "$bench")
}

check_paths() {
  [[ -n $sweep_file ]] || refuse "needs a sweep file as its first argument; see --help"
  [[ -n $output && $output != -* ]] || refuse "needs --json PATH for the merged results"
  [[ $output == /* ]] || output=$PWD/$output
  [[ $output != */ && ! -d $output ]] || refuse "--json: '$output' is a folder"
  [[ ! $output -ef $sweep_file ]] || refuse "--json: '$output' is the sweep file"
  [[ -d ${output%/*}/ && -w ${output%/*}/ && (! -e $output || -w $output) ]] ||
    refuse "--json: cannot write '$output'"
  [[ $output != *\\* ]] || refuse "--json: Slurm cannot write logs to a path with a backslash"
  folder=${output%.json}.shards
}

# A mistake should not wait in the queue. There may be no GPU here, nor as much memory as on one.
check_sweep() {
  local complaint
  if ! complaint=$("$bench" sweep "$sweep_file" "${sweep_options[@]}" --executor cpu --dry-run \
    --quiet --json "$output" "${tables[@]}" 2>&1 >/dev/null) && [[ $complaint != *"is beyond the device"* ]]; then
    printf '%s\n' "$complaint" >&2
    [[ $complaint != *"unknown option"* ]] || say "options of sbatch go after --"
    exit "$bad_usage"
  fi
}

# A job is its settings and one of the next two functions, so it needs no exported variable.
job_script() {
  printf '#!/bin/bash\n'
  local name
  for name in bench sweep_file checksums folder shards output; do
    printf '%s=%s\n' "$name" "$(words "${!name}")"
  done
  declare -f "$1"
  printf 'cd %s || exit %s\n' "$(words "$PWD")" "$script_failed"
  printf '%s\n' "$(words "$@")"
}

# The note tells a finished shard from one that was cut off, or left by an earlier submission.
# shellcheck disable=SC2317
run_shard() {
  local stem=$folder/$SLURM_ARRAY_TASK_ID-of-$shards status=0
  # Shards of two builds, or of two lists of cases, would not add up to one sweep.
  if [[ $(cksum -- "$bench" "$sweep_file") != "$checksums" ]]; then
    echo "The program or the sweep file has changed since this job was submitted." >&2
    return 3
  fi
  # Every shard would otherwise write its part over the tables that the sweep file names.
  "$bench" sweep "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --resume --json "$stem.json" \
    --csv /dev/null --md - || status=$?
  echo "$status" >"$stem.exit-of-$SLURM_ARRAY_JOB_ID"
  return "$status"
}

# merge_shards ARRAY [OPTIONS OF MERGE]
# shellcheck disable=SC2317
merge_shards() {
  local shard note files=() unfinished=() status=0
  for ((shard = 0; shard < shards; ++shard)); do
    note=$folder/$shard-of-$shards.exit-of-$1
    case $(cat "$note" 2>/dev/null) in
      0) ;;
      1) status=1 ;;
      *) unfinished+=("$shard") ;;
    esac
    files+=("$folder/$shard-of-$shards.json")
  done
  if ((${#unfinished[@]})); then
    echo "Nothing was merged, since these shards did not finish: ${unfinished[*]}." >&2
    echo "Their logs say why. Submit the same command again to run what is missing." >&2
    return 3
  fi
  "$bench" merge "${files[@]}" --json "$output" "${@:2}" || return
  rm -f "$folder"/*.exit-of-"$1"
  ((status == 0)) || echo "Some cases failed; their statuses and messages say how." >&2
  return "$status"
}

# submit SCRIPT OPTION...: prints the job's number, and after a semicolon its cluster if sbatch
# was given any.
submit() {
  if $dry_run; then
    printf "%s <<'END'\n%s\nEND\n" "$(words sbatch "${@:2}")" "$1" >&3
    echo ARRAY
  else
    env -u SBATCH_ARRAY_INX sbatch "${@:2}" <<<"$1"
  fi
}

read_own_options "$@"
check_paths
find_bench
check_sweep
if ! $dry_run; then
  command -v sbatch >/dev/null || die "needs sbatch; run this on a login node of the cluster"
  mkdir -p -- "$folder" || die "cannot make '$folder'"
fi
checksums=$(cksum -- "$bench" "$sweep_file")
exec 3>&1

# Of two options, sbatch takes the later: the user's override the defaults, and not the wiring.
logs=${folder//%/%%}
array=$(submit "$(job_script run_shard "$sweep_file" "${sweep_options[@]}" --executor "$executor")" \
  --job-name=gpumalloc-sweep --output="$logs/%a-of-$shards.log" --open-mode=append --requeue \
  "${array_options[@]}" --parsable --array="0-$((shards - 1))$at_once") ||
  die "sbatch refused the array, so nothing was submitted"

# A job's number means something only on its own cluster, which sbatch may have chosen of several.
IFS=';' read -r array cluster <<<"$array"
on_cluster=(${cluster:+"--clusters=$cluster"})

status=0
merge=$(submit "$(job_script merge_shards "$array" "${tables[@]}")" \
  --job-name=gpumalloc-merge --output="$logs/merge.log" --open-mode=append \
  "${merge_options[@]}" --parsable "${on_cluster[@]}" --dependency="afterany:$array") || status=$?
if [[ -z $merge ]]; then
  scancel "${on_cluster[@]}" "$array" ||
    die "sbatch refused the merge job, and the array $array${cluster:+ on $cluster} is still queued"
  die "sbatch refused the merge job, so the array was cancelled"
fi
if ! $dry_run; then
  say "the array is job $array${cluster:+ on the cluster $cluster}, with $shards shards and their logs in $folder"
  merge=${merge%%;*}
  say "job $merge merges them into $output"
  echo "$merge"
fi
# With --wait, the merge job's.
exit "$status"
