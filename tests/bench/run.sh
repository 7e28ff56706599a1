#!/usr/bin/env bash
# Reruns every benchmark of docs/speed.md. See --help for running only some, or the others.
# Kaldi's programs come from the PATH, or else from conda-forge by way of micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
bash recipes/steps/make_venv.sh test
if ! command -v gmm-gselect >/dev/null; then
  [[ -d .venv-kaldi ]] || micromamba create --yes --quiet -p "$PWD/.venv-kaldi" -c conda-forge 'kaldi=5.5.1172=cpu*'
  PATH=$PWD/.venv-kaldi/bin:$PATH
fi
.venv/bin/python -m compileall -q svnorm # as an installation has it
exec .venv/bin/python -m tests.bench "$@"
