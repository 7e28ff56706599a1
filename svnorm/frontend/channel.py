"""Channel compensation over time: RASTA and feature warping."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from svnorm.arrays import Floats
from svnorm.simd import WIDTH, aligned_zeros, fill, if_below, kernel, load, padded, store

RASTA_POLE = 0.98


def rasta(frames: Floats) -> Floats:
    """Filter with 0.1 (2 + z^-1 - z^-3 - 2 z^-4) / (1 - 0.98 z^-1), as if the mean had come before."""
    history = np.zeros((len(frames) + 4, frames.shape[1]), np.float32)
    np.subtract(frames, frames.mean(axis=0), out=history[4:])
    filtered = (2 * (history[4:] - history[:-4]) + history[3:-1] - history[1:-3]) * np.float32(0.1)
    _integrate(filtered)
    return np.asarray(filtered)


@kernel
def _integrate(frames: Floats) -> None:
    for t in range(1, len(frames)):
        for k in range(frames.shape[1]):
            frames[t, k] += np.float32(RASTA_POLE) * frames[t - 1, k]


def warp(frames: Floats, window: int) -> Floats:
    """Each value's rank in a sliding window, as a normal quantile. Near an end the window stops sliding."""
    count, dimension = frames.shape
    window = min(window, count)
    values, ranks = aligned_zeros(2, count, padded(dimension))
    values[:, :dimension] = frames
    _double_ranks(values, window, ranks)
    return np.asarray(_quantiles(window).take(ranks[:, :dimension].astype(np.intp)))


@lru_cache(maxsize=1024)
def _quantiles(window: int) -> Floats:
    return np.asarray(ndtri(np.arange(2 * window) / (2 * window)), np.float32)


@kernel
def _double_ranks(values: Floats, window: int, ranks: Floats) -> None:
    """Twice the number of smaller values in the window, plus the number of equal ones."""
    count, width = values.shape
    for t in range(count):
        first = min(max(t - window // 2, 0), count - window)
        for k in range(0, width, WIDTH):
            own, smaller, larger = load(values, t * width + k), fill(0), fill(0)
            for other in range(first, first + window):
                neighbour = load(values, other * width + k)
                smaller = smaller + if_below(neighbour, own, fill(1))
                larger = larger + if_below(own, neighbour, fill(1))
            store(ranks, t * width + k, fill(window) + smaller - larger)
