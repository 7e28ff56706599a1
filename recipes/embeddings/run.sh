#!/usr/bin/env bash
# Compare the methods on embeddings from any extractor, with cosine or PLDA scoring.
#
# Usage: run.sh --embeddings FILE --cohort DIR [--enroll DIR] [--utt2spk FILE] [--center] --trials FILE EXP
#   --cohort      a directory whose utt2spk names the pool; each speaker's embeddings are averaged
#   --enroll      the like for the targets; without it, trials name utterances on both sides, as in VoxCeleb
#   --utt2spk     the speakers of the trials' utterances, to check that none is in the pool
#   --train       a directory whose utt2spk names the PLDA's training data [the cohort]
#   --allow-shared-speakers
#                 accept a pool that holds speakers of the trials; a claimant is left out of their own cohort
#
# Example: run.sh --embeddings vox1.scp --embeddings vox2.scp --cohort data/vox2_dev --trials vox1_E.txt exp/vox
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/embeddings.sh
. "$recipes/lib/embeddings.sh"

for name in cohort enroll utt2spk trials train; do
  option "$name" ""
done
option allow-shared-speakers false
parse_options "$@"
require_options embeddings cohort trials
[[ -z $train ]] || back_end=plda
check_embedding_options
[[ -n $enroll ]] || plan_options+=(--per-utterance)
check_methods "$back_end"
start_experiment "${arguments[0]}"
dir=$exp/$back_end folders=("$back_end=$trials")

begin_stage 0 "data"
options_as_words allow-shared-speakers cohort enroll
lists=("${words[@]}" ${train:+--background "$train"})
[[ -z $enroll ]] || svnorm validate-data "${lists[@]}" --no-audio
fit_settings --no-audio --cohort "$cohort"

begin_stage 1 "embeddings"
import_embeddings
svnorm validate-data "${lists[@]}" --embeddings "$exp/embeddings.h5" --trials "$trials" --skip-missing="$skip_missing" \
  ${utt2spk:+"--utt2spk=$utt2spk"}
queue svnorm import-embeddings --data "$cohort" "$exp/embeddings.h5" "$dir/cohort.h5"
queue svnorm import-embeddings --trials "$trials" ${enroll:+--tests-only} ${utt2spk:+"--utt2spk=$utt2spk"} \
  "$exp/embeddings.h5" "$dir/test.h5"
[[ -z $enroll ]] || queue svnorm import-embeddings --data "$enroll" "$exp/embeddings.h5" "$dir/enroll.h5"
[[ -z $train ]] || queue svnorm import-embeddings --data "$train" "$exp/embeddings.h5" "$dir/train.h5"
run_queue subsets

begin_stage 3 "speaker models"
training=$dir/cohort.h5
[[ -z $train ]] || training=$dir/train.h5
prepare_back_end "$training" "$dir/cohort.h5" "$dir"
queue_enrolment "$cohort" "${make_models[@]}" "$dir/cohort.h5" "$dir/pool.h5"
if [[ -n $enroll ]]; then
  queue_enrolment "$enroll" "${make_models[@]}" "$dir/enroll.h5" "$dir/targets.h5"
else
  queue "${make_models[@]}" --per-utterance "$dir/test.h5" "$dir/targets.h5"
fi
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
svnorm report --title "Trials of $(basename -- "$trials")" "${rows[@]}" "$exp"
