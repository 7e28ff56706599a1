"""The recipes' job queue with other launchers: each job's share of the cores, and outputs that appear late."""

import sys
from pathlib import Path

import pytest

from tests.corpora.trees import speech, write_audio, write_lines
from tests.support import ENVIRONMENT, ROOT, spawn, svnorm

RUN_PL = f"bash {ROOT}/tests/recipes/like_run_pl.sh"
RECIPE = f"""
set -euo pipefail
. {ROOT}/recipes/lib/common.sh
option num-ceps 5
parse_options "$@"
start_step exp 1
queue svnorm extract-feats --no-vad --num-ceps "$num_ceps" data "$exp/feats.h5"
run_queue features
"""
# It hides the new outputs, and shows their previous versions, until the recipe says that it is waiting.
DELAYING_LAUNCHER = f"""
mkdir -p exp/feats.h5.shards hidden
cp -Rp exp previous
{RUN_PL} "$@" || exit
mv exp/feats.h5* hidden
cp -Rp previous/feats.h5* exp
(
  for ((attempt = 0; attempt < 200; attempt++)); do
    if grep -q waiting stderr; then rm -r exp/feats.h5*; exec mv hidden/* exp; fi
    sleep 0.05
  done
) >/dev/null 2>&1 &
"""


@pytest.fixture(autouse=True)
def experiment(here):
    for name in "ab":
        write_audio(here / f"{name}.wav", speech(name, 0, 0.5))
    write_lines(here / "data/wav.scp", ["a a.wav", "b b.wav"])
    Path("run.sh").write_text(RECIPE)


def run_recipe(*arguments, status=0, **variables):
    launcher_variables = ("OMP_", "SLURM_", "NSLOTS", "JOB_ID", "SVNORM_")
    environment = {name: value for name, value in ENVIRONMENT.items() if not name.startswith(launcher_variables)}
    spawn("bash", "-c", 'bash run.sh "$@" 2>stderr', "-", *arguments, status=status, env=environment | variables)
    return Path("stderr").read_text()


@pytest.mark.parametrize(
    ("cmd", "variables", "expected"),
    [
        (RUN_PL, {}, 4),
        (RUN_PL, {"SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "4"}, 2),
        (f"env SLURM_JOB_ID=8 SLURM_CPUS_ON_NODE=6 {RUN_PL}", {"SLURM_JOB_ID": "7"}, 6),
        ("svnorm run-jobs", {}, 4),
        ("svnorm run-jobs --max-jobs-run 1", {"OMP_NUM_THREADS": "4"}, 4),
        ("bash limited.sh --max-jobs-run 1", {}, 8),
    ],
    ids=["run.pl", "run.pl-in-allocation", "slurm.pl", "run-jobs", "run-jobs-serial", "run.pl-serial"],
)
def test_jobs_divide_eight_cores(here, cmd, variables, expected):
    Path("limited.sh").write_text(f'exec {RUN_PL} "${{@:3}}"\n')
    wrapper = write_lines(
        here / "bin/svnorm",
        [
            f"#!{sys.executable}",
            "import os, pathlib, sys",
            "from svnorm import parallel",
            "from svnorm.cli.main import run",
            "os.sched_getaffinity, parallel.PROC_SELF = lambda _: range(8), pathlib.Path('absent')",
            "if '--shard' in sys.argv: print('cores', parallel.available_cores())",
            "run()",
        ],
    )
    wrapper.chmod(0o755)
    run_recipe("--nj", 2, "--cmd", cmd, PATH=f"{wrapper.parent}:{ENVIRONMENT['PATH']}", **variables)
    for job in (1, 2):
        assert f"cores {expected}\n" in Path(f"exp/log/features.{job}.log").read_text()


@pytest.mark.parametrize(("job_count", "has_previous_version"), [(2, False), (1, False), (1, True)])
def test_recipe_waits_for_delayed_outputs(job_count, has_previous_version):
    if has_previous_version:
        assert "waiting" not in run_recipe("--num-ceps", 3)
        spawn("touch", "-t", "202001010000", "exp/feats.h5")
    Path("delaying.sh").write_text(DELAYING_LAUNCHER)
    run_recipe("--nj", job_count, "--cmd", "bash delaying.sh")
    svnorm("--check extract-feats --no-vad --num-ceps 5 data exp/feats.h5")


def test_wait_for_missing_output_is_bounded():
    message = run_recipe("--cmd", "true", status=1, SVNORM_OUTPUT_TIMEOUT="0.2")
    assert "feats.h5': missing or out of date 0.2 s after" in message


def test_current_output_with_skewed_timestamp_is_accepted():
    Path("skewed.sh").write_text(f'{RUN_PL} "$@" && touch -t 202001010000 exp/feats.h5\n')
    assert "waiting" not in run_recipe("--cmd", "bash skewed.sh")


def test_failed_job_is_reported_without_waiting():
    Path("a.wav").unlink()
    message = run_recipe("--nj", 2, status=1)
    assert "a.wav" in message and "waiting" not in message
