# shellcheck shell=bash
# Options in Kaldi's manner: --name VALUE or --name=VALUE sets the variable of that name.

known_options=" "
switch_options=" "

wrong_call() {
  echo "Error: $* See --help." >&2
  exit 2
}

# assign VARIABLE VALUE: bash 3.2's `printf -v` cannot be trusted with an empty value.
assign() {
  eval "$1=\$2"
}

# option NAME DEFAULT: with the default true or false it is a switch.
option() {
  known_options+="$1 "
  ! is_boolean "$2" || switch_options+="$1 "
  assign "${1//-/_}" "$2"
  assign "given_${1//-/_}" ""
}

# Leaves all but the options in the array `arguments`, and every value of --NAME in given_NAME, a line each.
parse_options() {
  local name variable given has_inline_value
  arguments=()
  while (($#)); do
    has_inline_value=false
    case $1 in
    -h | --help)
      usage
      exit
      ;;
    --*=*)
      has_inline_value=true
      set -- "${1%%=*}" "${1#*=}" "${@:2}"
      ;;
    --*) ;;
    *)
      arguments+=("$1")
      shift
      continue
      ;;
    esac
    name=${1#--}
    name=${name//_/-}
    variable=${name//-/_}
    given=given_$variable
    [[ $known_options == *" $name "* ]] || wrong_call "there is no option $1."
    if [[ $switch_options == *" $name "* ]] && ! is_boolean "${2:-}"; then
      if $has_inline_value || is_boolean_synonym "${2:-}"; then
        wrong_call "$1 takes true or false, not '$2'."
      fi
      set -- "$1" true "${@:2}"
    fi
    (($# > 1)) || wrong_call "$1 needs a value."
    if [[ -n ${!given} && ${!variable} != "$2" ]] && ! is_repeatable "$name"; then
      wrong_call "$1=$2 conflicts with $1=${!variable}. Give $1 once."
    fi
    assign "$variable" "$2"
    assign "$given" "${!given}$2"$'\n'
    shift 2
  done
}

is_boolean() {
  [[ $1 == true || $1 == false ]]
}

# After a switch, such a word is meant as its value, and must not become a positional argument.
is_boolean_synonym() {
  local pattern='^([01TtFfYyNn]|[Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$'
  [[ $1 =~ $pattern ]]
}

# is_repeatable NAME: whether the option may have several values.
is_repeatable() {
  case $1 in
  audio | baseline | by-column | cost-set | embeddings | ignore-label | index | *scores) true ;;
  train) [[ $known_options != *" embeddings "* ]] ;; # It is a single directory in the recipe for embeddings.
  *) false ;;
  esac
}

require_options() {
  local name variable
  for name; do
    variable=${name//-/_}
    [[ -n ${!variable} ]] || wrong_call "--$name is required."
  done
}

# require_numbers LEAST NAME...: of those that are set.
require_numbers() {
  local name variable digits='^(0|[1-9][0-9]*)$'
  for name in "${@:2}"; do
    variable=${name//-/_}
    [[ -z ${!variable:-} ]] || [[ ${!variable} =~ $digits && ${!variable} -ge $1 ]] ||
      wrong_call "--$name takes a whole number from $1 up, not '${!variable}'."
  done
}

# expect_arguments NAME...: the recipe's positional arguments, as its usage names them.
expect_arguments() {
  ((${#arguments[@]} == $#)) || wrong_call "expected $* after the options."
}

# pass_on NAME...: leaves those of these options that were given in the array `passed`, as --NAME=VALUE.
pass_on() {
  local name given value
  passed=()
  for name; do
    given=given_${name//-/_}
    while IFS= read -r value; do
      [[ -z $value ]] || passed+=("--$name=$value")
    done <<<"${!given}"
  done
}

# options_as_words NAME...: leaves those of these options that have a value in the array `words`, as --NAME=VALUE.
options_as_words() {
  local name variable
  words=()
  for name; do
    variable=${name//-/_}
    [[ -z ${!variable} ]] || words+=("--$name=${!variable}")
  done
}
