import os
import shlex
import signal
from pathlib import Path

import pytest

from svnorm.jobs.records import LIVE_JOBS
from tests.jobs.launching import AWKWARD, is_running, launch_long_jobs, wait_for
from tests.support import refusal, spawn, svnorm

pytestmark = pytest.mark.skipif(
    not os.environ.get("SVNORM_TEST_SLURM"), reason="needs a real Slurm: run under tests/slurm/with_slurm.sh"
)


def queued_from_here():
    """The ids of the tasks that this test submitted."""
    tasks = (line.split(" ", 1) for line in spawn("squeue", "-h", "--array", "-o", "%i %Z").stdout.splitlines())
    return [task for task, folder in tasks if folder == os.getcwd()]


@pytest.mark.parametrize("folder", ["it's 5%j $é JOB", "back\\slash"])
def test_arguments_and_paths_stay_text(here, folder):
    (here / folder).mkdir()
    os.chdir(folder)
    command = shlex.join(["printf", "%s\\0", *AWKWARD, ">", "out.JOB"])
    svnorm("run-jobs --slurm JOB=1:2", Path('"log" %a/100%JOB.log'), command)
    assert Path("out.2").read_text().split("\0")[:-1] == AWKWARD
    assert sorted(path.name for path in here.rglob("*") if path.is_file()) == [
        "100%1.log",
        "100%2.log",
        "out.1",
        "out.2",
    ]


def test_resources_reach_slurm(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    job = shlex.quote("scontrol show job $SLURM_JOB_ID; echo granted $OMP_NUM_THREADS")
    svnorm("run-jobs --slurm --partition main --mem 1G --time 0:07:00 --num-threads 2 log bash -c", job)
    for words in ["Partition=main", "MinMemoryNode=1G", "TimeLimit=00:07:00", "CPUs/Task=2", "granted 2"]:
        assert words in Path("log").read_text()


def test_a_failure_shows_its_log(here):
    message = refusal("run-jobs --slurm JOB=1:2 JOB.log bash -c 'echo oops JOB; exit $((JOB == 2 ? 7 : 0))'")
    assert "Job 2 ended with status 7" in message and str(here / "2.log") in message and "\n  oops 2" in message


@pytest.mark.parametrize("option, words", [("--partition absent", "invalid partition"), ("--mem lots", "--mem")])
def test_slurms_refusal_is_passed_on(here, monkeypatch, option, words):
    monkeypatch.setenv("SVNORM_RUN_DIR", str(here))
    assert words in refusal("run-jobs --slurm", option, "log true")
    assert not list(LIVE_JOBS.iterdir())


def test_jobs_cancelled_from_outside_fail_despite_an_earlier_log(start):
    Path("3.log").write_text("# Ended (code 0) at some earlier time\n")
    launcher, _ = launch_long_jobs(start, "--slurm")
    spawn("scancel", queued_from_here()[0].partition("_")[0])
    assert launcher.wait() == 1
    assert "CANCELLED" in Path("1.log").read_text() and Path("3.log").read_text() == ""


def test_ctrl_c_cancels_the_array(start):
    launcher, grandchild = launch_long_jobs(start, "--slurm")
    launcher.send_signal(signal.SIGINT)
    assert launcher.wait() == 130
    assert not queued_from_here() and not list(LIVE_JOBS.iterdir())
    wait_for(lambda: not is_running(grandchild))


def test_a_restart_cancels_what_a_killed_run_left(start, monkeypatch):
    launcher, grandchild = launch_long_jobs(start, "--slurm")
    launcher.kill()
    launcher.wait()
    assert len(queued_from_here()) == 3
    with monkeypatch.context() as patch:
        patch.setenv("SQUEUE_STATES", "FAILED")
        svnorm("lock-folder --owner", os.getpid(), ".")
    assert not queued_from_here() and not is_running(grandchild)


def test_numbers_above_the_array_size_keep_their_logs():
    svnorm("run-jobs --slurm --gpu 0 JOB=1000:1002 log/JOB.log echo job JOB")
    assert sorted(os.listdir("log")) == ["1000.log", "1001.log", "1002.log"]
    assert "\njob 1002\n" in Path("log/1002.log").read_text()
