"""Adaptive data normalization (Cumani and Sarni, 2023): each embedding less the mean of its nearest in the pool.

The cosine of two such differences is a sum of cosines that are known already, so it needs scores and no vectors.
"""

from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Bools, Floats, Ints, spans
from svnorm.errors import InputError
from svnorm.norm.inputs import NormInputs, needed, needed_in_full
from svnorm.norm.moments import NOBODY, Requests
from svnorm.norm.sets import whole_pool
from svnorm.tables.scores import BLOCK_CELLS, PairScores, required_grid


@dataclass(frozen=True)
class Shifted:
    """Embeddings, each less the mean of its neighbours."""

    shares: Floats  # (embeddings, pool): of each pool model in that mean
    on_pool: Floats  # (embeddings, pool): the products of the differences with the pool
    lengths: Floats


def adaptive_cosines(raw: PairScores, inputs: NormInputs) -> Floats:
    trials, top = raw.trials, needed(inputs.top, "--top")
    if top < 1:
        raise InputError(f"--top is {top}, and ad needs at least 1 neighbour")
    t_scores, z_scores = needed_in_full(inputs.t_scores, "--t-scores"), needed_in_full(inputs.z_scores, "--z-scores")
    zt_scores, pool = needed(inputs.zt_scores, "--zt-scores"), t_scores.models
    among_pool = (
        required_grid(zt_scores, pool, pool) if (zt_scores.tests.find(pool.ids) >= 0).all() else np.zeros((1, 1))
    )
    if not np.allclose(np.diag(among_pool), 1, atol=1e-3):
        raise InputError(
            "ad needs cosine scores, whose impostors are the pool's models: use score-trials --test-models"
        )
    sets, set_of = whole_pool(trials.models, pool)
    is_allowed = sets.rows != NOBODY
    models = _shifted(required_grid(z_scores, trials.models, pool).T, is_allowed[set_of], among_pool, top)

    tests_on_pool, values = required_grid(t_scores, pool, trials.tests), np.empty(len(trials))
    by_test = np.argsort(trials.test_rows, kind="stable")
    for span in spans(len(trials), max(BLOCK_CELLS // len(pool), 1)):
        chosen: Ints = by_test[span]
        claimed, tested = trials.model_rows[chosen], trials.test_rows[chosen]
        asked = Requests.among(tested, set_of[claimed], len(is_allowed))
        tests = _shifted(tests_on_pool[asked.subjects], is_allowed[asked.sets], among_pool, top)
        on_test = raw.values[chosen] - np.vecdot(models.shares[claimed], tests_on_pool[tested])
        on_its_neighbours = np.vecdot(models.on_pool[claimed], tests.shares[asked.of_trial])
        values[chosen] = (on_test - on_its_neighbours) / (models.lengths[claimed] * tests.lengths[asked.of_trial])
    return values


def _shifted(cosines: Floats, is_allowed: Bools, among_pool: Floats, top: int) -> Shifted:
    is_neighbour = _highest(np.where(is_allowed, cosines, -np.inf), top) & is_allowed
    shares = is_neighbour / np.maximum(is_neighbour.sum(axis=1, keepdims=True), 1)
    on_pool = cosines - shares @ among_pool
    squares = 1 - np.vecdot(shares, cosines) - np.vecdot(shares, on_pool)
    if squares.min() < 1e-6:
        raise InputError("ad needs a pool that differs from the embeddings: one equals the mean of its neighbours")
    return Shifted(shares, on_pool, np.sqrt(squares))


def _highest(values: Floats, count: int) -> Bools:
    """It marks that many in each row, and of equal ones the first."""
    count = min(count, values.shape[1])
    lowest_marked = np.partition(values, -count, axis=1)[:, -count, None]
    is_marked = values >= lowest_marked
    for row in np.flatnonzero(is_marked.sum(axis=1) > count):
        is_marked[row, np.argsort(-values[row], kind="stable")[count:]] = False
    return is_marked
