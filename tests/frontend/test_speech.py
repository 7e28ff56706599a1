import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import fftconvolve

from svnorm.errors import InputError
from svnorm.frontend.pipeline import FrontEnd
from svnorm.frontend.settings import FeatureSettings
from svnorm.frontend.speech import detector
from svnorm.frontend.speech.cues import HOP
from svnorm.frontend.speech.detector import FRAME_SECONDS, find_speech
from tests.corpora.trees import speech
from tests.frontend.sounds import alone, beside, hiss

VOICE = speech("ann", "monday", 6).astype(np.float32)
ALONE, BESIDE = alone(VOICE, 8000), beside(VOICE, 8000)


def kept_seconds(samples, rate=8000):
    return find_speech(samples.astype(np.float32), rate).kept.sum() * FRAME_SECONDS


@pytest.mark.parametrize("name", ALONE)
def test_other_sounds_hold_no_speech(name):
    with pytest.raises(InputError, match="no speech"):
        FrontEnd(FeatureSettings())(ALONE[name].astype(np.float32), 8000)


@pytest.mark.parametrize("name", BESIDE)
def test_only_the_speech_and_its_margins_are_kept(name):
    assert kept_seconds(BESIDE[name]) == pytest.approx(6, abs=0.7)


@pytest.mark.parametrize("rate", [11025, 16000, 44100])
def test_any_rate_and_gain_give_the_same_speech(rate):
    expected = kept_seconds(BESIDE["keys"])
    for gain in (0.001, 30):
        assert kept_seconds(gain * soxr.resample(BESIDE["keys"], 8000, rate), rate) == pytest.approx(expected, abs=0.1)


def test_a_long_recording_is_judged_alike_in_pieces(monkeypatch):
    samples = np.concatenate(list(BESIDE.values())[2:8]).astype(np.float32)
    monkeypatch.setattr(detector, "PIECE_FRAMES", 1 << 20)
    whole = find_speech(samples, 8000).kept
    monkeypatch.setattr(detector, "PIECE_FRAMES", 200)
    np.testing.assert_array_equal(find_speech(samples, 8000).kept, whole)
    assert 0.3 < whole.mean() < 0.8


@pytest.mark.parametrize("length", [200, 257, 1000, 5000])
def test_a_moment_of_noise_or_digital_silence_is_no_speech(length):
    for samples in (hiss(VOICE, length), np.zeros(length)):
        assert kept_seconds(samples) == 0


def test_the_papers_rule_keeps_a_tone_and_no_vad_keeps_everything():
    samples = BESIDE["busy"].astype(np.float32)
    default, papers, everything = (
        len(FrontEnd(FeatureSettings(**chosen))(samples, 8000))
        for chosen in ({}, {"speech_detector": False}, {"vad": False})
    )
    assert papers - default > 80
    assert everything == 1 + (len(samples) - 200) // 80


def noisy(samples, rng):
    return samples + rng.normal(0, samples.std() / 10 ** (5 / 20), len(samples))


def humming(samples, rng):
    return samples + 0.5 * np.resize(alone(samples, 8000)["hum"], len(samples))


def in_a_hall(samples, rng):
    time = np.arange(8000) / 8000
    return fftconvolve(samples, rng.normal(size=8000) * 10 ** (-3 * time))[: len(samples)]


@pytest.mark.parametrize("corpus", ["libriwide", "learners"])
@pytest.mark.parametrize("change", [None, noisy, humming, in_a_hall])
def test_real_speech_is_kept_over_noise_and_in_rooms(shared, corpus, change):
    rng, shares = np.random.default_rng(0), []
    for line in (shared / corpus / "cohort/wav.scp").read_text().splitlines()[::12]:
        samples, rate = soundfile.read(shared / corpus / line.split()[1])
        samples = 32768 * soxr.resample(samples, rate, 8000)
        powers = np.square(samples[: len(samples) // HOP * HOP]).reshape(-1, HOP).mean(axis=1)
        kept = find_speech((change(samples, rng) if change else samples).astype(np.float32), 8000).kept
        shares.append(kept[: len(powers)][powers > np.percentile(powers, 95) / 30].mean())
    assert np.mean(shares) > (0.85 if change else 0.95)
