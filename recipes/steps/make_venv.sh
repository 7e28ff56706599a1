#!/usr/bin/env bash
# Fills the checkout's .venv with svnorm and the locked dependencies, unless it is up to date.
# Usage: make_venv.sh [EXTRA...]
set -euo pipefail
for argument; do
  if [[ $argument == -h || $argument == --help ]]; then
    sed -n '2,3s/^# //p' "$0"
    exit
  fi
done
unset CDPATH
cd "$(dirname "$0")/../.."

# requirements.lock has wheels for these versions. With a newer Python, pip would try to compile h5py and others.
oldest=11 newest=14

is_supported() {
  "$1" -c "import sys; sys.exit(not (3, $oldest) <= sys.version_info[:2] <= (3, $newest))" 2>/dev/null
}

find_python() {
  local candidate minor names=(python3)
  for ((minor = newest; minor >= oldest; minor--)); do
    names+=("python3.$minor")
  done
  # A newer python3 may hide a supported one that comes later on the PATH, so every match is tried.
  while IFS= read -r candidate; do
    if is_supported "$candidate" </dev/null; then
      echo "$candidate"
      return
    fi
  done < <(type -ap "${names[@]}" python)
  echo "svnorm needs Python 3.$oldest to 3.$newest, and there is none on the PATH. Install one of those." >&2
  return 1
}

# A virtual environment stops working when it is moved, or when its Python is removed.
venv_is_usable() {
  [[ -x .venv/bin/python ]] || return 1
  [[ ! -f .venv/place || $(cat .venv/place) == "$(pwd -P)" ]] || return 1
  # One that this script made with too new a Python, and failed to fill, is made again.
  [[ -f .venv/installed || ! -f .venv/place ]] || is_supported .venv/bin/python
}

if ! venv_is_usable; then
  python=$(find_python)
  "$python" -m venv --clear .venv
  pwd -P >.venv/place
fi

stamp=$(cat pyproject.toml requirements.lock | cksum)
for extra in "" "$@"; do
  [[ $(cat ".venv/installed$extra" 2>/dev/null) != "$stamp" ]] || continue
  echo "Installing svnorm${extra:+[$extra]} into $PWD/.venv" >&2
  [[ -x .venv/bin/pip3 ]] || .venv/bin/python -m ensurepip >&2
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock \
    --editable ".${extra:+[$extra]}" >&2
  echo "$stamp" >".venv/installed$extra"
done
