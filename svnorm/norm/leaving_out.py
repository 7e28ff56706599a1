"""Sums over a row of scores less a few of them, by subtraction. In a closed set every trial leaves out another few."""

import numpy as np

from svnorm.arrays import Bools, Floats, Ints


def central_moments_without(table: Floats, is_member: Bools, rows: Ints, omitted: Floats, is_omitted: Bools) -> Floats:
    """The mean, variance, skewness and kurtosis of the members in some `rows`, without their `omitted` scores.

    They are NaN where a score is absent, or where so little spread is left that the subtraction would lose it.
    """
    centres = table.mean(axis=1, dtype=np.float64, where=is_member)
    whole = _power_sums(np.where(is_member, table - centres[:, None], 0))[:, rows]
    count = is_member.sum(axis=1)[rows] - is_omitted.sum(axis=1)
    with np.errstate(all="ignore"):
        first, second, third, fourth = (
            whole - _power_sums(np.where(is_omitted, omitted - centres[rows, None], 0))
        ) / count
        square = first * first
        variance = second - square
        variance[variance * count <= 1e-4 * whole[1]] = np.nan
        skewness = (third - first * (3 * second - 2 * square)) / (variance * np.sqrt(variance))
        kurtosis = (fourth - 4 * first * third + square * (6 * second - 3 * square)) / variance**2
    return np.stack([centres[rows] + first, variance, skewness, kurtosis])


def _power_sums(cells: Floats) -> Floats:
    squares = cells * cells
    return np.stack([power.sum(axis=1) for power in (cells, squares, squares * cells, squares * squares)])
