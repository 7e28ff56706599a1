"""Cosines from 16-bit integers, at twice the speed of floats. Each is off by about 1e-5, which moments average out."""

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.simd import TILE_ROWS, WIDTH, aligned_zeros, fill, from_integers, kernel, load, multiply_tile, store

BLOCK_ROWS = 8 * TILE_ROWS  # This many tests stay in the cache while all the models pass.
LARGEST_VALUE, LONGEST_VECTOR = 32_767, 46_000  # A value must fit 16 bits, and a product of two vectors 32.


class RoundedCosines:
    """The (tests, models) matrix of two sets of unit vectors, with at least WIDTH models."""

    def __init__(self, models: Floats, tests: Floats) -> None:
        self.tests, self.shape = tests, (len(tests), len(models))
        # The last panel overlaps the one before it, so that no result falls outside its row.
        self.first_models = np.minimum(np.arange(0, len(models), WIDTH), len(models) - WIDTH)
        self.model_scale = _finest_scales(models).min()
        pairs = _in_pairs(models * self.model_scale)[:, :-1]
        self.panels = aligned_zeros(len(self.first_models), pairs.shape[1], WIDTH)
        for panel, first in zip(self.panels, self.first_models, strict=True):
            panel.view(np.int32)[:] = pairs[first : first + WIDTH].T

    def __getitem__(self, key: tuple[slice, slice]) -> Floats:
        rows, columns = key
        tests = self.tests[rows]
        scales = _finest_scales(tests)
        pairs = _in_pairs(tests * scales[:, None])
        units = np.resize(1 / (scales * self.model_scale), len(pairs))
        cosines = np.empty((len(pairs), self.shape[1]), np.float32)
        _multiply(pairs, units, self.panels, self.first_models, aligned_zeros(TILE_ROWS, WIDTH), cosines)
        return cosines[: len(tests), columns]


def _finest_scales(vectors: Floats) -> Floats:
    return np.asarray(np.minimum(LARGEST_VALUE / np.abs(vectors).max(axis=1), LONGEST_VECTOR), np.float32)


def _in_pairs(vectors: Floats) -> Ints:
    """Whole tiles of rows, each row ending in the zero that `multiply_tile` adds."""
    count, dimension = vectors.shape
    pairs = np.zeros((count + -count % TILE_ROWS, (dimension + 1) // 2 + 1), np.int32)
    pairs.view(np.int16)[:count, :dimension] = np.rint(vectors)
    return pairs


@kernel
def _multiply(pairs: Ints, units: Floats, panels: Floats, first_models: Ints, tile: Floats, cosines: Floats) -> None:
    depth, stride = panels.shape[1], cosines.shape[1]
    for first in range(0, len(pairs), BLOCK_ROWS):
        for panel, column in enumerate(first_models):
            for row in range(first, min(first + BLOCK_ROWS, len(pairs)), TILE_ROWS):
                multiply_tile(pairs, row, depth, panels, panel * depth * WIDTH, tile, 0, WIDTH)
                for r in range(TILE_ROWS):
                    products = from_integers(load(tile, r * WIDTH))
                    store(cosines, (row + r) * stride + column, products * fill(units[row + r]))
