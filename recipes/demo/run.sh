#!/usr/bin/env bash
# See svnorm at work, on synthetic voices that it makes itself. Nothing is downloaded.
#
# Usage: run.sh [EXP]    EXP is exp/demo unless given
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/own_audio.sh
. "$recipes/lib/own_audio.sh"

methods="none z t zt as smc-t tc cwcs best"
parse_options "$@"
((${#arguments[@]})) || arguments=(exp/demo)
expect_arguments EXP
check_own_audio_options
start_experiment "${arguments[0]}"

svnorm prepare-data demo "$exp/data/demo"
run_custom "$exp/data/demo" --methods "$methods" --title "svnorm demo" \
  --note "The voices are synthetic, so these error rates say nothing about real speech."
