"""Work that users have stored must keep opening. These tests, and the files of each version, stay for good."""

import json
import re
import shutil
from pathlib import Path

import h5py
import pytest
import soundfile

from svnorm.io.archive import FORMAT_VERSION
from tests.frontend.sounds import alone, beside
from tests.stored.experiment import SMALL
from tests.stored.readings import read_pool_systems, readings
from tests.support import ROOT, refusal, svnorm

STORED = Path(__file__).parent
NEWEST = STORED / f"v{FORMAT_VERSION}"


@pytest.mark.parametrize(
    ("name", "read_values"),
    [
        *((f"v{version}", readings) for version in range(1, FORMAT_VERSION + 1)),
        *((f"v{version}-pools", read_pool_systems) for version in range(3, FORMAT_VERSION + 1)),
    ],
)
def test_stored_work_gives_the_recorded_values(name, read_values, monkeypatch):
    monkeypatch.chdir(STORED / name)
    found, recorded = read_values(), json.loads(Path("readings.json").read_text())
    assert found.keys() == recorded.keys()
    for call, values in recorded.items():
        assert found[call] == pytest.approx(values, rel=1e-4, abs=1e-2), call


def test_every_kind_is_stored_described_and_documented():
    source = "".join(path.read_text() for path in (ROOT / "svnorm").rglob("*.py"))
    written = set(re.findall(r'create_archive\(.*, "([\w-]+)"\)', source))
    manual, kinds = (ROOT / "docs/formats.md").read_text(), set()
    for path in NEWEST.rglob("*.h5"):
        facts = json.loads(svnorm("info --json", path))
        kinds.add(facts["kind"])
        assert f"kind: {facts['kind']}\n" in svnorm("info", path)
        assert not re.search(r"(^|\s)/", " ".join([facts["command"], *facts["parents"]]))
        for name in [facts["kind"], *facts["datasets"]]:
            assert f"`{re.sub(r'[0-9]$', 'N', name)}`" in manual
    assert kinds == written


def test_the_manual_reads_archives_with_h5py_alone(here):
    shutil.copy(NEWEST / "raw.h5", here)
    shutil.copy(NEWEST / "system/subsystem1/feats_cohort.h5", "feats.h5")
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/formats.md").read_text())
    names = {}
    exec(example, names)
    model, test, score = svnorm("dump raw.h5").split()[:3]
    assert names["scores"][model, test] == pytest.approx(float(score))
    name, _, first = svnorm("dump feats.h5").split("]")[1].split()[:3]
    assert names["features"][name][0, 0] == pytest.approx(float(first))


def test_a_newer_version_asks_for_an_upgrade(here):
    shutil.copytree(NEWEST, here, dirs_exist_ok=True)
    for path in ("raw.h5", *Path("system/speakers").glob("s0-*")):
        with h5py.File(path, "r+") as file:
            file.attrs["format_version"] = FORMAT_VERSION + 1
    for call in ("info raw.h5", "copy-list raw.h5 -", "verify system s0 s0-test0.wav"):
        assert "Upgrade svnorm" in refusal(call)
    assert "a newer format" in refusal("copy-list t.h5 raw.h5")
    Path("system/system.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    assert "Upgrade svnorm" in refusal("verify system s1 s0-test0.wav")


def test_a_version_1_system_gets_the_speech_detector(here):
    shutil.copytree(STORED / "v1", here, dirs_exist_ok=True)
    samples, rate = soundfile.read("s0-test0.wav")
    soundfile.write("tune.wav", alone(samples, rate)["guitar"] / 4, rate)
    soundfile.write("call.wav", beside(samples, rate)["ringing"] / 4, rate)
    for call in ("enroll system new", "verify system s0", "identify system"):
        assert "no speech" in refusal(call, "tune.wav")
    plain, with_ringing = svnorm("verify system s0 s0-test0.wav call.wav").splitlines()
    assert float(with_ringing.split()[0]) == pytest.approx(float(plain.split()[0]), abs=1)


def test_a_version_1_ubm_takes_new_features(here):
    shutil.copytree(STORED / "v1", here, dirs_exist_ok=True)
    Path("wav.scp").write_text("s0-test0 s0-test0.wav\n")
    svnorm("extract-feats", SMALL, ". feats.h5")
    svnorm("map-adapt system/subsystem1/ubm.h5 feats.h5 model.h5")
    assert float(svnorm("score-trials model.h5 feats.h5 -").split()[2]) > 0
