"""A random cohort: the control for the other methods."""

import numpy as np

from svnorm.arrays import Ints
from svnorm.cohorts.selection import Chooser, Selection
from svnorm.tables.roster import digest


def random(selection: Selection) -> Chooser:
    def choose(claimant: int, candidates: Ints, size: int) -> Ints:
        # Seeded by the claimant's id, so that neither shards nor the other claimants change it.
        generator = np.random.default_rng([selection.seed, digest(selection.models.ids[claimant])])
        return generator.permutation(candidates)[:size]

    return choose
