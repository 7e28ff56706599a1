"""Kill each writer before each of its renames and deletions."""

import os
import random
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest

from svnorm import api
from svnorm.system import census
from tests.stored.experiment import record, record_people
from tests.support import MODEL, invoke, svnorm
from tests.system.scenarios import TEST, build_rebuild_command, find_files_with, read_traces

pytestmark = pytest.mark.usefixtures("exp")
SYSTEM, SECRET = Path("live/system"), "Secret_Name"
WRITERS = {
    "enroll": f"enroll {SYSTEM} newcomer audio/s4-test0.wav",
    "enroll --add": f"enroll --add {SYSTEM} s0 audio/s0-test1.wav",
    "remove-speaker": f"remove-speaker {SYSTEM} {SECRET}",
    "adapt-system": f"adapt-system {SYSTEM} other_unlabeled",
    "calibrate-system": f"calibrate-system {SYSTEM} labeled",
    "calibrate-system --restore": f"calibrate-system --restore {SYSTEM}",
    "set-threshold": f"set-threshold --threshold 4 {SYSTEM}",
    "cluster-speakers": f"cluster-speakers --num-clusters 3 {SYSTEM}",
}


def run_until_killed(command, step):
    """Run `command` in a child that SIGKILL ends before its `step`th rename or deletion. Return whether it did."""
    if (pid := os.fork()) == 0:
        steps = count(1)

        def kill_at_step(event, _):
            if event in ("os.rename", "os.remove", "os.rmdir") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(kill_at_step)
            os._exit(invoke(command).exit_code)
        finally:
            os._exit(99)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert exit_code in (0, -signal.SIGKILL)
    return exit_code != 0


def iter_interruptions(command):
    """Yield with `live` as each kill leaves it, and last as the finished command leaves it."""
    for step in count(1):
        shutil.rmtree("live")
        shutil.copytree("initial", "live")
        was_killed = run_until_killed(command, step)
        yield step
        if not was_killed:
            assert step > 2
            return


def read_answers():
    """Return the threshold and every speaker's ratio, or None if there is no system."""
    try:
        system = api.System(SYSTEM)
    except api.InputError as error:
        assert "is not a system" in str(error)
        return None
    (identity,) = api.identify_each(system, [TEST], best=99)
    facts = api.info(system)
    assert not identity.error and not identity.speaker_errors and not facts["speaker_errors"]
    ratios = {candidate.speaker: candidate.ratio for candidate in identity.candidates}
    assert sorted(ratios) == api.list_speakers(system)
    return {"threshold": facts["threshold"], **ratios}


def read_answers_around(command):
    shutil.copytree("live", "initial")
    before = read_answers()
    svnorm(command)
    return [answers and pytest.approx(answers, abs=1e-3) for answers in (before, read_answers())]


def assert_no_leftovers():
    hidden = {path.name for path in Path("live").rglob(".*")}
    assert hidden <= {".svnorm-superseded"}


@pytest.fixture
def traces(exp, monkeypatch):
    """Create SYSTEM with a speaker enrolled by hand, a threshold, a pack and an index. Return that speaker's traces."""
    monkeypatch.setattr(census, "FEWEST_PACKED", 0)
    monkeypatch.setattr(census, "MOST_LOOSE", 0)
    shutil.copytree("systems/gmm", SYSTEM)
    record("unlabeled/secret.wav", "secret", "a")
    record_people("unlabeled", speakers=3, takes=1)
    svnorm("enroll", SYSTEM, SECRET, "unlabeled/secret.wav")
    svnorm("set-threshold --threshold 9", SYSTEM)
    svnorm("cluster-speakers --num-clusters 2", SYSTEM)
    return read_traces(SYSTEM, SECRET)


def check_interruptions(command, traces, seed):
    expected, generator = read_answers_around(command), random.Random(seed)
    for step in iter_interruptions(command):
        answers = read_answers()
        assert answers in expected, step
        if answers is None:
            svnorm(command)
            answers = read_answers()
            assert answers == expected[1], step
        elif SECRET not in answers or generator.random() < 0.5:
            next_writers = [f"enroll {SYSTEM} next audio/s3-test0.wav", f"cluster-speakers {SYSTEM}"]
            svnorm(generator.choice(next_writers))
            assert_no_leftovers()
            later_answers = read_answers()
            assert {name: later_answers[name] for name in answers} == pytest.approx(answers, abs=1e-3), step
        warnings = invoke("remove-speaker", SYSTEM, SECRET).stderr if SECRET in answers else ""
        assert_no_leftovers()
        for path in find_files_with(traces, "live"):
            assert path.parts[1] == "system.old1" and "system.old1" in warnings, (step, path)


@pytest.mark.parametrize("writer", WRITERS)
def test_killed_writer_leaves_the_old_or_the_new_system(traces, writer):
    record_people("other_unlabeled", speakers=3, takes=1, prefix="q")
    if writer == "calibrate-system":
        record_people("labeled")
    svnorm("adapt-system", SYSTEM, "unlabeled")
    assert any("heap-" in str(path) for path in find_files_with(traces, SYSTEM))
    check_interruptions(WRITERS[writer], traces, seed=writer)


@pytest.mark.parametrize("previous", ["replaced", "backed up", "set aside"])
def test_killed_rebuild_keeps_speakers_and_threshold(traces, previous):
    svnorm("remove-speaker", SYSTEM, "s1")
    if previous == "backed up":
        (SYSTEM / "notes.txt").write_text("mine")
    if previous == "set aside":
        SYSTEM.rename("live/system.old1")
    check_interruptions(build_rebuild_command(SYSTEM), traces, seed=previous)
    assert read_answers()["threshold"] == 9 and "s1" not in read_answers()
    assert Path("live/system.old1").exists() == (previous != "replaced")


def test_killed_new_system_can_be_repeated(shared):
    Path("live").mkdir()
    shutil.copytree("live", "initial")
    command = f"new-system --model {MODEL} {SYSTEM}"
    svnorm(command)
    for _ in iter_interruptions(command):
        if invoke("info", SYSTEM).exit_code:
            svnorm(command)
        assert "threshold: 3.00" in svnorm("set-threshold --threshold 3", SYSTEM)
        assert_no_leftovers()


@pytest.mark.parametrize("writer", ["enroll", "remove-speaker", "adapt-system", "set-threshold", "make-system"])
def test_commit_is_synced_before_and_after_its_rename(traces, writer, monkeypatch):
    record_people("other_unlabeled", speakers=3, takes=1)
    command = WRITERS.get(writer) or build_rebuild_command(SYSTEM)
    synced_inodes, unsynced_directories, published = set(), set(), []

    def record_sync(descriptor):
        synced_inodes.add(os.fstat(descriptor).st_ino)
        unsynced_directories.discard(os.fstat(descriptor).st_ino)

    def check_rename(source, target, rename=os.replace):
        if "svnorm-partial" not in str(target) and "svnorm-commit" not in str(Path(target).parent):
            assert {path.stat().st_ino for path in [Path(source), *Path(source).rglob("*")]} <= synced_inodes, target
            assert Path(target).name != "system.json" or not unsynced_directories
            unsynced_directories.add(Path(target).parent.stat().st_ino)
            published.append(target)
        rename(source, target)

    for name, replacement in {"fsync": record_sync, "rename": check_rename, "replace": check_rename}.items():
        monkeypatch.setattr(os, name, replacement)
    svnorm(command)
    assert published and not unsynced_directories
