# shellcheck shell=bash
# The options and the models of the recipes that score embeddings.

option embeddings ""
option ark-root ""
option allow-commands false
option center false
option back-end cosine
option plda ""
option lda-dim ""
option adapt ""
option max-cells 100000000

usage_of_options+="

Options of the recipes that score embeddings:
  --embeddings FILE     a Kaldi ark or scp, .npz or HDF5, or a glob of them; can be repeated
  --ark-root DIR, --allow-commands
                        as for import-embeddings
  --center              subtract the pool's mean from every embedding
  --back-end plda       score by a PLDA, with --lda-dim D if given [cosine]
  --plda FILE           use this one, from train-plda or import-plda, and train none
  --adapt kaldi|coral   adapt the PLDA to the pool's embeddings
  --max-cells N         past this size of a cohort matrix, all stands for none z t s as"

# The shell expands a glob that has no quotes, so all the arguments before EXP are embeddings too.
check_embedding_options() {
  while [[ -n $embeddings ]] && ((${#arguments[@]} > 1)); do
    given_embeddings+=${arguments[0]}$'\n'
    arguments=("${arguments[@]:1}")
  done
  expect_arguments EXP
  require_numbers 1 max-cells lda-dim
  [[ -z $plda ]] || back_end=plda
  [[ $back_end == plda || -z $lda_dim$adapt ]] || wrong_call "--lda-dim and --adapt go with --back-end plda."
  [[ $back_end != gmm && $back_end != scores ]] || wrong_call "--back-end $back_end does not score embeddings."
  plan_options=(--back-end "$back_end" --max-cells "$max_cells")
}

# Writes EXP/embeddings.h5.
import_embeddings() {
  local given pattern match files=()
  pass_on embeddings
  for given in "${passed[@]#--embeddings=}"; do
    pattern=${given#ark:}
    pattern=${pattern#scp:}
    if [[ -e $given || $given == *"|" ]] || ! compgen -G "$pattern" >/dev/null; then
      files+=("$given")
      continue
    fi
    while IFS= read -r match; do
      files+=("$match")
    done < <(compgen -G "$pattern" | LC_ALL=C sort)
  done
  options_as_words ark-root allow-commands
  queue svnorm import-embeddings "${words[@]}" "${files[@]}" "$exp/embeddings.h5"
  run_queue import
}

# prepare_back_end TRAIN.h5 POOL.h5 DIR: trains any PLDA, and sets the array `make_models` to the enrolling command.
prepare_back_end() {
  make_models=(svnorm enroll-embeddings --back-end "$back_end")
  ! $center || make_models+=(--center "$2")
  [[ $back_end == plda ]] || return 0
  if [[ -z $plda ]]; then
    plda=$3/plda.h5
    queue svnorm train-plda ${lda_dim:+--lda-dim "$lda_dim"} "$1" "$plda"
    run_queue plda
  fi
  if [[ -n $adapt ]]; then
    queue svnorm adapt-plda --method "$adapt" "$plda" "$2" "$3/adapted.h5"
    run_queue adaptation
    plda=$3/adapted.h5
  fi
  make_models+=(--plda "$plda")
}
