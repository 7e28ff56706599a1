import numpy as np
import pytest
import python_speech_features as reference
from scipy.signal import lfilter
from scipy.stats import norm, rankdata

from svnorm.errors import InputError
from svnorm.frontend.channel import rasta, warp
from svnorm.frontend.pipeline import FrontEnd
from svnorm.frontend.settings import FeatureSettings
from svnorm.frontend.vad import loud_frames
from tests.corpora.trees import speech

NATS_PER_DB = np.log(10) / 10


def literal_rasta(frames):
    return lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], frames - frames.mean(axis=0, dtype=float), axis=0)


def literal_warp(frames, window):
    window, warped = min(window, len(frames)), np.empty(frames.shape)
    for t in range(len(frames)):
        first = min(max(t - window // 2, 0), len(frames) - window)
        warped[t] = norm.ppf((rankdata(frames[first : first + window], axis=0)[t - first] - 0.5) / window)
    return warped


def bursts(seconds=2, rate=8000):
    """Noise that is loud for 0.3 s and then 60 dB down for 0.2 s, over and over."""
    loud = np.arange(seconds * rate) % (rate // 2) < 0.3 * rate
    return (np.random.default_rng(0).normal(size=len(loud)) * np.where(loud, 3000, 3)).astype(np.float32)


@pytest.mark.parametrize(("count", "dimension"), [(1, 1), (3, 20), (300, 16), (300, 39)])
def test_rasta_is_the_classic_filter(count, dimension):
    frames = np.random.default_rng(0).normal(40, 5, (count, dimension)).astype(np.float32)
    np.testing.assert_allclose(rasta(frames), literal_rasta(frames), atol=2e-4)


@pytest.mark.parametrize(
    ("count", "dimension", "window"), [(1, 1, 301), (7, 60, 301), (90, 20, 31), (40, 33, 1), (330, 3, 301)]
)
@pytest.mark.parametrize("decimals", [0, 6], ids=["tied", "distinct"])
def test_warping_is_the_normal_quantile_of_the_rank(count, dimension, window, decimals):
    frames = np.random.default_rng(0).normal(0, 2, (count, dimension)).round(decimals).astype(np.float32)
    np.testing.assert_allclose(warp(frames, window), literal_warp(frames, window), atol=1e-5)


def test_a_constant_warps_to_zero():
    assert not warp(np.full((50, 2), 9999, np.float32), 11).any()


@pytest.mark.parametrize(("span", "lowest_kept"), [(100, 69), (20, 4.76)], ids=["by range", "by floor"])
@pytest.mark.parametrize("gain", [-40, 0, 35])
def test_speech_is_relative_to_the_recordings_own_level(span, lowest_kept, gain):
    # The 5th and 99th percentiles are 5% and 99% of the span. No level is at the threshold itself.
    decibels = np.random.default_rng(0).permutation(np.linspace(0, span, 101))
    decibels[np.isclose(decibels, lowest_kept)] += 0.01
    kept = loud_frames((decibels + gain) * NATS_PER_DB, FeatureSettings())
    np.testing.assert_array_equal(kept, decibels > lowest_kept)


@pytest.mark.parametrize("warped", [False, True])
def test_rasta_and_deltas_see_every_frame_and_normalizations_only_speech(warped):
    settings = FeatureSettings(
        speech_detector=False, rasta=True, delta_order=2, norm_vars=True, warp_window=0.5 * warped
    )
    front_end = FrontEnd(settings)
    static = front_end.analyse(bursts(), 8000)
    filtered = literal_rasta(static)
    slopes = reference.delta(filtered, 2)
    speech = np.hstack([filtered, slopes, reference.delta(slopes, 2)])[loud_frames(static[:, -1], settings)]
    expected = (speech - speech.mean(axis=0)) / speech.std(axis=0)
    found = front_end(bursts(), 8000)
    assert found.dtype == np.float32
    assert found.shape == (pytest.approx(0.62 * len(static), rel=0.05), settings.dimension)
    errors = np.abs(found - (literal_warp(expected, 51) if warped else expected))
    assert (errors > 1e-3).mean() <= (0.002 if warped else 0)  # rounding may swap two ranks


def test_the_gain_of_a_recording_does_not_matter():
    front_end = FrontEnd(FeatureSettings(speech_detector=False))
    np.testing.assert_allclose(front_end(bursts() * 8, 8000), front_end(bursts(), 8000), atol=2e-3)


def test_a_higher_rate_gives_the_same_features():
    def chord(rate):
        tones = np.sin(2 * np.pi * np.outer(np.arange(rate) / rate, np.arange(110, 3500, 57)) + np.arange(60) ** 2)
        return (300 * tones.sum(axis=1)).astype(np.float32)

    front_end = FrontEnd(FeatureSettings(high_freq=3400))
    narrow, wide = (front_end.analyse(chord(rate), rate)[5:-5] for rate in (8000, 44100))
    np.testing.assert_allclose(wide, narrow, atol=0.05)


def test_digital_silence_and_a_single_frame_give_finite_features():
    front_end = FrontEnd(FeatureSettings(vad=False, rasta=True, norm_vars=True, warp_window=3))
    assert np.isfinite(front_end(np.append(np.zeros(4000, np.float32), bursts()), 8000)).all()
    np.testing.assert_array_equal(front_end(bursts()[:200], 8000), np.zeros((1, 40)))


@pytest.mark.parametrize(
    ("samples", "rate", "reason"),
    [
        (np.zeros(8000, np.float32), 8000, "silent"),
        (bursts()[:40], 8000, "too short: 5 ms"),
        (bursts()[:0], 8000, "too short"),
        (bursts(), 4000, "too low"),
        (bursts() * 1e30, 8000, "beyond full scale"),
    ],
)
def test_unusable_audio_gets_a_reason(samples, rate, reason):
    with pytest.raises(InputError, match=reason):
        FrontEnd(FeatureSettings())(samples, rate)


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("use_rasta", [False, True])
def test_integers_in_small_blocks_give_the_features_of_whole_floats(monkeypatch, rate, use_rasta):
    front_end = FrontEnd(FeatureSettings(delta_order=2, norm_vars=True, rasta=use_rasta))
    samples = speech("ann", 0, 3, rate=rate).astype(np.int16)
    whole = front_end(samples.astype(np.float32), rate)
    for name, size in (("pipeline.BLOCK_FRAMES", 7), ("cepstra.BLOCK_FRAMES", 33), ("resampling.BLOCK_SAMPLES", 999)):
        monkeypatch.setattr(f"svnorm.frontend.{name}", size)
    one_of_two_channels = np.column_stack([samples, samples])[:, 0]
    assert len(whole) > 100
    np.testing.assert_allclose(front_end(one_of_two_channels, rate), whole, atol=1e-4)
