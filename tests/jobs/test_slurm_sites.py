"""Sites that a one-node Slurm cannot show, played by scripts in the place of Slurm's commands."""

import os
import signal
from pathlib import Path

import pytest

from svnorm.jobs.records import LIVE_JOBS
from tests.jobs.launching import hear_signals, wait_for
from tests.support import ENVIRONMENT, refusal, svnorm

# Arrays may have the indices 0 to 3. While the file `busy` exists, jobs only wait in their cluster's queue.
COMMANDS = {
    "sbatch": """
        for option; do
          case $option in
          --array=*) range=${option#*=} range=${range%\\%*} ;;
          --output=*) pattern=${option#*=} ;;
          esac
        done
        [[ ${range#*-} -lt 4 ]] || { echo "sbatch: error: Invalid job array specification"; exit 1; }
        script=$(cat)
        echo "$*" >>submitted
        echo "Submitted batch job 7"
        if [[ -e busy ]]; then echo 7 >"queue.${SBATCH_CLUSTERS:-home}"; exec sleep 120; fi
        for ((index = ${range%-*}; index <= ${range#*-}; index++)); do
          SLURM_ARRAY_TASK_ID=$index bash -c "$script"
          echo "Slurm's remark on index $index" >>"${pattern//\\%a/$index}"
        done
    """,
    "scontrol": 'echo "MaxArraySize            = 4"',
    "squeue": '[[ $cluster == home ]] || echo "CLUSTER: $cluster"; [[ ! -e queue.$cluster ]] || cat "queue.$cluster"',
    "scancel": 'rm -f "queue.$cluster"',
}
OPENING = """#!/usr/bin/env bash
cluster=${SLURM_CLUSTERS:-home}
for option; do [[ $option != --clusters=* ]] || cluster=${option#*=}; done
"""


@pytest.fixture(autouse=True)
def site(here, monkeypatch):
    Path("bin").mkdir()
    for name, script in COMMANDS.items():
        Path("bin", name).write_text(f"{OPENING}{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{here / 'bin'}{os.pathsep}{ENVIRONMENT['PATH']}")
    for name in ("SBATCH_CLUSTERS", "SLURM_CLUSTERS"):
        monkeypatch.delenv(name, raising=False)


def submitted(option):
    words = Path("submitted").read_text().split()
    return [word.partition("=")[2] for word in words if word.startswith(f"{option}=")]


@pytest.mark.parametrize(
    ("first", "last", "arrays"), [(1, 3, ["1-3%2"]), (1, 7, ["1-3%2", "0-2%2", "0-0%2"]), (50, 51, ["0-1%2"])]
)
def test_jobs_beyond_the_array_size_go_as_several_arrays(first, last, arrays):
    svnorm(f"run-jobs --slurm --max-jobs-run 2 JOB={first}:{last} log/JOB.log echo JOB '>>' ran")
    numbers = range(first, last + 1)
    assert Path("ran").read_text().split() == list(map(str, numbers))
    assert submitted("--array") == arrays
    assert set(os.listdir("log")) == {f"{number}.log" for number in numbers}
    assert all(Path(f"log/{number}.log").read_text().count("Slurm's remark") == 1 for number in numbers)


def test_a_failure_in_one_array_lets_the_others_finish():
    message = refusal("run-jobs --slurm JOB=1:7 JOB.log test JOB != 5")
    assert "1 of 7 jobs failed. Job 5 ended with status 1" in message


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_jobs_are_cancelled_on_the_cluster_that_took_them(here, start, monkeypatch, stop):
    Path("busy").touch()
    environment = {**os.environ, "SBATCH_CLUSTERS": "far", "SVNORM_RUN_DIR": str(here)}
    launcher = start(["svnorm", "run-jobs", "--slurm", "log", "true"], env=environment, preexec_fn=hear_signals)
    wait_for(Path("queue.far").exists)
    launcher.send_signal(stop)
    launcher.wait()
    if stop == signal.SIGKILL:
        monkeypatch.setenv("SLURM_CLUSTERS", "another")
        svnorm("lock-folder --owner", os.getpid(), ".")
    assert not Path("queue.far").exists() and not list(LIVE_JOBS.iterdir())


def test_gpus_are_asked_for_as_in_kaldi():
    for options in ("--gpu 0", "--gpu 1", "--slurm --gpu 0", "--slurm --gpu 2"):
        svnorm("run-jobs", options, "log true")
    assert submitted("--gres") == ["gpu:2"]


def test_log_that_ends_after_sbatch_returns_is_awaited():
    delayed_sbatch = "echo 'Submitted batch job 7'; set -m; (sleep 0.5; echo '# Ended (code 0) at noon' >>log) &"
    Path("bin/sbatch").write_text(f"{OPENING}{delayed_sbatch}\n")
    svnorm("run-jobs --slurm log true")
    assert "(code 0)" in Path("log").read_text()
