from pathlib import Path

import numpy as np
import pytest

from svnorm.backends import moments
from svnorm.backends.rounded_cosines import RoundedCosines
from svnorm.backends.shortlists import Shortlists
from svnorm.io.moments import read_moments
from tests.support import svnorm


def units(count, dimension, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, dimension)).astype(np.float32)
    vectors[0] = np.eye(dimension)[-1]  # This one has the largest value that 16 bits must hold.
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize(("models", "tests", "dimension"), [(32, 1, 1), (33, 7, 3), (100, 103, 192), (64, 48, 4097)])
def test_they_are_near_the_exact_cosines(models, tests, dimension):
    pool, vectors = units(models, dimension, 0), units(tests, dimension, 1)
    vectors[-1] = -pool[-1]
    rounded, exact = RoundedCosines(pool, vectors), vectors.astype(float) @ pool.T
    np.testing.assert_allclose(rounded[:, :], exact, atol=6e-5)
    np.testing.assert_allclose(rounded[1:, 2:9], exact[1:, 2:9], atol=6e-5)


def test_the_longest_integer_vectors_do_not_overflow():
    even = np.full((32, 40_000), 1 / 200, np.float32)
    np.testing.assert_allclose(RoundedCosines(even, np.array([even[0], -even[0]]))[:, :1], [[1], [-1]], atol=1e-5)


@pytest.mark.parametrize("decimals", [0, 1, 7], ids=["nearly all tied", "tied", "distinct"])
@pytest.mark.parametrize("top", [2, 20, 49])
def test_a_shortlist_holds_its_rows_highest(decimals, top):
    rng = np.random.default_rng(0)
    cosines = (rng.uniform(-0.9, 0.9, (250, 1)) + 0.1 * rng.uniform(-1, 1, (250, 99))).round(decimals).astype("f4")
    kept = Shortlists(cosines, top)[7:240, :]
    np.testing.assert_array_equal(np.sort(kept)[:, -top:], np.sort(cosines[7:240])[:, -top:])


def stored_moments(monkeypatch, offset, top="--top 300"):
    """Those from floats, and then with rounding allowed: of all the tests, and of the second half."""
    for name, vectors in (("pool", units(3000, 64, 0)), ("test", units(50, 64, 1))):
        np.savez(f"{name}.npz", ids=[f"{name}{row}" for row in range(len(vectors))], vectors=vectors + offset)
        svnorm(f"import-embeddings {name}.npz {name}.h5")
    for name, option in (("exact.h5", ""), ("rounded.h5", "--num-threads 2"), ("half.h5", "--shard 2/2")):
        svnorm("score-trials --moments test", top, option, "pool.h5 test.h5", name)
        stored = read_moments(Path(name))
        assert len(stored.candidates) == 3000
        yield stored.moments
        monkeypatch.setattr(moments, "ROUNDING_PAYS", True)
        monkeypatch.setattr(moments, "FEWEST_ROUNDED_CELLS", 3000 * 50)


@pytest.mark.parametrize("top", ["--top 300", "--top 2000", ""])
def test_large_moments_are_nearly_those_of_floats_and_shards_agree(here, monkeypatch, top):
    exact, rounded, half = stored_moments(monkeypatch, 0, top)
    np.testing.assert_array_equal(rounded.count, exact.count)
    assert 0 < np.abs(rounded.mean - exact.mean).max() < 1e-5
    assert np.abs(rounded.deviation - exact.deviation).max() < 1e-5
    np.testing.assert_array_equal(half.mean, rounded.mean[25:])


def test_embeddings_that_are_all_much_alike_stay_in_floats(here, monkeypatch):
    exact, found, _ = stored_moments(monkeypatch, 1)
    np.testing.assert_allclose(found.mean, exact.mean, atol=3e-7, rtol=0)
