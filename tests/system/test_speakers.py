"""Listing, adding to and removing speakers."""

import json
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import soundfile

from svnorm import api
from svnorm.system import census
from tests.stored.experiment import SUBSYSTEMS, TARGETS, datasets_of, record, record_people
from tests.support import ROOT, invoke, refusal, svnorm
from tests.system.scenarios import create_default_system

pytestmark = pytest.mark.usefixtures("exp")
TESTS = [f"audio/{speaker}-test1.wav" for speaker in TARGETS]


@pytest.fixture(params=SUBSYSTEMS)
def system(request, exp):
    return api.System(f"systems/{request.param}")


def test_adding_speech_gives_the_model_of_all_of_it(system):
    takes = [f"audio/s0-test{take}.wav" for take in (0, 2, 3)]
    api.enroll(system, "whole", takes)
    api.enroll(system, "grown", takes[:1])
    svnorm("enroll --add", system.folder, "grown", *takes)
    assert api.verify(system, "grown", TESTS) == pytest.approx(api.verify(system, "whole", TESTS), abs=1e-3)
    svnorm("enroll --add", system.folder, "s0", takes[0])
    listed = {
        one["speaker"]: one for one in map(json.loads, svnorm("list-speakers --json", system.folder).splitlines())
    }
    assert [listed[name]["recordings"] for name in ("grown", "s0", "s1")] == [3, 2, 1]
    assert 3 < listed["grown"]["seconds"] <= 6
    assert "is not enrolled" in refusal("enroll --add", system.folder, "nobody", takes[0])


def test_short_clips_are_judged_together(system):
    samples, rate = soundfile.read("audio/s0-enroll0.wav")
    clips = [(clip, rate) for clip in np.array_split(samples, 4)]
    with pytest.raises(api.InputError, match="too little speech"):
        api.enroll(system, "clips", clips[:1])
    api.enroll(system, "clips", clips)
    api.enroll(system, "both", ["audio/s0-enroll0.wav", clips[0]])
    for name in ("clips", "both"):
        assert api.verify(system, name, TESTS) == pytest.approx(api.verify(system, "s0", TESTS), abs=1e-3)


def test_a_folder_is_enrolled_under_its_names_as_typed():
    names = ["山田\u3000太郎", "علی\u200cقلی", "O'Brien, Zoë", "007"]
    for name in names:
        record(f"people/{name}/day 1/a.wav", name, "a")
    record("people/brief/a.wav", "brief", "a", seconds=0.3)
    assert "brief: people/brief/a.wav has too little speech" in refusal("enroll --folder systems/gmm people")
    assert svnorm("list-speakers systems/gmm").splitlines() == sorted([*names, *TARGETS])
    system, decomposed = api.System("systems/gmm"), unicodedata.normalize("NFD", names[2])
    api.enroll(system, decomposed, TESTS[:1], replace=True)
    api.remove_speaker(system, decomposed)
    assert api.list_speakers(system) == sorted([*names[:2], names[3], *TARGETS])


def test_nothing_of_a_removed_speaker_stays(system, monkeypatch):
    monkeypatch.setattr(census, "FEWEST_PACKED", 0)
    monkeypatch.setattr(census, "MOST_LOOSE", 0)
    record("secret.wav", "secret", "a")
    api.enroll(system, "Secret_Name", ["secret.wav"])
    svnorm("cluster-speakers --num-clusters 6", system.folder)
    path = system.current().speaker_path("Secret_Name")
    traces = [b"Secret_Name", datasets_of(path)["model1"].tobytes()[:32]]
    shutil.copy(path, path.with_name(f".{path.name}.01234567.svnorm-partial"))
    svnorm("remove-speaker", system.folder, "Secret_Name")
    contents = [str(file).encode() + file.read_bytes() for file in system.folder.rglob("*") if file.is_file()]
    assert not [trace for trace in traces for content in contents if trace in content]
    assert len(api.identify(system, ["secret.wav"], best=9, top_clusters=5)[0]) == 5
    assert "is not enrolled" in refusal("remove-speaker", system.folder, "Secret_Name")


def test_a_pack_changes_no_answer_and_is_never_believed(monkeypatch):
    system = api.System("systems/vectors")
    record_people("people", speakers=30, takes=1)
    api.enroll_folder(system, "people")
    expected = [ranking[0] for ranking in api.identify(system, TESTS, best=1)]
    monkeypatch.setattr(census, "FEWEST_PACKED", 0)
    api.enroll(system, "p0", ["people/p0/0.wav"], replace=True)
    pack = system.folder / "pack.h5"
    assert len(datasets_of(pack)["names"]) == 35
    for found, (name, ratio) in zip(api.identify(system, TESTS, best=1), expected, strict=True):
        assert found == [(name, pytest.approx(ratio, abs=1e-3))]

    api.enroll(system, "p1", TESTS[:1], replace=True)
    assert api.identify(system, TESTS[:1], best=1)[0][0][0] == "p1"
    system.current().speaker_path("s1").unlink()
    assert "s1" not in [*api.list_speakers(system), *dict(api.identify(system, TESTS[1:2])[0])]
    pack.unlink()
    pack.write_text("damaged")
    assert len(api.list_speakers(system)) == 34


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_older_system_takes_every_operation(version):
    old = shutil.copytree(ROOT / "tests/stored" / version / "system", Path("old"))
    assert svnorm("list-speakers old").split() == ["newcomer", "s0", "s1"]
    assert "not known" in svnorm("info old")
    assert "calibrate-system" in refusal("set-threshold --false-accept-rate 5% old")
    system = api.System(old)
    svnorm("enroll --add old newcomer audio/s4-test0.wav")
    svnorm("enroll --replace old s1 audio/s4-enroll0.wav audio/s4-test0.wav")
    assert api.verify(system, "newcomer", TESTS) == pytest.approx(api.verify(system, "s1", TESTS), abs=0.05)
    svnorm("remove-speaker old s1")
    record_people("people")
    assert "have joined the pool" in invoke("adapt-system old people").stderr
    svnorm("calibrate-system old people")
    svnorm("set-threshold --false-accept-rate 5% old")
    svnorm("enroll --folder old people")
    assert api.list_speakers(system) == ["newcomer", "p0", "p1", "p2", "p3", "p4", "s0"]
    assert len(json.loads(svnorm("identify --json --best 9 --top-clusters 2 old", TESTS[4]))["candidates"]) == 7


def test_directory_enrollment_finds_every_format_and_names_a_speaker_without_audio(shared):
    shutil.copytree(shared / "saved/speaker_tree", "tree", copy_function=shutil.copyfile)
    Path("tree").chmod(0o755)
    Path("tree/silent").mkdir()
    Path("tree/silent/notes.txt").write_text("no recording yet")
    system = create_default_system("office")
    assert "silent: " in refusal("enroll --folder office tree")
    assert api.list_speakers(system) == ["s1", "s2", "s3", "s4"]
