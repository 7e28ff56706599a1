#!/usr/bin/env bash
# VoxCeleb1's lists O, E and H, from audio or from embeddings. It has not run on the real corpus.
#
# Usage: run.sh --lists DIR (--audio DIR... | --embeddings FILE...) [--only "O H"] EXP
#   --lists            the folder of veri_test2.txt, list_test_all2.txt and list_test_hard2.txt, or of some
#   --audio            a tree of SPEAKER/VIDEO/NUMBER files; repeat it for VoxCeleb1 and VoxCeleb2
#   --model            for the audio, as for extract-embeddings
#   --pool-recordings  the most for each speaker of the pool [10 from audio, and otherwise all]
# The pool is every speaker whom the lists do not name, so E and H need VoxCeleb2. It also trains any PLDA.
#
# Example: run.sh --lists vox1 --audio vox1 --audio vox2/dev --by vox1/vox1_meta.csv --by-column Gender exp/vox
set -euo pipefail
# shellcheck source=recipes/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=recipes/lib/methods.sh
. "$recipes/lib/methods.sh"
# shellcheck source=recipes/lib/embeddings.sh
. "$recipes/lib/embeddings.sh"

for name in lists audio only model pool-recordings; do
  option "$name" ""
done
methods="all learned" cost_set=voxceleb max_cells=200000000
parse_options "$@"
require_options lists
[[ -n $audio$embeddings && (-z $audio || -z $embeddings) ]] || wrong_call "give either --audio or --embeddings."
check_embedding_options
plan_options+=(--per-utterance --conditions)
check_methods O
start_experiment "${arguments[0]}"
data=$exp/data

begin_stage 0 "data"
[[ -n $audio ]] || import_embeddings
pass_on only pool-recordings audio
[[ -n $audio ]] || passed+=(--embeddings "$exp/embeddings.h5")
conditions=$(svnorm prepare-data voxceleb "${passed[@]}" "$lists" "$data")
fit_settings --no-audio --cohort "$data/cohort"

begin_stage 1 "embeddings"
if [[ -n $audio ]]; then
  svnorm --reuse fetch-model ${model:+--model "$model"} "$exp/model.h5"
fi
for set in test cohort; do
  if [[ -n $audio ]]; then
    queue svnorm extract-embeddings --model "$exp/model.h5" "$data/$set" "$exp/$set.h5"
  else
    queue svnorm import-embeddings --data "$data/$set" "$exp/embeddings.h5" "$exp/$set.h5"
  fi
done
run_queue embeddings
folders=()
for list in $conditions; do
  folders+=("$list=$data/trials_$list")
  queue svnorm import-embeddings --trials "$data/trials_$list" "$exp/test.h5" "$exp/$list/test.h5"
done
run_queue subsets

begin_stage 3 "speaker models"
prepare_back_end "$exp/cohort.h5" "$exp/cohort.h5" "$exp"
for list in $conditions; do
  queue "${make_models[@]}" "$exp/cohort.h5" "$exp/$list/pool.h5"
  queue "${make_models[@]}" --per-utterance "$exp/$list/test.h5" "$exp/$list/targets.h5"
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
svnorm report --title "VoxCeleb1" "${rows[@]}" "$exp"
