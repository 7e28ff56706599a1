#!/usr/bin/env bash
# Installs svnorm in a new virtual environment outside the checkout, makes it read-only, and runs the demo there
# with many jobs starting at once on a cold numba cache.
#
# Usage: check_install.sh [wheel|git|oldest]
#   wheel   a wheel of the working tree, with the locked dependencies (the default)
#   git     the last commit, by its git URL, with the newest dependencies
#   oldest  a wheel, with the lower bounds of pyproject.toml; needs Python 3.11 or 3.12
# PYTHON names the interpreter, and SVNORM_MODEL, by its full path, the default model for a test of compare.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
model=${SVNORM_MODEL:-$root/../shared/models/campplus.onnx}
work=$(mktemp -d)
trap 'chmod -R u+w "$work" && rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "check_install.sh: $*" >&2
  exit 1
}

pip() {
  venv/bin/python -m pip --quiet --disable-pip-version-check "$@"
}

install_wheel() {
  pip wheel --no-deps --wheel-dir dist "$root"
  pip install --constraint "$1" dist/svnorm-*.whl
}

"${PYTHON:-python3}" -m venv venv
case ${1:-wheel} in
wheel) install_wheel "$root/requirements.lock" ;;
git) pip install "git+file://$root" ;;
oldest)
  sed -n '/^dependencies = \[/,/^]/s/^ *"\(.*\)>=\(.*\)",/\1==\2/p' "$root/pyproject.toml" >oldest.txt
  install_wheel oldest.txt
  ;;
*) fail "expected wheel, git or oldest" ;;
esac

chmod -R a-w venv
mkdir home
touch installed
user=(env -u NUMBA_CACHE_DIR -u XDG_CACHE_HOME -u PYTHONPATH HOME="$work/home")
if ((EUID == 0)); then # root writes anywhere, unless it gives up that power
  user+=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
fi
! "${user[@]}" touch venv/probe 2>/dev/null || fail "the installation is not read-only"

# `svnorm run-jobs` would start only as many jobs as there are cores.
cp "$root/tests/install/all_at_once.sh" .
"${user[@]}" venv/bin/svnorm recipe demo --nj 2 --cmd ./all_at_once.sh

[[ -s exp/demo/results.tsv && -s exp/demo/report.html ]] || fail "the demo left no results"
verdict=$("${user[@]}" venv/bin/svnorm verify exp/demo/system target01 exp/demo/data/demo/audio/target01-enroll1.wav)
[[ $verdict == *accept* ]] || fail "a speaker's own enrolment gave: $verdict"
if [[ -f $model ]]; then
  audio=exp/demo/data/demo/audio
  verdict=$("${user[@]}" venv/bin/svnorm compare --model "$model" "$audio/target01-enroll1.wav"{,})
  [[ $verdict == *accept ]] || fail "compare gave a recording and itself: $verdict"
else
  echo "compare was not run, since SVNORM_MODEL names no file." >&2
fi
[[ -z $(find venv -newer installed) ]] || fail "the demo wrote into the installation"

PATH=$work/venv/bin:$PATH
eval "$(svnorm completion bash)"
COMP_WORDS=(svnorm normalize-sc) COMP_CWORD=1
_svnorm_completion svnorm
[[ ${COMPREPLY[*]} == normalize-scores ]] || fail "completion gave: ${COMPREPLY[*]}"
echo "$(svnorm --version) works from a read-only installation."
