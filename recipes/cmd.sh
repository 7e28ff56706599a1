# shellcheck shell=bash
# How recipes launch their jobs, unless --cmd and --nj say otherwise. For a cluster, try
#   cmd="svnorm run-jobs --slurm --partition main --mem 4G --num-threads 4"
# or Kaldi's run.pl, queue.pl or slurm.pl.

cmd="svnorm run-jobs"
nj=1
