#!/usr/bin/env bash
# The SMC paper's experiment on NIST SRE 2002 (LDC2004S04): a UBM for each gender, and pooled results.
#
# Usage: run.sh [--train DIR]... [--test-audio DIR] [--index FILE]... [--key FILE] [--trials FILE] [SRE02_DIR] EXP
#   --train       the targets' recordings, in folders named male and female
#   --test-audio  the test segments
#   --index       lines of a segment and its models, with --key: a row for each segment, with its true speaker
#   --key-segment-column N, --key-speaker-column N
#   --trials      a ready list, in place of --index and --key
# What is not given is looked for under SRE02_DIR.
#
# Example: run.sh --key keys/sre02.key /corpora/sre02 exp/sre02
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/audio.sh
. "$recipes/lib/audio.sh"

corpus_options=(train test-audio index key key-segment-column key-speaker-column trials)
for name in "${corpus_options[@]}"; do
  option "$name" ""
done
methods="all delta-paper delta-t-paper"
feats_config=mfcc_sre02 num_gauss=1024 num_clusters=10 cohort_size=30 top=30 fewest_models=0 sweep_sizes="10 20 30"
parse_options "$@"
((${#arguments[@]} != 1)) || arguments=("" "${arguments[0]}")
expect_arguments SRE02_DIR EXP
gather_audio_options
plan_options=(--paper-clusters --paper-delta 1.5)
check_methods m f
start_experiment "${arguments[1]}"
corpus=${arguments[0]} folders=("m=$exp/data/m/trials" "f=$exp/data/f/trials")
plan_options+=(--z-cohort-size $((cohort_size < 20 ? cohort_size : 20))) # The paper's Z-norm uses 20 speakers.

begin_stage 0 "data"
pass_on "${corpus_options[@]}"
svnorm prepare-data sre02 ${passed[@]+"${passed[@]}"} ${corpus:+"$corpus"} "$exp/data"
for data in "$exp"/data/{m,f}; do
  svnorm validate-data "${audio[@]}" --no-compare-audio --skip-missing="$skip_missing" --background "$data/background" \
    --cohort "$data/cohort" --enroll "$data/enroll" --test "$data/test" --trials "$data/trials"
done

begin_stage 1 "features"
say "$(papers_note)"
for gender in m f; do
  for set in test background cohort enroll; do
    queue svnorm extract-feats --config "$feats_config" "${audio[@]}" \
      "$exp/data/$gender/$set" "$exp/$gender/feats_$set.h5"
  done
done
run_queue features

begin_stage 2 "UBM"
bash "$recipes/steps/train_ubm.sh" "${training[@]}" --num-gauss "$num_gauss" --ubm "$ubm" "$exp" m f

begin_stage 3 "speaker models"
for dir in "$exp"/{m,f}; do
  queue svnorm map-adapt "$dir/ubm.h5" "$dir/feats_enroll.h5" "$dir/targets.h5"
  queue svnorm map-adapt "$dir/ubm.h5" "$dir/feats_cohort.h5" "$dir/pool.h5"
done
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
svnorm report --title "NIST SRE 2002" --note "$(papers_note)" --paper "$recipes/sre02/paper.tsv" "${rows[@]}" "$exp"
