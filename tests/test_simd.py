import numba
import numpy as np
import pytest

from svnorm import simd
from svnorm.simd import TILE_ROWS, WIDTH, aligned_zeros, load, padded, store


@numba.njit
def lane_by_lane(a, b, out):
    x, y = load(a, 0), load(b, 0)
    store(out, 0, x + y)
    store(out, WIDTH, x - y)
    store(out, 2 * WIDTH, simd.multiply_add(x, y, x * simd.fill(3)))
    store(out, 3 * WIDTH, simd.maximum(x, y))
    store(out, 4 * WIDTH, simd.minimum(x, y))
    store(out, 5 * WIDTH, simd.if_below(x, y, simd.broadcast(b, 2)))
    bits = simd.at_least(x, y)
    return simd.total(x), simd.highest(x), bits, simd.lowest_bit(bits)


@simd.kernel
def powers_of_two(x, powers, exponents, mantissas):
    for i in range(0, len(x), WIDTH):
        power = simd.exp2(load(x, i))
        store(powers, i, power)
        store(exponents, i, simd.exponent(power))
        store(mantissas, i, simd.mantissa(power))


def test_operations_match_numpy():
    a, b = np.random.default_rng(0).integers(-9, 9, (2, WIDTH)).astype(np.float32)
    a[:3], b[:3], a[-1] = (0, 1, 2), (1, 2, 2), 20
    out = aligned_zeros(6, WIDTH)
    total, highest, bits, lowest = lane_by_lane(a, b, out)
    expected = [a + b, a - b, a * b + 3 * a, np.maximum(a, b), np.minimum(a, b), np.where(a < b, b[2], 0)]
    np.testing.assert_array_equal(out, expected)
    assert (total, highest, lowest) == (a.sum(), 20, 2)
    assert bits == sum(1 << int(lane) for lane in np.flatnonzero(a >= b))


def test_exp2_is_accurate_over_its_range_and_splits_exactly():
    x = np.linspace(-125, 127, 1024 * WIDTH, dtype=np.float32)
    powers, exponents, mantissas = aligned_zeros(3, len(x))
    powers_of_two(x, powers, exponents, mantissas)
    np.testing.assert_allclose(powers, np.exp2(x.astype(np.float64)), rtol=3e-7)
    np.testing.assert_array_equal(np.ldexp(mantissas, exponents.astype(int)), powers)
    assert 1 <= mantissas.min() <= mantissas.max() < 2


@pytest.mark.parametrize("depth", [1, 39])
def test_a_tile_is_a_matrix_product_and_writes_only_its_own_cells(depth):
    generator = np.random.default_rng(depth)
    rows = generator.normal(size=(TILE_ROWS + 2, depth + 1)).astype(np.float32)
    panels = generator.normal(size=(2, depth, WIDTH)).astype(np.float32)
    out, expected = np.zeros((2, TILE_ROWS + 2, 3 * WIDTH), np.float32)
    simd.multiply_tile(rows, 2, depth, panels, depth * WIDTH, out, 4 * WIDTH, 3 * WIDTH)
    expected[1:-1, WIDTH : 2 * WIDTH] = rows[2:, :-1] @ panels[1] + rows[2:, -1:]
    np.testing.assert_allclose(out, expected, atol=1e-5)


def test_padding_and_alignment():
    assert [padded(length) for length in (0, 1, WIDTH, WIDTH + 1)] == [0, WIDTH, WIDTH, 2 * WIDTH]
    arrays = [aligned_zeros(3, size) for size in range(1, 20)]
    assert all(array.ctypes.data % 64 == 0 and not array.any() for array in arrays)
