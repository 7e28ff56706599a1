"""KL-T-norm's cohort: the nearest models by an approximation of KL divergence."""

from functools import lru_cache

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.cohorts.selection import Chooser, Selection, closest
from svnorm.errors import InputError

GROUP = 256  # This many claimants share one matrix product.


def kl(selection: Selection) -> Chooser:
    if selection.supervectors is None:
        raise InputError("kl needs the models themselves, not only scores: give archives as --targets and --pool")
    vectors = selection.supervectors(selection.models)
    pool = vectors[: len(selection.pool)]
    squares = np.einsum("ij,ij->i", pool, pool)

    @lru_cache(maxsize=4)
    def distances_of_group(group: int) -> Floats:
        """Squared distances, less the claimant's own squared length, which changes no order."""
        return np.asarray(squares - 2 * (vectors[group * GROUP : (group + 1) * GROUP] @ pool.T))

    def choose(claimant: int, candidates: Ints, size: int) -> Ints:
        group, place = divmod(claimant, GROUP)
        return closest(candidates, distances_of_group(group)[place, candidates], size)

    return choose
