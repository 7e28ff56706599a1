"""What tells speech from other sounds, measured every 32 ms in the telephone band.

A voice is periodic, has many harmonics, and never holds its pitch or its spectrum for long. Every cue is taken
above the noise floor of the surrounding second or two. So none depends on the gain, on steady noise or hum, or
on what happens elsewhere in the recording.
"""

import numpy as np

from svnorm.arrays import Floats, Ints, Samples
from svnorm.frontend.spectra import PowerSpectra
from svnorm.simd import WIDTH, fill, kernel, load, multiply_add, total

RATE, WINDOW, HOP = 8000, 384, 256  # Hz, samples, samples
BINS = slice(4, 164)  # 83 to 3,400 Hz
PITCH_PERIODS = np.arange(14, 122)  # in samples: from 570 Hz down to 66 Hz
BAND_EDGES = (80, 280, 480, 720, 1000, 1350, 1750, 2200, 2750, 3400)  # Hz
FRAMES_PER_BLOCK = 4  # the floor is the lowest mean of such a block...
FLOOR_REACH = 8  # ...within this many blocks to either side
FLOOR_MARGIN = 4  # the lowest of several means lies about this far below the noise's own level
DEEPEST_FLOOR = 1e-5  # as a share of the loudest nearby power, so that digital silence is like faint noise
TINY = np.float32(1e-6)

_HERTZ = np.fft.rfftfreq(WINDOW, 1 / RATE)[BINS]
_SPECTRA = PowerSpectra(np.hanning(WINDOW), HOP, WINDOW)
_BANDS = (np.digitize(_HERTZ, BAND_EDGES)[:, None] == np.arange(1, len(BAND_EDGES))).astype(np.float32)
_TILT = np.linspace(1, -1, _BANDS.shape[1], dtype=np.float32) / 8
_BAND_SHARES = np.full(len(_TILT), 1 / len(_TILT), np.float32)  # a product is faster than so short a mean
_BLOCK_SHARES = np.full(FRAMES_PER_BLOCK, 1 / FRAMES_PER_BLOCK, np.float32)
_COMBS = np.cos(2 * np.pi * np.outer(_HERTZ[2:-2], PITCH_PERIODS) / RATE).astype(np.float32)
_LOG_PERIODS = np.log(PITCH_PERIODS / 50).astype(np.float32)
_HIGH_BIN = int(np.searchsorted(_HERTZ, 1000))


