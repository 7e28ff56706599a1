#!/usr/bin/env bash
# Trains EXP/FOLDER/ubm.h5 on EXP/FOLDER/feats_background.h5 for each FOLDER, unless it is up to date.
#
# Usage: train_ubm.sh [--num-gauss C] [--num-iters K] [--shard-ubm] [--nj N] [--cmd CMD] [--ubm FILE] EXP FOLDER...
#   --shard-ubm  spread each EM pass over --nj jobs; otherwise a UBM is one threaded job, which queues only once
#   --ubm        copy this UBM, once it is known to fit the features
#
# Example: train_ubm.sh --num-gauss 1024 --shard-ubm --nj 40 exp/sre02 m f
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

option num-gauss 512
option num-iters 20
option shard-ubm false
option ubm ""
parse_options "$@"
((${#arguments[@]} >= 2)) || wrong_call "expected EXP FOLDER... after the options."
require_numbers 0 num-iters
require_numbers 1 num-gauss
start_step "${arguments[0]}" 2

for folder in "${arguments[@]:1}"; do
  dir=$exp/$folder
  feats=$dir/feats_background.h5
  if [[ -n $ubm ]]; then
    queue svnorm train-ubm --init "$ubm" --num-iters 0 "$feats" "$dir/ubm.h5"
  elif ! $shard_ubm; then
    queue svnorm train-ubm --num-gauss "$num_gauss" --num-iters "$num_iters" "$feats" "$dir/ubm.h5"
  else
    queue svnorm train-ubm --num-gauss "$num_gauss" --num-iters 0 "$feats" "$dir/em/0.h5"
    run_queue "em0_$folder"
    for ((pass = 1; pass <= num_iters; pass++)); do
      last=$dir/em/$((pass - 1)).h5
      queue svnorm acc-ubm-stats "$last" "$feats" "$dir/em/stats$pass.h5"
      run_queue "em${pass}_$folder"
      svnorm --reuse update-ubm "$last" "$dir/em/stats$pass.h5" "$dir/em/$pass.h5"
    done
    queue svnorm train-ubm --init "$dir/em/$num_iters.h5" --num-iters 0 "$feats" "$dir/ubm.h5"
  fi
done
run_queue "ubm_${arguments[1]}"
