"""A removed speaker's data leaves the pools and svnorm's leftovers, and other copies are named."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from svnorm import api
from tests.stored.experiment import TARGETS, datasets_of, record, record_people
from tests.support import invoke, svnorm
from tests.system.scenarios import TEST, build_rebuild_command, create_default_system, find_files_with, read_traces
from tests.system.test_real_speech import recordings

pytestmark = pytest.mark.usefixtures("exp")


def get_pool_size(system_directory):
    return api.info(api.System(system_directory))["subsystems"][0]["pool"]


def compute_max_cosine(system_directory, vector):
    pools = [datasets_of(path)["vectors"] for path in Path(system_directory).rglob("pool.h5")]
    return (np.concatenate(pools) @ vector).max(initial=0)


def test_voice_leaves_the_adapted_pool_and_the_restore_point(shared):
    speakers = list(recordings(shared / "learners/test").values())[:7]
    for index, paths in enumerate(speakers):
        Path(f"people/{index}").mkdir(parents=True)
        for path in paths[:4]:
            shutil.copy(path, f"people/{index}")
    system = create_default_system("office")
    api.enroll(system, "leaver", speakers[0][4:7])
    api.adapt_system(system, "people")
    api.calibrate_system(system, "people")
    api.adapt_system(system, "people")
    vector, size = datasets_of(system.current().speaker_path("leaver"))["model1"], get_pool_size("office")
    assert compute_max_cosine("office", vector) > 0.7
    api.remove_speaker(system, "leaver")
    assert compute_max_cosine("office", vector) < 0.6 and size - 3 <= get_pool_size("office") < size
    api.enroll(system, "other", speakers[1][4:6])
    api.restore_calibration(system)
    assert api.verify_each(system, "other", speakers[1][6:7])[0].accept


@pytest.mark.parametrize("kind", ["gmm", "fusion"])
def test_features_leave_the_adapted_pool(kind):
    record("unlabeled/secret.wav", "secret", "a")
    record_people("unlabeled", takes=1)
    svnorm(f"enroll systems/{kind} Secret_Name unlabeled/secret.wav")
    svnorm(f"adapt-system systems/{kind} unlabeled")
    traces = read_traces(f"systems/{kind}", "Secret_Name")
    svnorm(f"remove-speaker systems/{kind} Secret_Name")
    assert not find_files_with(traces, "systems") and get_pool_size(f"systems/{kind}") > 8


def test_adapted_pool_that_becomes_too_small_is_deleted(shared):
    speakers = list(recordings(shared / "learners/test").values())[:5]
    Path("unlabeled").mkdir()
    system = create_default_system("office")
    for index, paths in enumerate(speakers):
        shutil.copy(paths[0], "unlabeled")
        api.enroll(system, str(index), paths[:2])
    expected = api.verify(system, "4", speakers[4][2:3])
    api.adapt_system(system, "unlabeled")
    assert get_pool_size("office") == 5
    assert "too small" in "".join(invoke("remove-speaker office", name).stderr for name in "01")
    assert not list(Path("office").glob("heap-*"))
    assert api.verify(system, "4", speakers[4][2:3]) == expected


@pytest.mark.parametrize("name", ["b0", "another_name"])
def test_pool_speaker_stays_removed_after_a_rebuild(name):
    svnorm("enroll systems/vectors", name, "audio/b0-cohort0.wav audio/b0-cohort1.wav")
    svnorm("remove-speaker systems/vectors", name)
    assert get_pool_size("systems/vectors") == 7
    svnorm(build_rebuild_command("systems/vectors"))
    assert get_pool_size("systems/vectors") == 7
    assert not find_files_with([b"b0-cohort"], "systems/vectors")
    assert len(api.identify(api.System("systems/vectors"), [TEST])[0]) == len(TARGETS)


def test_removal_deletes_a_staged_system_beside_the_directory():
    leftover = shutil.copytree("systems/gmm", Path("systems/.gmm.0123abcd.svnorm-partial"))
    unrelated = shutil.copytree("systems/gmm", Path("systems/.gmm.copy.0123abcd.svnorm-partial"))
    svnorm("remove-speaker systems/gmm s0")
    assert not leftover.exists() and unrelated.exists()


def test_removal_names_a_backup_and_leaves_it_unchanged():
    shutil.copytree("systems/gmm", "systems/gmm.old2")
    assert "systems/gmm.old2" in invoke("remove-speaker systems/gmm s0").stderr
    assert api.list_speakers(api.System("systems/gmm.old2")) == TARGETS


def test_superseded_backup_brings_no_speaker_back():
    svnorm("enroll systems/gmm leaver", TEST)
    Path("systems/gmm/notes.txt").write_text("mine")
    svnorm(build_rebuild_command("systems/gmm"))
    svnorm("remove-speaker systems/gmm leaver")
    shutil.rmtree("systems/gmm")
    svnorm(build_rebuild_command("systems/gmm"))
    assert api.list_speakers(api.System("systems/gmm")) == TARGETS
