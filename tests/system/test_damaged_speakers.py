"""One speaker's truncated or deleted file is named, and stops nobody else."""

import errno
import json
import os
import shutil

import pytest

from svnorm import api
from svnorm.system import census
from tests.stored.experiment import TARGETS
from tests.support import ROOT, invoke, refusal, svnorm
from tests.system.scenarios import TEST

NAME = "Zoë B"
DAMAGES = {"truncated": lambda path: os.truncate(path, 3000), "deleted": os.unlink}


@pytest.fixture(params=["loose", "packed"])
def system(request, exp, monkeypatch):
    if request.param == "packed":
        monkeypatch.setattr(census, "FEWEST_PACKED", 0)
        monkeypatch.setattr(census, "MOST_LOOSE", 0)
    system = api.System("systems/vectors")
    api.enroll(system, NAME, ["audio/s4-test0.wav"])
    return system


@pytest.mark.parametrize("damage", DAMAGES)
def test_other_speakers_get_their_answers(system, damage, caplog):
    expected = json.loads(svnorm("identify --json --best 9", system.folder, TEST))
    DAMAGES[damage](system.current().speaker_path(NAME))
    results = {
        command: invoke(command, system.folder, *[TEST] * command.startswith("identify"))
        for command in ("identify --json --best 9", "identify", "list-speakers", "info --json", "info")
    }
    for command, result in results.items():
        assert result.exit_code == 1 and result.stderr.count(NAME) == 1, command
    actual = json.loads(results["identify --json --best 9"].stdout)
    assert (actual["speaker"], actual["threshold"]) == (expected["speaker"], expected["threshold"])
    assert [candidate["speaker"] for candidate in actual["candidates"]] == [
        candidate["speaker"] for candidate in expected["candidates"] if candidate["speaker"] != NAME
    ]
    assert results["list-speakers"].stdout.split() == TARGETS
    assert json.loads(results["info --json"].stdout)["speakers"] == len(TARGETS)
    assert "speakers/Zo_" in refusal("verify", system.folder, f"'{NAME}'", TEST)
    assert len(api.identify_each(system, [TEST])[0].speaker_errors) == 1


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("repair", ["remove-speaker {} '{}'", "enroll --replace {} '{}' " + TEST])
def test_removal_or_enrollment_clears_the_error(system, damage, repair):
    DAMAGES[damage](system.current().speaker_path(NAME))
    svnorm("enroll", system.folder, "newcomer", TEST)
    assert NAME in refusal("list-speakers", system.folder)
    svnorm(repair.format(system.folder, NAME))
    assert (NAME in svnorm("list-speakers", system.folder)) == repair.startswith("enroll")


def test_older_system_records_its_speakers_at_its_next_enrollment(exp):
    system = api.System(shutil.copytree(ROOT / "tests/stored/v3/system", "stored"))
    api.enroll(system, "another", [TEST])
    system.current().speaker_path("newcomer").unlink()
    assert "'newcomer'" in refusal("list-speakers stored")


def test_damaged_register_is_named_and_repaired(system):
    os.truncate(system.folder / "speakers.json", 20)
    result = invoke("list-speakers", system.folder)
    assert "speakers.json" in result.stderr and NAME in result.stdout
    svnorm("enroll", system.folder, "newcomer", TEST)
    system.current().speaker_path(NAME).unlink()
    assert NAME in refusal("list-speakers", system.folder)


def test_full_disk_after_the_commit_is_a_warning(system, monkeypatch):
    def fail_write(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(census, "write_register", fail_write)
    result = invoke("enroll", system.folder, "newcomer", TEST)
    assert result.exit_code == 0 and "speakers.json" in result.stderr
    assert str(system.folder) in refusal("remove-speaker", system.folder, "newcomer")
    assert "newcomer" in api.list_speakers(system)
