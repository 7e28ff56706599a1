# shellcheck shell=bash
# What every recipe and step starts with: its options, its experiment folder and its jobs.

unset CDPATH
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
recipes=$root/recipes
usage_of_options=""

# shellcheck source=recipes/cmd.sh
. "$recipes/cmd.sh"
# shellcheck source=recipes/lib/options.sh
. "$recipes/lib/options.sh"
# shellcheck source=recipes/lib/jobs.sh
. "$recipes/lib/jobs.sh"

say() {
  echo "$*" >&2
}

die() {
  say "Error: $*"
  exit 1
}

# The comment at the top of the recipe, then the options that it shares with others.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  echo "$usage_of_options"
}

find_svnorm() {
  # shellcheck source=recipes/path.sh
  . "$recipes/path.sh"
}

# start_step EXP STAGE: checks the options, claims the folder unless a caller has, and sets `exp` to its full path.
start_step() {
  require_options nj cmd stage stop-stage
  require_numbers 0 stage stop-stage
  require_numbers 1 nj
  ((stage <= stop_stage)) || wrong_call "--stage $stage comes after --stop-stage $stop_stage."
  find_svnorm
  mkdir -p -- "$1"
  exp=$(cd -- "$1" && pwd)
  current_stage=$2
  has_lock=false
  if [[ ${SVNORM_RECIPE_DIR:-} != "$exp" ]]; then
    # The second tells commands to replace there only what a recipe wrote, and to set anything else aside.
    export SVNORM_RUN_DIR=$exp SVNORM_RECIPE_DIR=$exp
    svnorm lock-folder --owner $$ "$exp"
    has_lock=true
  fi
  trap end_experiment EXIT
}

# start_experiment EXP: a run that fails or stops early must not leave an earlier run's results standing for its own.
start_experiment() {
  start_step "$1" 0
  clear_files "$exp"/results.{tsv,md,tex} "$exp/groups.tsv" "$exp/report.html"
}

# Releasing the lock ends any jobs that are left, so their logs are complete when they are recorded.
end_experiment() {
  ! $has_lock || svnorm lock-folder --release --owner $$ "$exp"
  ((${#logs[@]} == 0)) || svnorm own-files record "${logs[@]}"
  [[ -z $exp_link ]] || rm -f "$exp_link"
}

# clear_files PATH...: deletes what svnorm wrote and nobody has changed, and keeps any other file as PATH.old1.
clear_files() {
  local path present=()
  for path; do
    [[ ! -e $path ]] || present+=("$path")
  done
  ((${#present[@]} == 0)) || svnorm own-files clear "${present[@]}"
}
