import shlex
import signal
import sys
from pathlib import Path

import pytest

from svnorm.jobs import local
from svnorm.jobs.array import Resources
from svnorm.jobs.records import LIVE_JOBS
from tests.jobs.launching import AWKWARD, is_running, launch_long_jobs
from tests.support import refusal, spawn, svnorm


@pytest.mark.parametrize("call", ["--mem 4G JOB=2:3", "JOB=2:3 --mem 4G", "--time=1:00 JOB=2:3 --num-threads 1"])
def test_each_job_has_its_number_and_a_log(call):
    svnorm("run-jobs", call, "log/JOB/a.JOB.log echo part JOB/3")
    assert sorted(map(str, Path().glob("log/*/*"))) == ["log/2/a.2.log", "log/3/a.3.log"]
    lines = Path("log/3/a.3.log").read_text().splitlines()
    assert (lines[0], lines[3]) == ("# echo part 3/3", "part 3/3")
    assert lines[1].startswith("# Started on") and lines[-1].startswith("# Ended (code 0)")


def test_without_a_range_nothing_is_replaced():
    svnorm("run-jobs JOB.log echo JOB")
    assert "\nJOB\n" in Path("JOB.log").read_text()


def test_arguments_and_log_names_stay_text():
    words = [*AWKWARD, "--help", "--slurm=false", "--", "N=1:2", "{job}"]
    svnorm("run-jobs TASK=7", Path("it's $a 5% é/TASK.log"), shlex.join(["printf", "%s\\0", *words, ">", "out TASK"]))
    assert Path("out 7").read_text().split("\0")[:-1] == words
    assert "(code 0)" in Path("it's $a 5% é/7.log").read_text()


def test_lone_operators_are_shell_syntax():
    svnorm("run-jobs log echo abc | tr a x > one && tr b y < one > two ; cat >> two")
    assert Path("two").read_text() == "xyc\n"


@pytest.mark.parametrize(
    "command, words",
    [
        ("false | cat", "status 1"),
        ("no-such-program", "status 127"),
        ("echo |", "syntax error"),
        ("bash -c 'kill -9 0'", "was killed"),
    ],
)
def test_no_failure_goes_unnoticed(command, words):
    assert words in refusal("run-jobs log", command)


def test_a_failure_shows_the_end_of_its_log_and_the_other_jobs_finish(here):
    message = refusal("run-jobs JOB=1:3 JOB.log bash -c 'seq 100000; echo oops JOB >&2; exit $((JOB == 2 ? 7 : 0))'")
    assert "1 of 3 jobs failed. Job 2 ended with status 7" in message
    assert str(here / "2.log") in message and "oops 2" in message and len(message.splitlines()) < 20
    assert "(code 0)" in Path("3.log").read_text()


@pytest.mark.parametrize(
    "call, status, words",
    [
        ("JOB=0:2 JOB.log true", 2, "JOB=0:2"),
        ("JOB=3:2 JOB.log true", 2, "JOB=3:2"),
        ("JOB=1: JOB.log true", 2, "JOB=1:"),
        ("JOB=1:2 JOB.log", 2, "COMMAND"),
        ("--gpu -1 log true", 2, "--gpu"),
        ("--colour red log true", 2, "--colour"),
        ("JOB=1:2 log true", 1, "Put JOB in its name"),
        (". true", 1, "Is a directory"),
    ],
)
def test_wrong_calls(call, status, words):
    assert words in refusal("run-jobs", call, status=status)


def test_slurm_must_be_installed(monkeypatch, here):
    monkeypatch.setenv("PATH", str(here))
    assert "sbatch is not on the PATH" in refusal("run-jobs --slurm log true")


@pytest.mark.parametrize(
    "jobs, asked, expected",
    [
        (1, {}, (1, 8)),
        (3, {}, (3, 2)),
        (20, {}, (8, 1)),
        (20, {"max_running": 2}, (2, 4)),
        (20, {"max_running": 16}, (8, 1)),
        (20, {"threads": 3}, (2, 3)),
        (2, {"threads": 32}, (1, 8)),
    ],
)
def test_sharing_eight_cores(jobs, asked, expected):
    assert local.share_cores(8, jobs, Resources(**asked)) == expected


def test_jobs_keep_to_their_share(monkeypatch):
    monkeypatch.setattr(local, "available_cores", lambda: 6)
    job = "echo + >> trace; echo $OMP_NUM_THREADS > threads.JOB; until [ -s threads.2 ]; do sleep .01; done; sleep .1"
    svnorm("run-jobs --max-jobs-run 2 JOB=1:4 JOB.log bash -c", shlex.quote(job), "; echo - >> trace")
    trace = Path("trace").read_text().split()
    assert max(trace[:end].count("+") - trace[:end].count("-") for end in range(8)) == 2
    assert Path("threads.4").read_text() == "3\n"


def test_a_finished_job_leaves_nothing_in_the_background():
    svnorm("run-jobs log bash -c 'sleep 120 & echo $! > pid'")
    assert not is_running(int(Path("pid").read_text()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_the_jobs(start, number):
    launcher, grandchild = launch_long_jobs(start)
    launcher.send_signal(number)
    assert launcher.wait() == 128 + number
    assert not is_running(grandchild) and not Path("pid.2").exists()
    assert "(code 143)" in Path("1.log").read_text()
    assert not list(LIVE_JOBS.iterdir())


@pytest.mark.parametrize("call", ["run-jobs log true", "lock-folder --release --owner 1 exp"])
def test_no_heavy_imports(call):
    imports = spawn(sys.executable, "-X", "importtime", "-m", "svnorm", *call.split()).stderr
    assert "svnorm.jobs" in imports and "numpy" not in imports and "h5py" not in imports
