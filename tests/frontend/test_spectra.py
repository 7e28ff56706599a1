import numpy as np
import pytest

from svnorm.frontend.spectra import PowerSpectra


@pytest.mark.parametrize(("length", "hop", "size"), [(2, 1, 2), (200, 80, 256), (384, 256, 384), (33, 50, 45)])
@pytest.mark.parametrize("count", [1, 32, 37])
def test_powers_match_numpys_fourier_transform(length, hop, size, count):
    samples, taper = np.random.default_rng(0).normal(size=length + count * hop - 1), np.hamming(length)
    frames = np.lib.stride_tricks.sliding_window_view(samples, length)[::hop]
    expected = np.abs(np.fft.rfft(frames * taper, size) / size) ** 2
    powers = PowerSpectra(taper, hop, size)(samples)
    assert powers.shape == (size // 2 + 1, count)
    np.testing.assert_allclose(powers.T, expected, atol=2e-6 * expected.max())


def test_a_frame_of_digital_silence_takes_nothing_from_its_neighbours():
    samples = np.random.default_rng(0).normal(0, 1e4, (70, 200))
    samples[::3] = 0
    powers = PowerSpectra(np.hamming(200), 200, 256)(samples.ravel())
    np.testing.assert_array_equal(powers.any(axis=0), samples.any(axis=1))
