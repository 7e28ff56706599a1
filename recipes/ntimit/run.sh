#!/usr/bin/env bash
# The SMC paper's experiment on NTIMIT (LDC93S2), with the paper's figures beside the measured ones.
#
# Usage: run.sh [--protocol closed|disjoint] [--num-test N] NTIMIT_DIR EXP
#   --protocol  closed: as in the paper, the UBM and the pool come from the targets themselves [closed]
#               disjoint: they come from the speakers of train/, and the targets from test/
#   --num-test  test sentences for each speaker [2]
#
# Example: run.sh /corpora/ntimit exp/ntimit
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/audio.sh
. "$recipes/lib/audio.sh"

option protocol closed
option num-test 2
methods="all delta-paper delta-t-paper"
feats_config=mfcc_ntimit num_gauss=1024 num_clusters=100 cohort_size=60 top=100 fewest_models=0 sweep_sizes="20 40 60"
parse_options "$@"
expect_arguments NTIMIT_DIR EXP
gather_audio_options
plan_options=(--paper-clusters --paper-delta 3.0)
check_methods gmm
start_experiment "${arguments[1]}"
data=$exp/data dir=$exp/gmm folders=("gmm=$exp/data/trials")
plan_options+=(--z-cohort-size $((cohort_size < 20 ? cohort_size : 20))) # The paper's Z-norm uses 20 speakers.

begin_stage 0 "data"
svnorm prepare-data ntimit --protocol "$protocol" --num-test "$num_test" "${arguments[0]}" "$data"
if [[ $protocol == closed ]]; then
  is_closed=true note="Closed set, as in the paper: the pool holds the other targets, which flatters the results."
else
  is_closed=false note="Speaker-disjoint protocol. The paper's figures are for its closed set, and not comparable."
fi
svnorm validate-data "${audio[@]}" --no-compare-audio --skip-missing="$skip_missing" \
  --allow-shared-speakers="$is_closed" --background "$data/background" --cohort "$data/cohort" \
  --enroll "$data/enroll" --test "$data/test" --trials "$data/trials"

begin_stage 1 "features"
say "$(papers_note)"
for set in test background cohort enroll; do
  queue svnorm extract-feats --config "$feats_config" "${audio[@]}" "$data/$set" "$dir/feats_$set.h5"
done
run_queue features

begin_stage 2 "UBM"
bash "$recipes/steps/train_ubm.sh" "${training[@]}" --num-gauss "$num_gauss" --ubm "$ubm" "$exp" gmm

begin_stage 3 "speaker models"
queue svnorm map-adapt "$dir/ubm.h5" "$dir/feats_enroll.h5" "$dir/targets.h5"
queue svnorm map-adapt "$dir/ubm.h5" "$dir/feats_cohort.h5" "$dir/pool.h5"
run_queue models

# svnorm plan-methods lists the commands of the next three stages for --methods. EXP/log keeps them.
begin_stage 4 "scores"
run_planned scores

begin_stage 5 "clusters and cohorts"
run_planned cohorts cohort_models cohort_scores

begin_stage 6 "normalization"
run_planned normalization

begin_stage 7 "report"
plan_rows
svnorm report --title NTIMIT --note "$note" --note "$(papers_note)" --paper "$recipes/ntimit/paper.tsv" \
  "${rows[@]}" "$exp"
