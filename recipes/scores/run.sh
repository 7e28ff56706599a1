#!/usr/bin/env bash
# Compare the methods on another system's scores: lines of 'model test score', in any usual form.
#
# Usage: run.sh --scores FILE [--trials FILE] [--t-scores FILE] [--z-scores FILE] [--zt-scores FILE] EXP
#   --scores         of the trials
#   --trials         their labels, unless the scores hold them
#   --ignore-label   leave out, and count, the trials with this label, such as spoof
#   --t-scores       the pool's models on the tests
#   --z-scores       the targets on impostor utterances
#   --zt-scores      the pool on impostor utterances
#   --enroll-scores  the pool on the targets' enrolment speech
#   --symmetric      --t-scores also has the pool on the targets, and so stands for --z-scores and --enroll-scores
#   --model2spk, --utt2spk
#                    whose the models and utterances are; by default a model's id is its speaker, and its speech
#   --list-pairs     write the pairs of each absent file to EXP/needed, for the other system to score
#   --pool, --impostors
#                    their ids, for --list-pairs [those of the scores; without any, the impostors are the pool]
# Each file of scores can be repeated. The methods that these do not allow are named, with what they need.
#
# Example: run.sh --scores plda.txt --trials data/trials --t-scores cohort.txt --list-pairs exp/plda
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"

for name in scores trials ignore-label t-scores z-scores zt-scores enroll-scores model2spk utt2spk pool impostors; do
  option "$name" ""
done
option symmetric false
option list-pairs false
methods="all learned"
parse_options "$@"
require_options scores
expect_arguments EXP
[[ -n $t_scores ]] || ! $symmetric || wrong_call "--symmetric goes with --t-scores."
plan_options=(--back-end scores)
check_methods scores
start_experiment "${arguments[0]}"
dir=$exp/scores folders=("scores=$exp/scores/raw.h5")

# import OPTION ARCHIVE [FLAG]: the files of an option, or else no archive, since an earlier run's must not count.
import() {
  pass_on "$1"
  if ((${#passed[@]} == 0)); then
    clear_files "$dir/$2"
    return
  fi
  options_as_words model2spk utt2spk skip-missing
  queue svnorm import-scores "${words[@]}" "${@:3}" "${passed[@]#--"$1"=}" "$dir/$2"
}

begin_stage 4 "scores"
pass_on ignore-label
import scores raw.h5 --trials "${trials:-$scores}" ${passed[@]+"${passed[@]}"}
import t-scores t.h5
import zt-scores zt.h5
if $symmetric; then
  import t-scores z.h5 --transpose
  import t-scores on_enroll.h5
else
  import z-scores z.h5
  import enroll-scores on_enroll.h5
fi
run_queue import
run_planned scores
if $list_pairs; then
  options_as_words pool impostors
  svnorm list-needed ${words[@]+"${words[@]}"} "$dir" "$exp/needed"
fi

begin_stage 5 "cohorts"
run_planned cohorts

begin_stage 6 "normalization"
run_planned normalization

begin_stage 7 "report"
plan_rows
svnorm report --title "Scores of $(basename -- "$scores")" "${rows[@]}" "$exp"
