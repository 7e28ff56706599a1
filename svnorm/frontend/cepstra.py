"""Mel cepstra, log energy and deltas."""

import numpy as np
import python_speech_features
import scipy.fft

from svnorm.arrays import Floats, Samples, spans
from svnorm.errors import InputError
from svnorm.frontend.settings import FeatureSettings
from svnorm.frontend.spectra import PowerSpectra

BLOCK_FRAMES = 480  # few enough to stay in the cache
DELTA_REACH = 2  # frames to either side
POWER_FLOOR = 1e-4  # well below the rounding noise of 16-bit audio


class Cepstra:
    def __init__(self, settings: FeatureSettings) -> None:
        self.settings = settings
        fft_size = 1 << (settings.window_samples - 1).bit_length()
        self.spectra = PowerSpectra(np.hamming(settings.window_samples), settings.shift_samples, fft_size)
        bank = python_speech_features.get_filterbanks(
            settings.num_mel_bins, fft_size, settings.sample_frequency, settings.low_freq, settings.top_frequency
        )
        if not bank.any(axis=1).all():
            raise InputError(f"{settings.num_mel_bins} mel filters are too narrow for the frame. Lower --num-mel-bins.")
        # A last filter of ones gives the energy.
        self.filters = (np.vstack([bank, np.ones(bank.shape[1])]) * fft_size).astype(np.float32)
        cosines = scipy.fft.dct(np.eye(settings.num_mel_bins), norm="ortho")[:, : settings.num_ceps + 1]
        self.transform = np.zeros((settings.num_mel_bins + 1, settings.num_ceps + 1), np.float32)
        self.transform[:-1, :-1] = python_speech_features.lifter(cosines, settings.cepstral_lifter)[:, 1:]
        self.transform[-1, -1] = 1

    def __call__(self, samples: Samples) -> Floats:
        """A row for each whole frame: c1, c2, ..., and last the log energy."""
        length, shift = self.settings.window_samples, self.settings.shift_samples
        cepstra = np.empty((1 + (len(samples) - length) // shift, self.transform.shape[1]), np.float32)
        for block in spans(len(cepstra), BLOCK_FRAMES):
            powers = self.spectra(self._emphasized(samples, block.start * shift, (block.stop - 1) * shift + length))
            energies = np.maximum(self.filters @ powers, POWER_FLOOR)
            np.matmul(np.log(energies, out=energies).T, self.transform, out=cepstra[block])
        return cepstra

    def _emphasized(self, samples: Samples, start: int, stop: int) -> Floats:
        """Silence is taken to come before the first sample."""
        floats = np.empty(1 + stop - start, np.float32)
        floats[0], floats[1:] = samples[start - 1] if start else 0, samples[start:stop]
        emphasized: Floats = floats[:-1] * np.float32(-self.settings.preemphasis_coefficient)
        emphasized += floats[1:]
        return emphasized


def deltas(frames: Floats) -> Floats:
    """The slope over five frames, with the first and last frame repeated."""
    padded = np.concatenate([frames[:1], frames[:1], frames, frames[-1:], frames[-1:]])
    slopes: Floats = padded[4:] - padded[:-4]
    slopes += slopes
    slopes += padded[3:-1]
    slopes -= padded[1:-3]
    slopes *= np.float32(0.1)
    return slopes
