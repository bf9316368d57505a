#!/usr/bin/env bash
# Gets what is missing, builds the benchmark, runs it with the options given, and plots the results.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/setup.sh"

driver=$root/build/gpumalloc-bench
figures=$root/out/figures

build_only=false
wants_help=false
measures=true
results=
arguments=()
previous=
for argument; do
  case $previous:$argument in
    # What follows is the user's own command.
    --:*)
      arguments+=("$argument")
      continue
      ;;
    --json:*) results=$argument ;;
    --csv:* | --md:*) ;;
    *:--json=*) results=${argument#--json=} ;;
    *:--build-only)
      build_only=true
      continue
      ;;
    *:-h | *:--help) measures=false wants_help=true ;;
    *:--dry-run | *:--version) measures=false ;;
  esac
  arguments+=("$argument")
  previous=$argument
done
command=run
if [[ ${arguments[0]:--} != -* ]]; then
  command=${arguments[0],,}
fi
[[ $command =~ ^(run|sweep)$ && $results != - ]] || measures=false

# A sweep file may say where its results go, and a --json from here would override that.
may_name_its_results() {
  [[ ! -f $1 || $(gzip -cdf <"$1" | tr -d '\0' | tr '[:upper:]' '[:lower:]') == *'"json"'* ]]
}
if $measures && [[ $command == sweep && -z $results ]] && may_name_its_results "${arguments[1]:-}"; then
  say "for figures of this sweep, give --json PATH"
  measures=false
fi

ensure_toolchain
if $build_only || $measures; then
  ensure_python_packages -r "$root/requirements.txt"
fi
# GPU code is most of the build, and can wait until there is a GPU or the build is for another machine.
if $build_only || may_have_gpu || [[ -n ${CUDAARCHS:-} ]]; then
  { is_configured build && [[ $(cached build GPUMALLOC_DEFER_CUDA) != ON ]]; } || configure default
elif [[ ! -f $root/build/CMakeCache.txt || $(cached build GPUMALLOC_DEFER_CUDA) == ON ]]; then
  ! have nvcc || say "there is no GPU here, so the GPU executor is left out; --build-only builds it"
  is_configured build || configure default -DGPUMALLOC_DEFER_CUDA=ON
else
  is_configured build || configure default
fi
build build --target gpumalloc-bench
if $build_only; then
  say "built $driver"
  exit 0
fi

if $wants_help; then
  cat <<END
${0##*/} builds gpumalloc-bench, runs it with the options below, and plots into $figures.
The results go to $root/out/results.json unless --json is given.
Earlier results and figures are kept beside them, as NAME.~1~ and so on.
  --build-only    Stop after the build, ready to run with no network or on another machine's GPU

END
fi
$measures || exec "$driver" "${arguments[@]}"

if [[ -z $results ]]; then
  mkdir -p "$root/out" || die "cannot make $root/out"
  results=$root/out/results.json
  # Before the other options, so that it cannot become the value of one left without a value.
  [[ ${arguments[0]:--} == -* ]] || arguments=("${arguments[@]:1}")
  arguments=(--json "$results" "${arguments[@]}")
  [[ $command == run ]] || arguments=("$command" "${arguments[@]}")
fi

results_stamp() { [[ ! -f $results ]] || stat -L -c '%i %y' -- "$results"; }

stamp_before=$(results_stamp)
status=0
# Ctrl-C is the driver's to handle: it keeps the finished cases, which are then plotted.
trap : INT
"$driver" "${arguments[@]}" || status=$?
trap - INT

# After bad usage, the driver's one line says it all. Another command may be writing the file.
((status != 2)) || exit "$status"
if [[ $(results_stamp) == "$stamp_before" ]]; then
  say "no new results file, so no new figures"
  exit "$status"
fi

set_aside "$figures"
if "$venv/bin/python" "$root/scripts/plot.py" -o "$figures" -- "$results" >/dev/null; then
  say "results in $results, figures in $figures"
elif ((status == 0)); then
  status=$script_failed
fi
exit "$status"
