"""The one loop of cohort selection that is cubic in the number of models.

|a - b| is 2 max(a, b) - a - b, so the loop only sums maxima, and it does that on 16-bit integers.
"""

from typing import NamedTuple

import numpy as np

from svnorm.arrays import Floats, Ints, spans
from svnorm.simd import WIDTH, add_pair_maxima, aligned_zeros, broadcast, fill, kernel, load, padded, store

GROUP = 128
BLOCK_PAIRS = 1 << 19


class Exceptions(NamedTuple):
    """The entries that are NaN or were clipped, row by row."""

    starts: Ints  # of each row's, and then the end
    columns: Ints
    excesses: Floats  # in steps beyond the clipped value, or NaN


class CityBlock:
    """Mean absolute differences from any rows of a matrix to its first rows, where neither entry is NaN."""

    def __init__(self, values: Floats, first_count: int) -> None:
        self._first_count, self._length = first_count, values.shape[1]
        centre, reach = _usual_range(values)
        limit = min(2**15, 2**31 // self._length) - 1  # A sum must fit 32 bits.
        self._step = reach / limit
        self._integers = np.zeros((len(values), self._length + self._length % 2), np.int16)
        places, excesses = [], []
        for rows in spans(len(values), 64):
            scaled = np.rint((values[rows] - centre) / self._step)
            clipped = scaled.clip(-limit, limit)
            self._integers[rows, : self._length] = np.where(np.isnan(scaled), 0, clipped)
            found = np.flatnonzero(scaled != clipped)
            places.append(rows.start * self._length + found)
            excesses.append(scaled.take(found).astype(np.float64) - clipped.take(found))
        own_rows, columns = np.divmod(np.concatenate(places), self._length)
        starts = np.searchsorted(own_rows, np.arange(len(values) + 1))
        self._exceptions = Exceptions(starts, columns, np.concatenate(excesses))
        self._totals = self._integers.sum(axis=1, dtype=np.int64)

    def of_group(self, group: int) -> Floats:
        """For one run of GROUP rows. It is NaN where two rows share no entry."""
        rows = range(len(self._integers))[group * GROUP : (group + 1) * GROUP]
        means = np.empty((len(rows), self._first_count), np.float32)
        for row, maxima, own_means in zip(rows, self._maxima(rows), means, strict=True):
            _fill_means(self._integers, self._length, self._totals, row, self._exceptions, maxima, own_means)
        return means * np.float32(self._step)

    def _maxima(self, rows: range) -> Ints:
        pairs, panel_count = self._integers.view(np.int32), padded(len(rows)) // WIDTH
        panels = aligned_zeros(panel_count, pairs.shape[1], WIDTH)
        sums = aligned_zeros(panel_count, self._first_count, WIDTH)
        for panel, span in zip(panels, spans(len(rows), WIDTH), strict=True):
            panel.view(np.int32)[:, : len(rows[span])] = pairs[rows[span]].T
        # Each block of the other rows is fetched from memory once, for all the panels.
        for block in spans(self._first_count, BLOCK_PAIRS // pairs.shape[1]):
            for panel, own_sums in zip(panels, sums, strict=True):
                _sum_maxima(panel, pairs[block], own_sums[block])
        return sums.view(np.int32).transpose(0, 2, 1).reshape(-1, self._first_count).copy()[: len(rows)]


def _usual_range(values: Floats) -> tuple[float, float]:
    """A centre and a reach, from the bulk of the values. A few wild ones must not make the steps coarse for all."""
    sample = values[:: 1 + len(values) // 256]
    sample = sample[~np.isnan(sample)]
    low, centre, high = np.percentile(sample, [10, 50, 90]) if len(sample) else (0, 0, 0)
    return float(centre), float(3 * (high - low)) or 1.0


@kernel
def _sum_maxima(panel: Floats, others: Ints, sums: Floats) -> None:
    count, length = others.shape
    # Four sums are taken at a time, so that none waits for its last addition.
    for first in range(0, count, 4):
        second, third, fourth = min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)
        a = b = c = d = fill(0)
        for k in range(length):
            column = load(panel, k * WIDTH)
            a = add_pair_maxima(column, broadcast(others, first * length + k), a)
            b = add_pair_maxima(column, broadcast(others, second * length + k), b)
            c = add_pair_maxima(column, broadcast(others, third * length + k), c)
            d = add_pair_maxima(column, broadcast(others, fourth * length + k), d)
        store(sums, first * WIDTH, a)
        store(sums, second * WIDTH, b)
        store(sums, third * WIDTH, c)
        store(sums, fourth * WIDTH, d)


@kernel
def _fill_means(
    integers: Ints, length: int, totals: Ints, row: int, exceptions: Exceptions, maxima: Ints, means: Floats
) -> None:
    """A NaN was summed as a zero, which is undone. Two excesses differ by what the clipped values do not."""
    starts, columns, excesses = exceptions
    own_columns = columns[starts[row] : starts[row + 1]]
    own_excesses = np.zeros(length)
    own_excesses[own_columns] = excesses[starts[row] : starts[row + 1]]
    for other in range(len(means)):
        summed, count = float(2 * np.int64(maxima[other]) - totals[row] - totals[other]), length
        for column in own_columns:
            if np.isnan(own_excesses[column]):
                summed, count = summed - abs(np.int64(integers[other, column])), count - 1
            else:
                summed += abs(own_excesses[column])
        for place in range(starts[other], starts[other + 1]):
            own, theirs = own_excesses[columns[place]], excesses[place]
            if np.isnan(own):
                continue
            if np.isnan(theirs):
                summed, count = summed - abs(np.int64(integers[row, columns[place]])) - abs(own), count - 1
            else:
                summed += abs(own - theirs) - abs(own)
        means[other] = summed / count if count else np.nan
