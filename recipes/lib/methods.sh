# shellcheck shell=bash
# The methods' own commands, which svnorm plan-methods lists. A recipe sets `folders` to words of FOLDER=TRIALS.

option methods all
option cohort-size ""
option num-clusters ""
option top ""
option fewest-models ""
option same-gender false
option skip-missing false
option sweep true
option sweep-sizes "10 20 30 60 120"
for name in baseline cost-set by by-column by-side; do
  option "$name" ""
done
embedding_top=""
folders=()
plan_options=() # the recipe's own options for plan-methods

usage_of_options+="
Options of every recipe:
  --methods \"NAME ...\"  from svnorm list-methods, or FILE.py:FUNCTION; all stands for the usual ones
  --cohort-size L, --num-clusters N, --top N
                        the sizes of chosen cohorts, of the clustering and of AS-norm
  --fewest-models N     the floor of TC-norm's cohort [10, and 0 in the papers' recipes]
  --same-gender         choose cohorts among the claimant's own gender
  --sweep false         leave out the report's sweeps
  --sweep-sizes \"L ...\" their cohort sizes
  --baseline NAME, --cost-set NAME, --by FILE, --by-column NAME, --by-side SIDE
                        as for svnorm report; other costs leave out the sweeps
  --skip-missing        leave out, and count, trials whose model or test is absent
  --nj N, --cmd CMD     shards for each step, and their launcher [$nj, $cmd]
  --stage N, --stop-stage N
                        0 data, 1 features, 2 UBM, 3 models, 4 scores, 5 cohorts, 6 normalization,
                        7 report, 8 system"

plan() {
  options_as_words cohort-size num-clusters top embedding-top fewest-models same-gender skip-missing sweep sweep-sizes
  svnorm plan-methods --stale --methods "$methods" "${words[@]}" ${plan_options[@]+"${plan_options[@]}"} \
    -- "$1" "${exp:-.}" "${folders[@]}"
}

# check_methods FOLDER...: refuses a wrong call before anything is written, and sets `needed` to the folders to fill.
check_methods() {
  require_numbers 0 fewest-models
  require_numbers 1 num-clusters
  require_numbers 2 cohort-size top
  [[ -z $cost_set ]] || sweep=false
  find_svnorm
  folders=("$@")
  needed=$(plan folders) || exit
}

# run_planned STEP...: each step's commands are one job array.
run_planned() {
  local step lines line
  for step; do
    lines=$(plan "$step")
    while IFS= read -r line; do
      [[ -z $line ]] || eval "queue $line"
    done <<<"$lines"
    run_queue "$step"
  done
}

# Sets the array `rows` to the arguments of svnorm report.
plan_rows() {
  local line
  line=$(plan rows)
  rows=()
  eval "rows=($line)"
  pass_on baseline cost-set by by-column by-side
  [[ -n $given_cost_set || -z $cost_set ]] || passed+=("--cost-set=$cost_set")
  rows=(--cache-dir "$exp/cache" ${passed[@]+"${passed[@]}"} "${rows[@]}")
}

# fit_settings ARGUMENT...: gives every size that is still unset a value that suits the data.
fit_settings() {
  local name value settings
  embedding_top=$top
  settings=$(svnorm fit-settings "$@")
  while IFS='=' read -r name value; do
    [[ -n ${!name:-} ]] || assign "$name" "$value"
  done <<<"$settings"
}

# queue_enrolment DATA_DIR svnorm COMMAND ...: with the directory's model2utt or model2utt.gz, if it has one.
queue_enrolment() {
  local list=$1/model2utt
  [[ -e $list ]] || list+=.gz
  if [[ -e $list ]]; then
    queue svnorm "$3" --model2utt "$list" "${@:4}"
  else
    queue "${@:2}"
  fi
}
