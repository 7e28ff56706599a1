#!/usr/bin/env bash
# Compare every method on a folder of recordings, and leave a system in which all its speakers are enrolled.
#
# Usage: run.sh [--background AUDIO_DIR] [--seed N] AUDIO_DIR EXP
#   AUDIO_DIR     a folder for each speaker, with recordings at any depth below it
#   --background  other speakers' recordings, in folders or not, for the UBM and the pool; all of AUDIO_DIR are then targets
#   --seed        of the split into background, enrolment and test [0]
# Sizes and the sample rate that are not given are fitted to the data.
#
# Example: run.sh LibriSpeech/dev-clean exp/libri
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/own_audio.sh
. "$recipes/lib/own_audio.sh"

option background ""
option seed 0
parse_options "$@"
expect_arguments AUDIO_DIR EXP
check_own_audio_options
start_experiment "${arguments[1]}"

options_as_words seed background channel
svnorm prepare-data folder "${words[@]}" --cache-dir "$exp/cache" "${arguments[0]}" "$exp/data/folder"
run_custom "$exp/data/folder" --speakers "$exp/data/folder/speakers" --title "Speakers of $(basename -- "${arguments[0]}")"
