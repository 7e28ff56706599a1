import os
import shlex
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from svnorm.errors import InputError
from svnorm.io.atomic import partial_name
from svnorm.jobs import processes
from svnorm.jobs.lock import take_lock
from svnorm.jobs.records import LIVE_JOBS, LOCK, Record
from tests.jobs.launching import is_running, launch_long_jobs, wait_for
from tests.support import refusal, svnorm

LOCK_FOR_ME = f"lock-folder --owner {os.getpid()}"


@pytest.fixture(params=["proc", "ps"])
def either_system(request, monkeypatch, here):
    """Linux describes processes in /proc; macOS only through ps."""
    if request.param == "ps":
        if not shutil.which("ps"):
            pytest.skip("needs ps")
        monkeypatch.setattr(processes, "PROC", here / "absent")


def test_a_second_run_is_refused_until_the_first_releases(start, either_system):
    first = start().pid
    for _ in range(2):
        svnorm("lock-folder --owner", first, "'my exp'")
    svnorm(LOCK_FOR_ME, "--release 'my exp'")
    assert f"my exp is in use by another run, process {first}" in refusal(LOCK_FOR_ME, "'my exp'")
    svnorm("lock-folder --release --owner", first, "'my exp'")
    svnorm(LOCK_FOR_ME, "'my exp'")


@pytest.mark.parametrize("zombie", [False, True])
def test_a_dead_owner_is_replaced(start, either_system, zombie):
    owner = start()
    svnorm("lock-folder --owner", owner.pid, "exp")
    owner.kill()
    wait_for(lambda: not is_running(owner.pid) if zombie else owner.wait())
    svnorm(LOCK_FOR_ME, "exp")
    assert "not a running process" in refusal("lock-folder --owner", owner.pid, "other")


def test_a_reused_id_neither_blocks_nor_gets_killed(start, here, either_system):
    stranger = start(start_new_session=True)
    for role, place in [("owner", LOCK), ("launcher", LIVE_JOBS), ("job", LIVE_JOBS)]:
        replace(Record.of(role, stranger.pid, here), birth="long ago").write(place)
    svnorm(LOCK_FOR_ME, ".")
    assert stranger.poll() is None and not list(LIVE_JOBS.iterdir())


def test_another_hosts_lock_is_refused_with_the_way_to_clear_it(start, here):
    namesake = start(start_new_session=True)
    for role, place in [("owner", LOCK), ("launcher", LIVE_JOBS), ("job", LIVE_JOBS)]:
        replace(Record.of(role, namesake.pid, here), host="node7").write(place)
    message = refusal(LOCK_FOR_ME, ".")
    assert "on node7" in message
    subprocess.run(shlex.split(message.partition("with: ")[2]), check=True)
    svnorm(LOCK_FOR_ME, ".")
    assert namesake.poll() is None


def test_a_copy_is_free_but_another_name_is_not(start):
    job = start(start_new_session=True)
    svnorm("lock-folder --owner", start().pid, "exp")
    Record.of("job", job.pid, Path("exp")).write("exp" / LIVE_JOBS)
    shutil.copytree("exp", "copy")
    svnorm(LOCK_FOR_ME, "copy")
    assert job.poll() is None
    Path("exp").rename("moved")
    Path("link").symlink_to("moved")
    assert "in use" in refusal(LOCK_FOR_ME, "moved") and "in use" in refusal(LOCK_FOR_ME, "link")


def test_a_record_emptied_by_a_crash_does_not_block():
    LOCK.mkdir(parents=True)
    (LOCK / "0.json").touch()
    svnorm(LOCK_FOR_ME, ".")


def test_one_of_many_contenders_takes_over(start):
    owners = [start().pid for _ in range(8)]
    together = threading.Barrier(len(owners))

    def wins(folder, owner):
        together.wait()
        try:
            take_lock(folder, owner)
        except InputError as error:
            assert "in use" in str(error)
            return False
        return True

    with ThreadPoolExecutor(len(owners)) as pool:
        for folder in (Path(f"exp{number}") for number in range(25)):
            folder.mkdir()
            replace(Record.of("owner", owners[0], folder), birth="long ago").write(folder / LOCK)
            assert sum(pool.map(wins, [folder] * len(owners), owners)) == 1


@pytest.mark.parametrize("launcher_killed", [True, False])
def test_a_restart_cancels_what_a_killed_run_left(start, launcher_killed):
    launcher, grandchild = launch_long_jobs(start)
    if launcher_killed:
        launcher.kill()
        launcher.wait()
    assert is_running(grandchild)
    svnorm(LOCK_FOR_ME, ".")
    assert not is_running(grandchild) and not is_running(launcher.pid)
    assert not Path("pid.2").exists() and not list(LIVE_JOBS.iterdir())


def test_releasing_cancels_the_runs_jobs(start):
    svnorm(LOCK_FOR_ME, ".")
    _, grandchild = launch_long_jobs(start)
    svnorm(LOCK_FOR_ME, "--release .")
    assert not is_running(grandchild) and not LOCK.exists()


def test_a_job_that_will_not_stop_is_killed(start, here, monkeypatch, either_system):
    monkeypatch.setitem(processes.PATIENCE_SECONDS, signal.SIGTERM, 0.1)
    job = start(["bash", "-c", "trap '' TERM; touch ready; exec sleep 120"], start_new_session=True)
    wait_for(Path("ready").exists)
    Record.of("job", job.pid, here).write(LIVE_JOBS)
    svnorm(LOCK_FOR_ME, ".")
    assert job.wait() == -signal.SIGKILL


def test_slurm_jobs_that_cannot_be_cancelled_keep_the_folder_closed(here, monkeypatch):
    record = Record.of("slurm", os.getpid(), here, "svnorm-a-1").write(LIVE_JOBS)
    (here / "ps").symlink_to(shutil.which("ps") or "absent")
    monkeypatch.setenv("PATH", str(here))
    for _ in range(2):
        assert f"delete {record}" in refusal(LOCK_FOR_ME, ".")


def test_only_this_runs_partial_outputs_are_deleted(start):
    svnorm("lock-folder --owner", start().pid, "exp/inner")
    doomed = [partial_name(Path("exp/a/feats.h5")), partial_name(Path("exp/data")) / "wav.scp"]
    kept = [Path("exp/a/feats.h5"), partial_name(Path("exp/inner/ubm.h5")), partial_name(Path("outside/ubm.h5"))]
    for path in doomed + kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for link in (Path("exp/link"), partial_name(Path("exp/link"))):
        link.symlink_to("../outside")
    svnorm(LOCK_FOR_ME, "exp")
    assert [path for path in doomed + kept if path.exists()] == kept
    assert not doomed[1].parent.exists()
