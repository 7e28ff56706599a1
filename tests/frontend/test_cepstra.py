import numpy as np
import pytest
import python_speech_features as reference

from svnorm.errors import InputError
from svnorm.frontend.cepstra import Cepstra, deltas
from svnorm.frontend.settings import FeatureSettings


def noise(count, seed=0):
    return (3000 * np.convolve(np.random.default_rng(seed).normal(size=count), [1, 0.8, 0.3], "same")).astype("f4")


@pytest.mark.parametrize(
    ("options", "fft_size", "samples"),
    [
        ({}, 256, 200),
        ({}, 256, 8037),
        ({"num_ceps": 13, "cepstral_lifter": 0, "preemphasis_coefficient": 0}, 256, 200_000),
        ({"frame_length": 32, "frame_shift": 40}, 256, 8000),
        ({"sample_frequency": 16000, "num_mel_bins": 40, "low_freq": 50, "high_freq": -400}, 512, 9000),
        ({"sample_frequency": 16000, "frame_length": 40}, 1024, 9000),
    ],
)
def test_cepstra_and_energy_match_python_speech_features(options, fft_size, samples):
    settings, signal = FeatureSettings(**options), noise(samples)
    expected = reference.mfcc(
        signal.astype(np.float64),
        settings.sample_frequency,
        settings.frame_length / 1000,
        settings.frame_shift / 1000,
        settings.num_ceps + 1,
        settings.num_mel_bins,
        fft_size,
        settings.low_freq,
        settings.top_frequency,
        settings.preemphasis_coefficient,
        settings.cepstral_lifter,
        winfunc=np.hamming,
    )
    whole_frames = 1 + (samples - settings.window_samples) // settings.shift_samples
    np.testing.assert_allclose(Cepstra(settings)(signal), np.roll(expected, -1, axis=1)[:whole_frames], atol=2e-3)


def test_an_earlier_utterance_leaves_no_trace():
    cepstra = Cepstra(FeatureSettings())
    first = cepstra(noise(1000))
    kept = first.copy()
    cepstra(noise(9000, seed=1))
    np.testing.assert_array_equal(first, kept)
    np.testing.assert_array_equal(cepstra(noise(1000)), kept)


@pytest.mark.parametrize("count", [1, 2, 50])
def test_deltas_match_python_speech_features(count):
    frames = np.random.default_rng(0).normal(size=(count, 3)).astype(np.float32)
    np.testing.assert_allclose(deltas(frames), reference.delta(frames, 2), atol=1e-6)


def test_mel_filters_that_hold_no_bin_are_refused():
    with pytest.raises(InputError, match="--num-mel-bins"):
        Cepstra(FeatureSettings(num_mel_bins=200))


@pytest.mark.parametrize("options", [{"num_ceps": 26}, {"high_freq": 4001}, {"low_freq": 3700}, {"vad_floor": np.nan}])
def test_a_setting_out_of_range_is_named(options):
    with pytest.raises(InputError, match=next(iter(options)).replace("_", "-")):
        FeatureSettings(**options)
