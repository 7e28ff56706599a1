# shellcheck shell=bash
# The options of the recipes that leave a system: custom, and those that prepare data for it.

# shellcheck source=recipes/lib/audio.sh
. "$recipes/lib/audio.sh"

methods="all best neural-cosine neural"
option model "${SVNORM_MODEL:-}"
option system auto
option closed-set false
option allow-shared-speakers false
custom_options=$known_options

usage_of_options+="
  --system METHOD       the row that becomes EXP/system [neural, or without it best, or else as]
  --model M             of the neural rows, as for extract-embeddings; none leaves them out [\$SVNORM_MODEL, or CAM++]
  --closed-set          put the other targets in the pool too, which flatters the results
  --allow-shared-speakers
                        accept a background or pool that holds speakers of the trials"

check_own_audio_options() {
  gather_audio_options
  plan_options=(--system "$system")
  [[ $model != none ]] || plan_options+=(--no-neural)
  check_methods gmm best neural-cosine neural
}

# Stores the model in EXP/neural. If it cannot be had, the neural rows are left out, and a note says so.
fetch_model() {
  local note="The neural model could not be had, so the neural rows are left out, and best stands in for them."
  # Unless another is named, an earlier run's model stays: its system may hold speakers.
  [[ -n $model || ! -f $exp/neural/model.h5 ]] || return 0
  ! svnorm --reuse fetch-model ${model:+--model "$model"} "$exp/neural/model.h5" || return 0
  plan_options+=(--no-neural)
  needed=$(plan folders)
  say "Warning: $note"
  notes+=(--note "$note")
}

# run_custom DATA_FOLDER OPTION...: the custom recipe on what prepare-data wrote, with the options that were given.
run_custom() {
  local data=$1
  # shellcheck disable=SC2086 # The names are single words.
  pass_on $custom_options
  bash "$recipes/custom/run.sh" ${passed[@]+"${passed[@]}"} "${@:2}" --background "$data/background" \
    --cohort "$data/cohort" --enroll "$data/enroll" --test "$data/test" --trials "$data/trials" "$exp"
}
