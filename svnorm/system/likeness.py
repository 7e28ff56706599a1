"""How alike two models are, without any speech: the cosine of their supervectors, for any back end."""

from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Bools, Floats
from svnorm.backends.base import Models


@dataclass(frozen=True)
class OwnVoice:
    """When a pool model is plainly a claimant's own voice."""

    certain: float = 0.8  # No two people's models are this alike.
    lowest: float = 0.3  # A stranger may pass this cosine...
    spreads: float = 8  # ...or lie this many spreads above the pool's median, but not both.


USUAL_OWN_VOICE = OwnVoice()
STANDING_OUT = 2  # spreads


def unit_supervectors(models: Models) -> Floats:
    vectors = models.supervectors()
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None])


def median_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Along the last axis. For normal values the spread is the standard deviation, but outliers do not move it."""
    median = np.median(values, axis=-1, keepdims=True)
    return median, 1.4826 * np.median(np.abs(values - median), axis=-1, keepdims=True)


def own_voices(claimants: Floats, pool: Floats, rule: OwnVoice) -> Bools:
    """Of shape (claimants, pool), from unit supervectors: which pool models are plainly a claimant's own voice."""
    cosines = claimants @ pool.T
    if len(pool) == 0:
        return cosines.astype(bool)
    median, spread = median_and_spread(cosines)
    # Some networks make all voices alike, and then no cosine is certain by itself.
    stands_out = cosines > median + STANDING_OUT * spread
    # A small pool can show too little spread by chance. Real voices spread twice as much as random directions do.
    spread = np.maximum(spread, 2 / np.sqrt(pool.shape[1]))
    return np.asarray(stands_out & (cosines > np.clip(median + rule.spreads * spread, rule.lowest, rule.certain)))
