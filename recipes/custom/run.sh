#!/usr/bin/env bash
# Compare every method on your own Kaldi data directories, and leave a system that can verify speakers.
#
# Usage: run.sh --background DIR [--cohort DIR] --enroll DIR --test DIR --trials FILE [--audio-root DIR] EXP
#   --background  speech for the UBM, from other speakers than those of the trials
#   --cohort      the pool of cohort models and impostor utterances [the background]
#   --enroll      the targets: a model for each speaker, or as the directory's model2utt says
#   --trials      lines of 'model test target|nontarget'
#   --audio-root  where relative paths in wav.scp start [here]
#   --speakers    who is enrolled in the system: see make-system [the targets]
#   --title, --note  the report's title, and a paragraph below it
# Sizes and the sample rate that are not given are fitted to the data.
#
# Example: run.sh --background data/ubm --enroll data/enroll --test data/test --trials data/trials exp/mine
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/own_audio.sh
. "$recipes/lib/own_audio.sh"

for name in background cohort enroll test trials speakers title note; do
  option "$name" ""
done
parse_options "$@"
require_options background enroll test trials
expect_arguments EXP
check_own_audio_options
start_experiment "${arguments[0]}"
: "${cohort:=$background}" "${title:=Trials of $(basename -- "$trials")}"
folders=("gmm=$trials" "best=$trials" "neural-cosine=$trials" "neural=$trials")
plan_options+=(${speakers:+--speakers "$speakers"} ${channel:+--channel "$channel"})
notes=(${note:+--note "$note"})

# GMMs are in EXP/gmm, supervectors in EXP/best, and neural embeddings in EXP/neural. --methods may need only some.
needs() {
  [[ " $needed " == *" $1 "* ]]
}
needs_network() {
  needs neural || needs neural-cosine
}

begin_stage 0 "data"
svnorm validate-data "${audio[@]}" --cache-dir "$exp/cache" --skip-missing="$skip_missing" \
  --allow-shared-speakers="$allow_shared_speakers" \
  --background "$background" --cohort "$cohort" --enroll "$enroll" --test "$test" --trials "$trials"
if $closed_set; then
  svnorm subset-data --audio-root "$audio_root" "$cohort" "$enroll" "$exp/data/closed_set"
  cohort=$exp/data/closed_set
  notes+=(--note "Closed set: the pool holds the other targets, which flatters the results.")
fi
! needs_network || fetch_model
sample_frequency=""
options_as_words audio-root channel allow-commands
fit_settings "${words[@]}" --background "$background" --cohort "$cohort" "$enroll" "$test"

begin_stage 1 "features"
for folder in gmm best; do
  needs "$folder" || continue
  config=${feats_config:-mfcc_$sample_frequency}
  [[ $folder == gmm ]] || config=${folder}_$sample_frequency
  for set in test background cohort enroll; do
    queue svnorm extract-feats --config "$config" "${audio[@]}" "${!set}" "$exp/$folder/feats_$set.h5"
  done
done
if needs_network; then
  for set in test cohort enroll; do
    queue svnorm extract-embeddings --model "$exp/neural/model.h5" "${audio[@]}" "${!set}" "$exp/neural/$set.h5"
  done
fi
run_queue features

begin_stage 2 "UBM"
if needs gmm; then
  bash "$recipes/steps/train_ubm.sh" "${training[@]}" --num-gauss "$num_gauss" --ubm "$ubm" "$exp" gmm
fi
if needs best; then
  components=$((num_gauss < 64 ? 64 : num_gauss > 256 ? 256 : num_gauss))
  bash "$recipes/steps/train_ubm.sh" "${training[@]}" --num-gauss "$components" "$exp" best
fi

begin_stage 3 "speaker models"
if needs gmm; then
  dir=$exp/gmm
  queue_enrolment "$enroll" svnorm map-adapt "$dir/ubm.h5" "$dir/feats_enroll.h5" "$dir/targets.h5"
  queue_enrolment "$cohort" svnorm map-adapt "$dir/ubm.h5" "$dir/feats_cohort.h5" "$dir/pool.h5"
fi
if needs best; then
  queue svnorm train-whitening "$exp/best/ubm.h5" "$exp/best/feats_background.h5" "$exp/best/whitening.h5"
fi
run_queue models
if needs best; then
  dir=$exp/best
  for set in test cohort enroll; do
    queue svnorm extract-supervectors "$dir/whitening.h5" "$dir/feats_$set.h5" "$dir/$set.h5"
  done
  run_queue supervectors
  queue_enrolment "$enroll" svnorm enroll-embeddings "$dir/enroll.h5" "$dir/targets.h5"
  queue_enrolment "$cohort" svnorm enroll-embeddings "$dir/cohort.h5" "$dir/pool.h5"
fi
if needs neural; then
  dir=$exp/neural
  queue_enrolment "$enroll" svnorm enroll-embeddings --compensate "$dir/enroll.h5" "$dir/targets.h5"
  queue_enrolment "$cohort" svnorm enroll-embeddings --compensate "$dir/cohort.h5" "$dir/pool.h5"
fi
if needs neural-cosine; then
  dir=$exp/neural-cosine
  queue svnorm fetch-model --model "$exp/neural/model.h5" "$dir/model.h5"
  queue svnorm import-embeddings "$exp/neural/test.h5" "$dir/test.h5"
  queue svnorm import-embeddings "$exp/neural/enroll.h5" "$dir/enroll.h5"
  queue_enrolment "$enroll" svnorm enroll-embeddings "$exp/neural/enroll.h5" "$dir/targets.h5"
  queue_enrolment "$cohort" svnorm enroll-embeddings "$exp/neural/cohort.h5" "$dir/pool.h5"
fi
run_queue embedding_models

# svnorm plan-methods lists the commands of the next three stages for --methods. EXP/log keeps them.
begin_stage 4 "scores"
run_planned scores

begin_stage 5 "clusters and cohorts"
run_planned cohorts cohort_models cohort_scores

begin_stage 6 "normalization"
run_planned normalization

begin_stage 7 "report"
plan_rows
svnorm report --title "$title" ${notes[@]+"${notes[@]}"} "${rows[@]}" "$exp"

begin_stage 8 "system"
commands=$(plan system) # These are train-calibration and make-system, if there are enough trials.
eval "$commands"
say "The report is $exp/report.html."
if [[ -f $exp/calibration.h5 ]]; then # Otherwise any system is from an earlier run.
  say "The system for enroll, verify and identify is $exp/system."
  svnorm info "$exp/system"
fi
