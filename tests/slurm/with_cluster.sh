#!/usr/bin/env bash
# usage: with_cluster.sh COMMAND...
# Runs the command beside a one-node Slurm of its own on 127.0.0.1, and stops that afterwards.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../scripts/setup.sh"
PATH=$PATH:/usr/sbin

cluster=$(mktemp -d)
daemons=()

no_jobs_left() { [[ -z $(squeue --noheader) ]]; }
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

stop() {
  # A job's processes would outlive slurmd.
  if [[ -n ${GPUMALLOC_TEST_SLURM:-} ]]; then
    scancel --user="$(id -un)" || true
    eventually no_jobs_left || say "some jobs did not end"
  fi
  for daemon in "${daemons[@]}"; do
    kill "$daemon" 2>/dev/null || true
    wait "$daemon" || true
  done
  rm -rf "$cluster"
}
trap stop EXIT

# Two that are free at the same moment, so that they differ.
read -r controller_port node_port < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))')

# Before anything of Slurm's runs: without this file it looks for a controller on the network.
export SLURM_CONF=$cluster/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$cluster/munge.socket
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=usual Nodes=localhost Default=YES
PartitionName=other Nodes=localhost
END

install_packages slurmctld slurmd slurm-client munge
for program in munged mungekey slurmctld slurmd sbatch; do
  have "$program" || die "needs $program, from the packages slurmctld, slurmd, slurm-client and munge"
done

# Slurm's daemons listen on the address of the host's name, so that must be the loopback's.
if unshare --uts true 2>/dev/null; then
  on_loopback=(unshare --uts sh -c 'hostname localhost && exec "$@"' sh)
elif [[ $(getent ahostsv4 "$(hostname)") == "127.0.0.1 "* ]]; then
  on_loopback=()
else
  die "needs root, or a host name that stands for 127.0.0.1"
fi

start() {
  "${on_loopback[@]}" "$@" </dev/null &>"$cluster/$1.log" &
  daemons=($! "${daemons[@]}")
}

give_up() {
  tail -n 20 "$cluster"/*.log >&2
  die "$@"
}

chmod 755 "$cluster"
mkdir "$cluster/state" "$cluster/spool"
mungekey --create --keyfile="$cluster/munge.key"
start munged --foreground --key-file="$cluster/munge.key" --socket="$cluster/munge.socket" \
  --pid-file="$cluster/munge.pid" --seed-file="$cluster/munge.seed"
eventually test -S "$cluster/munge.socket" || give_up "munged did not start"
start slurmctld -D
start slurmd -D -N localhost
eventually node_is_idle || give_up "the node did not come up"

# The tests submit to no cluster but the one whose configuration this names.
export GPUMALLOC_TEST_SLURM=$SLURM_CONF
"$@"
