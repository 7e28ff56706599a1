#!/usr/bin/env bash
# The CWCS paper's four systems on the women of NIST SRE 2004 (LDC2006S44), with 1 and with 8 enrolment sides.
#
# Usage: run.sh --sre02 DIR --key FILE --model-map FILE [--seed N] SRE04_DIR EXP
#   --sre02      NIST SRE 2002, whose women train the UBM
#   --key        sre04_key-v2.txt, from OpenSLR resource 10
#   --model-map  model_speaker-map-v2.txt, from the same
#   --seed       of the split into cohort speakers and clients [0]
#
# Example: run.sh --sre02 /corpora/sre02 --key sre04_key-v2.txt --model-map model_speaker-map-v2.txt \
#            /corpora/sre04 exp/sre04
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/audio.sh
. "$recipes/lib/audio.sh"

for name in sre02 key model-map; do
  option "$name" ""
done
option seed 0
methods="none cwhs cwhs-t cwcs-online"
feats_config=mfcc_sre04 num_gauss=512 num_iters=10 num_clusters=10 cohort_size=30 top=30 fewest_models=0
parse_options "$@"
require_options sre02 key model-map
expect_arguments SRE04_DIR EXP
gather_audio_options
plan_options=(--conditions)
check_methods 1side 8sides
start_experiment "${arguments[1]}"
background=$exp/data/background folders=("1side=$exp/data/1side/trials" "8sides=$exp/data/8sides/trials")

begin_stage 0 "data"
pass_on sre02 key model-map seed
svnorm prepare-data sre04 "${passed[@]}" "${arguments[0]}" "$exp/data"
for data in "$exp"/data/{1side,8sides}; do
  svnorm validate-data "${audio[@]}" --no-compare-audio --skip-missing="$skip_missing" --background "$background" \
    --cohort "$data/cohort" --enroll "$data/enroll" --test "$data/test" --trials "$data/trials"
done

begin_stage 1 "features"
say "$(papers_note)"
for condition in 1side 8sides; do
  for data in "$background" "$exp/data/$condition"/{test,cohort,enroll}; do
    queue svnorm extract-feats --config "$feats_config" "${audio[@]}" "$data" "$exp/$condition/feats_${data##*/}.h5"
  done
done
run_queue features

begin_stage 2 "UBM"
bash "$recipes/steps/train_ubm.sh" "${training[@]}" --num-gauss "$num_gauss" --ubm "$ubm" "$exp" 1side 8sides

begin_stage 3 "speaker models"
for condition in 1side 8sides; do
  data=$exp/data/$condition dir=$exp/$condition
  queue_enrolment "$data/enroll" svnorm map-adapt "$dir/ubm.h5" "$dir/feats_enroll.h5" "$dir/targets.h5"
  queue_enrolment "$data/cohort" svnorm map-adapt "$dir/ubm.h5" "$dir/feats_cohort.h5" "$dir/pool.h5"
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
svnorm report --title "NIST SRE 2004" --note "The paper's results are only plots, so no figure is compared." \
  --note "$(papers_note)" "${rows[@]}" "$exp"
