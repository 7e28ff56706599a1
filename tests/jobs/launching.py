"""Launchers, jobs and lock owners as real processes."""

import signal
import subprocess
import time
from pathlib import Path

from svnorm.jobs.processes import birth_of
from tests.support import ENVIRONMENT

AWKWARD = ["two words", "it's", '"quoted"', "$HOME", "`id`", "50%a %j", "é", "*", "", "a|b", "back\\slash", "a\nb"]
# A job whose grandchild, named in pid.JOB, would run for two minutes.
LONG_JOB = ["bash", "-c", "sleep 120 & echo $! > pid.JOB.new; mv pid.JOB.new pid.JOB; wait"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    return birth_of(pid) is not None


def launch_long_jobs(start, *options):
    """Start three jobs that run one at a time, and return the launcher and the first job's grandchild."""
    launcher = start(
        ["svnorm", "run-jobs", *options, "--max-jobs-run=1", "JOB=1:3", "JOB.log", *LONG_JOB],
        env={**ENVIRONMENT, "SVNORM_RUN_DIR": str(Path.cwd())},
        stderr=subprocess.DEVNULL,
        preexec_fn=hear_signals,
    )
    wait_for(Path("pid.1").exists)
    return launcher, int(Path("pid.1").read_text())


def hear_signals():
    """The tests may run in the background or under nohup, where these are ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
