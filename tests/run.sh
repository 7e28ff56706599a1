#!/usr/bin/env bash
# Runs the tests in the checkout's .venv, which it makes if need be. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
bash recipes/steps/make_venv.sh test
# The tests start thousands of processes, which must not each compile the package where Python may write no bytecode.
.venv/bin/python -m compileall -q svnorm
exec .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder -rs "$@"
