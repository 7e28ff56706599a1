#!/usr/bin/env bash
# Run a command beside a real one-node Slurm that only it can reach. Needs root, and Debian if Slurm is absent.
# Example: tests/slurm/with_slurm.sh pytest tests/jobs/test_slurm.py
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

fail() {
  echo "with_slurm.sh: $*" >&2
  exit 1
}

install_if_absent() {
  local program
  for program in slurmctld slurmd sbatch munged ip; do
    if ! command -v "$program" >/dev/null; then
      apt-get update -qq
      DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        slurmctld slurmd slurm-client munge iproute2
      return
    fi
  done
}

write_config() {
  local host
  host=$(uname -n | cut -d. -f1)
  cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
SlurmdUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$run/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$run/state
SlurmdSpoolDir=$run/spool
SlurmctldPidFile=$run/slurmctld.pid
SlurmdPidFile=$run/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 State=UNKNOWN
PartitionName=main Nodes=$host Default=YES MaxTime=INFINITE State=UP
CONF
}

# In a session of its own, so that it outlasts a Ctrl-C and can still cancel the jobs.
start_daemon() {
  setsid "$@" >"$run/$1.log" 2>&1 </dev/null &
  daemons="$! $daemons"
}

eventually() {
  for _ in $(seq 200); do
    if "$@" 2>/dev/null; then return; fi
    sleep 0.2
  done
  tail -n 20 "$run"/*.log >&2
  return 1
}

node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

stop_slurm() {
  local pid
  if $started; then
    { scancel --user=root && eventually queue_is_empty; } || true
  fi
  for pid in $daemons; do
    { kill "$pid" && wait "$pid"; } 2>/dev/null || true
  done
  rm -rf "$run"
}

[[ $# -gt 0 ]] || fail "usage: with_slurm.sh COMMAND..."
[[ $EUID -eq 0 ]] || fail "needs root, for a network namespace and Slurm's daemons"
if [[ $1 != --in-namespace ]]; then
  install_if_absent >&2
  exec unshare -n bash "$0" --in-namespace "$@"
fi
shift

ip link set lo up
ip addr add 127.0.0.2/8 dev lo # without a second address, Slurm cannot resolve 127.0.0.1

run=$(mktemp -d /tmp/svnorm-slurm.XXXXXX) # not TMPDIR: a socket's path must be short
daemons=
started=false
trap stop_slurm EXIT
chmod 755 "$run" # munged insists
mkdir "$run/state" "$run/spool"
export SLURM_CONF=$run/slurm.conf SVNORM_TEST_SLURM=1
write_config

mungekey -c -k "$run/munge.key"
start_daemon munged -F --key-file="$run/munge.key" --socket="$run/munge.sock" \
  --pid-file="$run/munge.pid" --seed-file="$run/munge.seed"
eventually test -S "$run/munge.sock" || fail "munge did not start"
start_daemon slurmctld -D -c
start_daemon slurmd -D -c
eventually node_is_idle || fail "Slurm did not start"
started=true

"$@"
