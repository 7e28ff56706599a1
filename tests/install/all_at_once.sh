#!/usr/bin/env bash
# A launcher that starts every job of an array at once, as a cluster may. Usage: JOB=1:N LOG COMMAND...
set -euo pipefail
last=${1#JOB=1:} log=$2
shift 2
pids=()
for ((job = 1; job <= last; job++)); do
  "${@//JOB/$job}" >"${log//JOB/$job}" 2>&1 &
  pids[job]=$!
done
status=0
for job in "${!pids[@]}"; do
  if ! wait "${pids[job]}"; then
    cat "${log//JOB/$job}" >&2
    status=1
  fi
done
exit $status
