# shellcheck shell=bash
# Steps are queued, and then run together as one job array. A step whose output is up to date is not run.

option cmd "$cmd"
option nj "$nj"
option stage 0
option stop-stage 8

sharded_commands="extract-feats extract-embeddings extract-supervectors acc-ubm-stats map-adapt select-cohorts score-trials"
wanted=() # the quoted arguments of each command whose output may be stale
has_outputs=false # whether any of those outputs exists
queued=() # a shell command for each job
merges=() # the outputs that are being made in shards
logs=() # the scripts and logs of this run
exp_link="" # a name for the experiment folder that launchers can take, if its own will not do
current_stage=0

begin_stage() {
  if (($1 > stop_stage)); then
    say "Stopped after stage $stop_stage."
    exit 0
  fi
  current_stage=$1
  say "Stage $1: $2"
}

# queue svnorm COMMAND ARGUMENT... OUTPUT.h5
queue() {
  wanted+=("$(printf '%q ' "${@:2}")")
  [[ ! -e ${!#} ]] || has_outputs=true
}

print_counted() {
  printf '%s\0' $# "$@"
}

# print_commands JOB...: each job's quoted arguments, in the input format of find-stale and wait-for-outputs.
print_commands() {
  local job
  for job; do
    eval "print_counted $job"
  done
}

# Leaves in `wanted` only what is stale. One process checks them all, since starting it takes longer than a check.
keep_stale() {
  local places place stale=()
  $has_outputs || return 0
  has_outputs=false
  places=$(print_commands "${wanted[@]}" | svnorm find-stale)
  for place in $places; do
    stale+=("${wanted[place]}")
  done
  wanted=(${stale[@]+"${stale[@]}"})
}

# split_job COMMAND ARGUMENT... OUTPUT.h5: into --nj shards if the command has them. A rerun redoes only failed shards.
split_job() {
  local output=${!#} shard
  ((current_stage >= stage)) || die "$output is missing or out of date. Run from --stage $current_stage."
  if ((nj == 1)) || [[ " $sharded_commands " != *" $1 "* ]]; then
    queued+=("$(printf '%q ' svnorm "$@")")
    return
  fi
  for ((shard = 1; shard <= nj; shard++)); do
    queue svnorm "$1" --shard "$shard/$nj" "${@:2:$#-2}" "$output.shards/$nj/$shard.h5"
  done
  merges+=("$output")
}

queue_stale_jobs() {
  local job whole
  keep_stale
  whole=(${wanted[@]+"${wanted[@]}"}) wanted=()
  for job in ${whole[@]+"${whole[@]}"}; do
    eval "split_job $job"
  done
  keep_stale
  for job in ${wanted[@]+"${wanted[@]}"}; do
    queued+=("svnorm $job")
  done
  wanted=()
}

# run_queue NAME: logs go to log/NAME.JOB.log.
run_queue() {
  local output shard shards
  queue_stale_jobs
  ((${#queued[@]} == 0)) || launch "$1"
  for output in ${merges[@]+"${merges[@]}"}; do
    shards=()
    for ((shard = 1; shard <= nj; shard++)); do
      shards+=("$output.shards/$nj/$shard.h5")
    done
    svnorm merge-archives "${shards[@]}" "$output"
    clear_files "$output.shards"
  done
  queued=() merges=()
}

# The launcher runs in the working directory, since Kaldi's look there for conf/slurm.conf and the like.
launch() {
  local prefix=$exp/log/$1 launcher log job earlier=() own_logs=()
  read -r -a launcher <<<"$cmd"
  mkdir -p "$exp/log"
  for log in "$prefix".*.log; do
    [[ ! ${log#"$prefix".} =~ ^[0-9]+\.log$ ]] || earlier+=("$log")
  done
  clear_files "$prefix.sh" ${earlier[@]+"${earlier[@]}"}
  for ((job = 1; job <= ${#queued[@]}; job++)); do
    own_logs+=("$prefix.$job.log")
  done
  logs+=("$prefix.sh" "${own_logs[@]}")
  job_script >"$prefix.sh"
  can_launch_with "$exp" || [[ -n $exp_link ]] || link_experiment
  "${launcher[@]}" "JOB=1:${#queued[@]}" "${exp_link:-$exp}/log/$1.JOB.log" bash "${exp_link:-$exp}/log/$1.sh" JOB ||
    die "stage $current_stage failed. The logs are $prefix.*.log."
  wait_for_outputs "$prefix.sh"
  show_warnings "${own_logs[@]}"
}

# wait_for_outputs SCRIPT: on NFS, an output from another node may still be missing, or be its version before SCRIPT.
wait_for_outputs() {
  local job argv output pending=()
  for job in "${queued[@]}"; do
    eval "argv=($job)"
    output=${argv[${#argv[@]} - 1]}
    [[ -e $output && ! $output -ot $1 ]] || pending+=("${job#svnorm }")
  done
  ((${#pending[@]} == 0)) || print_commands "${pending[@]}" | svnorm wait-for-outputs "$1"
}

# can_launch_with PATH: launchers replace JOB wherever it stands, and Kaldi's do not quote a log's name.
can_launch_with() {
  [[ $1 != *JOB* ]] && [[ $cmd == *"svnorm run-jobs"* || $1 != *[^[:alnum:]/._+@-]* ]]
}

# The link lasts for the run. It goes in the first folder that can be written, of those that other nodes may see.
link_experiment() {
  local folder link
  for folder in . "${HOME:-.}" "${TMPDIR:-/tmp}"; do
    link=$folder/.svnorm-exp.$$.$RANDOM
    if can_launch_with "$link" && ln -s "$exp" "$link" 2>/dev/null; then
      exp_link=$link
      return
    fi
  done
  die "the launcher cannot take the path $exp, and no link to it can be made here. Choose a plainer name for EXP."
}

# The result differs between the recipe and a job if the launcher allocated cores to that job.
print_allocation() {
  echo "${SVNORM_JOB_PID:-}/${SLURM_JOB_ID:-}/${JOB_ID:-}/${PBS_JOBID:-}/${OMP_NUM_THREADS:-}"
}

# A script that runs the queued job whose number it is given. Jobs without an allocation share the recipe's cores.
job_script() {
  local job number=0 concurrent_jobs=${#queued[@]} pattern='--max-jobs-run[ =]+([1-9][0-9]*)'
  if [[ $cmd =~ $pattern ]] && ((BASH_REMATCH[1] < concurrent_jobs)); then
    concurrent_jobs=${BASH_REMATCH[1]}
  fi
  printf 'set -e\ncd %q\nexport PATH=%q SVNORM_RECIPE_DIR=%q\n' "$PWD" "$PATH" "$exp"
  declare -f print_allocation
  printf '[[ %s != %q ]] || export SVNORM_CONCURRENT_JOBS=%d\n' "\$(print_allocation)" "$(print_allocation)" \
    "$concurrent_jobs"
  echo "case \$1 in"
  for job in "${queued[@]}"; do
    printf '%d) echo %q; exec %s;;\n' $((++number)) "$job" "$job"
  done
  echo "esac"
}

# show_warnings LOG...: a launcher that keeps its logs elsewhere is no reason to fail.
show_warnings() {
  awk '/^svnorm [a-z-]+: warning: / && !seen[$0]++ { sub(/:$/, ""); print $0 " (see " FILENAME ")" }' "$@" >&2 || true
}
