"""The arithmetic of client-wise cohort selection, on square matrices of float32."""

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.simd import BITS_PER_NAT, WIDTH, exp2, fill, kernel, load, maximum, prefetch, store

IPF_TOLERANCE = 1e-4
IPF_MOST_PASSES = 1000


@kernel
def soft_counts(scores: Floats) -> Floats:
    """From scores of shape (models, speakers). A model's score on its own speech counts as its column's best."""
    size = len(scores)
    memory = np.zeros(size * size + WIDTH, np.float32)  # The exponentials are taken in whole vectors.
    cells = memory[: size * size].reshape(size, size)
    means, squares, best = np.zeros(size, np.float32), np.zeros(size, np.float32), np.zeros(size, np.float32)
    # Each column is standardized without its diagonal cell, which is kept at zero meanwhile.
    for row in range(size):
        for column in range(size):
            cells[row, column] = scores[row, column]
        cells[row, row] = 0
        for column in range(size):
            means[column] += cells[row, column]
    for column in range(size):
        means[column] /= size - 1
    for row in range(size):
        cells[row, row] = means[row]
        for column in range(size):
            cells[row, column] -= means[column]
            squares[column] += cells[row, column] * cells[row, column]
            best[column] = max(best[column], cells[row, column])
    for column in range(size):
        squares[column] = BITS_PER_NAT / max(np.sqrt(squares[column] / (size - 1)), 1e-12)
    for row in range(size):
        cells[row, row] = best[row]
        for column in range(size):
            cells[row, column] *= squares[column]
    for i in range(0, size * size, WIDTH):
        store(memory, i, exp2(maximum(load(memory, i), fill(-100))))
    return cells


@kernel
def fit_proportions(counts: Floats) -> Floats:
    """Iterative proportional fitting: scale columns and rows in turn until each sums to one. It overwrites `counts`."""
    size = len(counts)
    row_scales, column_scales, column_sums = (
        np.ones(size, np.float32),
        np.ones(size, np.float32),
        np.zeros(size, np.float32),
    )
    for row in range(size):
        for column in range(size):
            column_sums[column] += counts[row, column]
    for _ in range(IPF_MOST_PASSES):
        worst = 0.0
        for column in range(size):
            column_scales[column], column_sums[column] = 1 / column_sums[column], 0
        for row in range(size):
            row_sum = np.float32(0)
            for column in range(size):
                row_sum += counts[row, column] * column_scales[column]
            worst = max(worst, abs(row_scales[row] * row_sum - 1))
            scale = row_scales[row] = np.float32(1) / row_sum
            for column in range(size):
                column_sums[column] += scale * counts[row, column]
        if worst < IPF_TOLERANCE:
            break
    for row in range(size):
        scale = row_scales[row]
        for column in range(size):
            counts[row, column] *= scale * column_scales[column]
    return counts


@kernel
def l1_distances(matrix: Floats, row: int) -> Floats:
    distances = np.empty(len(matrix))
    for other in range(len(matrix)):
        distance = np.float32(0)
        for column in range(matrix.shape[1]):
            distance += abs(matrix[other, column] - matrix[row, column])
        distances[other] = distance
    return distances


@kernel
def submatrix(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    """`matrix[np.ix_(rows, columns)]`, several times faster."""
    part = np.empty((len(rows), len(columns)), np.float32)
    for down in range(len(rows)):
        row, later = matrix[rows[down]], matrix[rows[min(down + 2, len(rows) - 1)]]
        for across in range(len(columns)):
            prefetch(later, columns[across])
            part[down, across] = row[np.uint64(columns[across])]
    return part
