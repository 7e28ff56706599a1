"""The decisions of `best`, made from libritel, on recordings as users really have them."""

import shutil

import numpy as np
import pytest
import soundfile

from svnorm import api
from svnorm.io.datadir import read_data_dir
from tests.frontend.sounds import alone, beside, sounds
from tests.recipes.running import recipe
from tests.support import SHARED

pytestmark = pytest.mark.usefixtures("shared")

LIBRITEL, THRESHOLD = SHARED / "libritel", api.Costs().bayes_threshold


def recordings(folder):
    """The paths of each speaker's recordings."""
    data, found = read_data_dir(folder), {}
    for utterance, speaker in sorted(data.utt2spk.items()):
        found.setdefault(speaker, []).append(folder.parent / data.wav_scp[utterance])
    return found


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not SHARED.is_dir():
        pytest.skip("needs the speech of ../shared/data")
    exp = tmp_path_factory.mktemp("libritel")
    lists = {"background": "background", "cohort": "cohort", "enroll": "enroll_1side", "test": "test_same"}
    options = [f"--{role}={LIBRITEL / name}" for role, name in {**lists, "trials": "trials_same"}.items()]
    recipe("custom", "--audio-root", LIBRITEL, *options, "--methods", "best", exp)
    return exp / "system"


@pytest.fixture
def system(built, tmp_path):
    return api.System(shutil.copytree(built, tmp_path / "system"))


def saved(path, samples):
    soundfile.write(path, samples / max(1, np.abs(samples).max()), 8000)
    return path


def accepted(system, folder, change):
    """The accepted targets and impostors, among twelve speakers who each have one enrolment and one test."""
    enrolments, tests = recordings(LIBRITEL / "enroll_1side"), recordings(LIBRITEL / "test_same")
    speakers, changed = list(enrolments)[:12], []
    for seed, speaker in enumerate(speakers):
        enrolment, test = (soundfile.read(side[speaker][0])[0] for side in (enrolments, tests))
        api.enroll(system, f"new {speaker}", [saved(folder / "enrol.wav", change(enrolment, seed))], replace=True)
        changed.append(saved(folder / f"{speaker}.wav", change(test, 100 + seed)))
    rankings = map(dict, api.identify(system, changed, best=100))
    decisions = np.array([[ratios[f"new {speaker}"] >= THRESHOLD for speaker in speakers] for ratios in rankings])
    return decisions.trace(), decisions.sum() - decisions.trace()


@pytest.fixture(scope="module")
def plain(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return accepted(api.System(shutil.copytree(built, folder / "system")), folder, lambda samples, _: samples)


@pytest.mark.parametrize("name", ["pause", "quiet room", *sounds(8000)])
def test_a_sound_on_both_sides_changes_hardly_a_decision(system, plain, tmp_path, name):
    targets, impostors = accepted(system, tmp_path, lambda samples, seed: beside(samples, 8000, seed)[name])
    assert plain[0] >= 8
    assert abs(targets - plain[0]) <= 1 and abs(impostors - plain[1]) <= 3


def test_no_sound_alone_can_be_enrolled(system, tmp_path):
    for name, sound in alone(np.array([-0.1, 0.1]), 8000).items():
        with pytest.raises(api.InputError, match="no speech"):
            api.enroll(system, name, [saved(tmp_path / "sound.wav", sound)])


def test_a_pool_speaker_is_recognized_under_another_name(system):
    pool, decisions = recordings(LIBRITEL / "cohort"), []
    for speaker, paths in list(recordings(LIBRITEL / "background").items()):
        if others := [path for path in paths if path not in pool[speaker]][:2]:
            for name in (speaker, f"Person {speaker}"):
                api.enroll(system, name, pool[speaker])
            as_itself, renamed = (api.verify(system, name, others) for name in (speaker, f"Person {speaker}"))
            assert renamed == pytest.approx(as_itself, abs=1e-3)
            decisions += [ratio >= THRESHOLD for ratio in renamed]
    assert len(decisions) > 20 and any(decisions)


@pytest.mark.parametrize(("corpus", "enrolments"), [("learners", "enroll"), ("libriwide", "enroll_1side")])
def test_speakers_of_another_corpus_get_no_decision(system, corpus, enrolments):
    speakers = dict(list(recordings(SHARED / corpus / enrolments).items())[:12])
    for speaker, paths in speakers.items():
        api.enroll(system, f"new {speaker}", paths)
    with pytest.raises(api.InputError, match="would accept impostors"):
        api.verify(system, f"new {speaker}", paths)
    with pytest.raises(api.InputError, match="would accept impostors"):
        api.identify(system, paths)
