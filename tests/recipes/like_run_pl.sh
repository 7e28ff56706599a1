#!/usr/bin/env bash
# Stands in for Kaldi's run.pl, with its habits: JOB is replaced everywhere, a shell parses the command again,
# only arguments with a space are quoted for that shell, and the log's name is not.
last=${1#JOB=1:} log=$2 line="" status=0
shift 2
for word; do
  [[ $word != *" "* ]] || word="\"$word\""
  line+=" $word"
done
for ((job = 1; job <= last; job++)); do
  bash -c "(${line//JOB/$job}) >${log//JOB/$job} 2>&1" || status=1
done
exit $status
