"""The default model and its shipped calibration, on real speech."""

import json
import shutil
from itertools import product

import numpy as np
import pytest
import soundfile
import soxr

from svnorm import api
from svnorm.evaluation.shipped import shipped_calibration
from tests.frontend.sounds import beside, sounds
from tests.support import MODEL, SHARED, invoke, refusal, svnorm
from tests.system.test_real_speech import recordings

pytestmark = pytest.mark.usefixtures("shared")
THRESHOLD = api.Costs().bayes_threshold


def first_of(folder, count, place=0):
    return {speaker: paths[place] for speaker, paths in list(recordings(SHARED / folder).items())[:count]}


@pytest.fixture
def system(tmp_path):
    return api.new_system(tmp_path / "system", MODEL)


def test_compare_gives_verifys_ratio_either_way_round(system):
    (wide, other), (phoned, _) = (
        first_of(folder, 2).values() for folder in ("libriwide/test_cross", "libritel/test_same")
    )
    found = json.loads(svnorm("compare --json --model", MODEL, wide, phoned))
    api.enroll(system, "x", [wide])
    assert found["ratio"] == pytest.approx(api.verify(system, "x", [phoned])[0], abs=1e-3)
    assert found["ratio"] == pytest.approx(api.compare(phoned, wide.read_bytes(), MODEL), abs=1e-3)
    assert min(found["seconds"]) > 1
    assert svnorm("compare --model", MODEL, wide, other).endswith("\treject\n")
    assert "exists already" in refusal("new-system --model", MODEL, system.folder)


def test_a_higher_score_never_gives_a_lower_ratio():
    for pool_size, duration, bandwidth, snr in product((0, 1000), (0, 1.3), (0, 1), (0, 3)):
        calibration = shipped_calibration(pool_size)
        flaws = {"duration": duration, "bandwidth": bandwidth, "snr": snr}
        products = zip(calibration.terms, calibration.weights[1:], strict=True)
        slopes = [
            weight * flaws[term[8:].partition(":")[0]] for term, weight in products if term.startswith("score * ")
        ]
        assert calibration.weights[0] + sum(slopes) > 5


def decisions(system, change):
    """Of six speakers who each have one enrolment and one test, as (tests, speakers)."""
    sides = [first_of("libritel/test_cross", 6), first_of("libritel/test_same", 99)]
    tests = []
    for seed, speaker in enumerate(sides[0]):
        enrolment, test = (soundfile.read(side[speaker])[0] for side in sides)
        api.enroll(system, speaker, [change(enrolment, seed)], replace=True)
        tests.append(change(test, 100 + seed))
    return np.array([[dict(ranking)[name] for name in sides[0]] for ranking in api.identify(system, tests, best=6)])


def test_sounds_and_another_rate_change_no_clear_decision(system):
    plain = decisions(system, lambda samples, _: (samples, 8000))
    assert np.trace(plain >= THRESHOLD) >= 4
    changes = [lambda samples, _: (soxr.resample(samples, 8000, 44100), 44100)]
    for name in ["pause", *list(sounds(8000))[::4]]:
        changes.append(lambda samples, seed, name=name: (beside(samples, 8000, seed)[name], 8000))
    is_clear = np.abs(plain - THRESHOLD) > 1
    for change in changes:
        assert ((decisions(system, change) >= THRESHOLD) == (plain >= THRESHOLD))[is_clear].all()


def test_a_heap_with_the_enrolled_voices_becomes_the_pool(system, tmp_path):
    tests = dict(list(recordings(SHARED / "learners/test").items())[:8])
    for number, (speaker, paths) in enumerate(tests.items()):
        api.enroll(system, speaker, recordings(SHARED / "learners/enroll")[speaker])
        (tmp_path / f"heap/{number}").mkdir(parents=True)
        for path in paths[1:5]:
            shutil.copy(path, tmp_path / f"heap/{number}")
    (tmp_path / "heap/broken.wav").write_text("text")
    assert "Nothing was changed" in invoke("adapt-system", system.folder, tmp_path / "heap/0").stderr
    assert "broken.wav" in invoke("adapt-system", system.folder, tmp_path / "heap").stderr
    assert 6 <= api.info(system)["subsystems"][0]["pool"] <= 16
    strangers = list(first_of("learners/cohort", 8).values())
    found = api.identify_each(system, [*(paths[0] for paths in tests.values()), *strangers])
    assert [identity.candidates[0].speaker for identity in found[:8]] == list(tests)
    assert sum(bool(identity.speaker) for identity in found[:8]) >= 7 and not any(one.speaker for one in found[8:])

    before = api.verify(system, speaker, paths[:1])
    api.calibrate_system(system, tmp_path / "heap")
    assert "of 8 speakers" in api.info(system)["measured_on"]
    assert api.verify(system, speaker, paths[:1]) == pytest.approx(before, rel=0.3)
