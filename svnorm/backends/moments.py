"""A cohort's moments straight from the models, by the quickest arithmetic that is precise enough."""

import platform
from dataclasses import replace
from typing import Any

from svnorm.backends.base import Models, score_all
from svnorm.backends.cosine import CosineModels, ProductScorer
from svnorm.norm.moments import Axis, StoredMoments
from svnorm.norm.stored import take_moments
from svnorm.parallel import Shard
from svnorm.tables.scores import DenseScores

# Integer products pay on x86, once a matrix is large enough to be worth importing numba for.
ROUNDING_PAYS = platform.machine() in ("x86_64", "AMD64")
FEWEST_ROUNDED_MODELS, FEWEST_ROUNDED_CELLS = 256, 200_000_000
LEAST_ROUNDED_DEVIATION = 0.01  # Dividing by a smaller one would magnify the rounding too much.


def score_moments(
    models: Models, tests: Any, per: Axis, top: int | None, top_c: int, shard: Shard, threads: int
) -> StoredMoments:
    scores = score_all(models, tests, top_c, threads=1)  # The threads go to the blocks of moments.
    test_count, model_count = scores.values.shape
    is_large = model_count >= FEWEST_ROUNDED_MODELS and test_count * model_count >= FEWEST_ROUNDED_CELLS
    if isinstance(models, CosineModels) and per == "test" and is_large and ROUNDING_PAYS:
        stored = replace(take_moments(_rounded(scores, top), per, top, shard, threads), candidates=scores.models)
        if (stored.moments.deviation >= LEAST_ROUNDED_DEVIATION).all():
            return stored
    return take_moments(scores, per, top, shard, threads)


def _rounded(scores: DenseScores, top: int | None) -> DenseScores:
    """With `top`, its columns may be a shortlist, which stand for no models in particular."""
    from svnorm.backends.rounded_cosines import RoundedCosines  # numba is slow to import
    from svnorm.backends.shortlists import Shortlists

    assert isinstance(scores.values, ProductScorer)
    cosines = RoundedCosines(scores.values.models, scores.values.tests)
    if top is None or not 0 < 2 * top < len(scores.models):
        return replace(scores, values=cosines)
    return replace(scores, models=scores.models[: 2 * top], values=Shortlists(cosines, top))