def measure_cues(samples: Samples) -> Floats:
    """Of shape (frames, cues), each cue roughly within -2 to 2. Frame `i` is centred on the `i`-th hop."""
    margin, to_whole_blocks = (WINDOW - HOP) // 2, -len(samples) % (HOP * FRAMES_PER_BLOCK)
    padded = np.pad(samples, (margin, to_whole_blocks + margin), "reflect")
    powers = np.ascontiguousarray(_SPECTRA(padded)[BINS].T)
    floor = _noise_floor(powers)
    band_floors = (floor @ _BANDS).T.repeat(FRAMES_PER_BLOCK, axis=1)
    totals, energies, detail = _rise_above(floor, powers)
    cues = [*_level_cues(_BANDS.T @ powers.T, band_floors), *_harmonic_cues(totals, energies, detail)]
    return np.array(cues).T[: -(-len(samples) // HOP)]


def _noise_floor(powers: Floats) -> Floats:
    """Of shape (blocks, bins)."""
    means = _BLOCK_SHARES @ powers.reshape(-1, FRAMES_PER_BLOCK, len(_HERTZ))
    quietest = _nearby(np.minimum, means, FLOOR_REACH)
    loudest = _nearby(np.maximum, means.max(axis=1), FLOOR_REACH)
    return np.asarray(FLOOR_MARGIN * quietest + (DEEPEST_FLOOR * loudest + TINY**2)[:, None])


@kernel
def _rise_above(floor: Floats, powers: Floats) -> tuple[Floats, Floats, Floats]:
    """Lifts `powers` to the floor. Of each frame's excess over it: the sum, the sum of squares, and the detail."""
    count, bins = powers.shape
    totals, energies = np.empty(count, np.float32), np.empty(count, np.float32)
    excess, detail = np.empty(bins, np.float32), np.zeros((count, bins + WIDTH), np.float32)
    for t in range(count):
        lowest, summed, squared = floor[t // FRAMES_PER_BLOCK], np.float32(0), np.float32(0)
        for k in range(bins):
            powers[t, k] = max(powers[t, k], lowest[k])
            # The fourth root of the power lets weak harmonics count beside strong ones.
            excess[k] = np.sqrt(np.sqrt(powers[t, k])) - np.sqrt(np.sqrt(lowest[k]))
            summed, squared = summed + excess[k], squared + excess[k] * excess[k]
        totals[t], energies[t] = summed, squared + TINY * TINY
        # Taking out the mean of the neighbouring bins leaves the harmonics, without the formants.
        for k in range(bins - 4):
            detail[t, k] = excess[k + 2] - (excess[k] + excess[k + 4]) * np.float32(0.5)
    return totals, energies, detail


def _level_cues(band_powers: Floats, band_floors: Floats) -> list[Floats]:
    """How far each band stands above its floor, and how the level and the spectrum's outline move."""
    rises = np.log(band_powers / band_floors) / 4
    logs = np.log(band_powers)
    level = np.log(band_powers.sum(axis=0))
    outline = logs - _BAND_SHARES @ logs
    return [
        *rises,
        _TILT @ outline,
        (level - _nearby(np.maximum, level, 16)) / 4,
        np.tanh((level - _earlier(level, 1)) / 2),
        *(np.log1p(_BAND_SHARES @ np.abs(outline - _earlier(outline, lag))) for lag in (1, 4)),
    ]


def _harmonic_cues(totals: Floats, energies: Floats, detail: Floats) -> list[Floats]:
    """How rich and how periodic the sound is, at what pitch, and how long its harmonics stay where they are."""
    richness = np.log1p(totals**2 / energies) / 2 - 1
    whole, high = _likeness(detail, 0, np.array([0, 1, 2, 4, 8])), _likeness(detail, _HIGH_BIN, np.array([0, 1, 3]))
    # The logarithm spreads out the values near 1, where a held vowel and a note differ.
    unlikeness = np.log(np.float32(1.01) - np.concatenate([whole[1:], high[1:]])) / 2

    comb_fits = detail[:, : len(_COMBS)] @ _COMBS
    best = comb_fits.argmax(axis=1)
    detail_energies, period = whole[0], _LOG_PERIODS[best]
    periodicity = comb_fits[np.arange(len(best)), best] / (3 * np.sqrt(detail_energies + TINY**2))
    glide = np.minimum(8 * np.abs(period - _earlier(period, 1)), 2)
    return [richness, detail_energies / energies, periodicity, period, glide, *unlikeness]


@kernel
def _likeness(rows: Floats, first_bin: int, lags: Ints) -> Floats:
    """At lag 0 each row's energy, and then its cosine with an earlier row. Rows must end in a vector of zeros."""
    likeness, width = np.empty((len(lags), len(rows)), np.float32), rows.shape[1]
    for i, lag in enumerate(lags):
        for t in range(len(rows)):
            earlier, sums = max(t - lag, 0), fill(0)
            for k in range(first_bin, width - WIDTH, WIDTH):
                sums = multiply_add(load(rows, t * width + k), load(rows, earlier * width + k), sums)
            likeness[i, t] = total(sums)
            if lag:
                likeness[i, t] /= np.sqrt(likeness[0, t] + TINY * TINY) * np.sqrt(likeness[0, earlier] + TINY * TINY)
    return likeness


def _earlier(values: Floats, lag: int) -> Floats:
    """Each frame's predecessor at this distance, or the first frame. Time runs along the last axis."""
    return values.take(np.arange(-lag, values.shape[-1] - lag), axis=-1, mode="clip")


def _nearby(extreme: np.ufunc, values: Floats, reach: int) -> Floats:
    """The minimum or maximum of the rows within `reach`, a power of two, to either side."""
    result, step = values.take(np.arange(-reach, len(values) + reach), axis=0, mode="clip"), 1
    while step <= reach:
        result = extreme(result[:-step], result[step:])
        step *= 2
    return np.asarray(extreme(result[:-1], result[1:]))
