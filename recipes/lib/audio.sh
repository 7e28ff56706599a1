# shellcheck shell=bash
# The options of the recipes that start from audio.

option feats-config ""
option num-gauss ""
option num-iters 20
option ubm ""
option shard-ubm false
option audio-root "$PWD"
option channel ""
option allow-commands false
option skip-bad false

usage_of_options+="

Options of the recipes that start from audio:
  --feats-config FILE   options of extract-feats: a file, or the name of a shipped one, such as mfcc_sre02
  --num-gauss C, --num-iters K
                        the UBM's components and EM passes
  --ubm FILE            use this UBM, and train none
  --shard-ubm           train the UBM in --nj shards, with a job array for each pass
  --channel N           the channel of stereo recordings
  --allow-commands      run the wav.scp entries that end in |
  --skip-bad            go on without the recordings that cannot be used"

# Sets the arrays `audio`, for the commands that read recordings, and `training`, for steps/train_ubm.sh.
gather_audio_options() {
  require_numbers 0 num-iters
  require_numbers 1 num-gauss channel
  ! $skip_bad || skip_missing=true
  options_as_words audio-root channel allow-commands skip-bad
  audio=("${words[@]}")
  options_as_words num-iters shard-ubm cmd nj stage
  training=("${words[@]}")
}

# The papers' recipes put this in their log and their report.
papers_note() {
  if [[ -z $given_feats_config ]]; then
    echo "As in the paper, frames are chosen by energy alone, without svnorm's speech detector."
  else
    echo "The features are those of $feats_config, and not the paper's."
  fi
}
