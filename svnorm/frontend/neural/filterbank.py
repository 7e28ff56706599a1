"""Kaldi's log mel filter bank with Kaldi's defaults, which the networks were trained on."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svnorm.arrays import Floats, Ints, Samples, spans

RATE, WINDOW, HOP, FFT_SIZE, BANDS = 16000, 400, 160, 512, 80
LOWEST_FREQUENCY, PREEMPHASIS = 20.0, 0.97
BLOCK_FRAMES = 256  # few enough to stay in the cache
BIN_HERTZ = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
WINDOWS = {"povey": np.hanning(WINDOW) ** 0.85, "hamming": np.hamming(WINDOW)}


def frame_centres(sample_count: int) -> Floats:
    """In seconds, of each whole frame."""
    return (np.arange(0, sample_count - WINDOW + 1, HOP) + WINDOW / 2) / RATE


def power_spectra(samples: Samples, frames: Ints, window: str = "povey") -> Floats:
    """Of shape (frames, bins), for the frames with these numbers."""
    rows = sliding_window_view(samples, WINDOW)[::HOP][frames].astype(np.float32, copy=False)
    rows -= rows.mean(axis=1, keepdims=True)
    rows[:, 1:] -= PREEMPHASIS * rows[:, :-1]
    rows[:, 0] *= 1 - PREEMPHASIS
    spectra = np.fft.rfft(rows * WINDOWS[window].astype(np.float32), FFT_SIZE)
    return np.asarray(spectra.real**2 + spectra.imag**2)


def mel_energies(samples: Samples, frames: Ints, window: str = "povey") -> Floats:
    """Of shape (frames, BANDS)."""
    blocks = spans(len(frames), BLOCK_FRAMES)
    return np.concatenate([power_spectra(samples, frames[block], window) @ _filters() for block in blocks])


def network_input(energies: Floats) -> Floats:
    logs = np.log(np.maximum(energies, np.finfo(np.float32).eps))
    return np.asarray(logs - logs.mean(axis=0))


def band_centres() -> Floats:
    """In Hz."""
    return 700 * np.expm1(_band_edges()[1:-1])


def _band_edges() -> Floats:
    return np.linspace(np.log1p(LOWEST_FREQUENCY / 700), np.log1p(RATE / 2 / 700), BANDS + 2)


@cache
def _filters() -> Floats:
    """Of shape (bins, BANDS): triangles on the mel scale."""
    edges, bins = _band_edges(), np.log1p(BIN_HERTZ / 700)
    distances = np.abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return np.asarray(np.maximum(1 - distances, 0), np.float32)
