"""Choose cohorts by a named method."""

from svnorm.cohorts.selection import Selection
from svnorm.errors import InputError
from svnorm.methods.method import Method
from svnorm.parallel import WHOLE, Shard
from svnorm.tables.groups import Cohorts


def choose_cohorts(
    method: Method, selection: Selection, size: int, at_most: bool = False, shard: Shard = WHOLE, threads: int = 1
) -> Cohorts:
    """With `at_most`, the size shrinks to what the pool can give every claimant."""
    assert method.cohort is not None
    if len(selection.claimants) == 0:
        raise InputError("there are no targets. Give --targets, or --z-scores, whose models are then the targets.")
    if method.keeps_best_half:
        size, at_most = 2 * size, True
    if at_most:
        size = min(size, selection.largest_size)
    selection.check_size(size)
    return selection.select(method.cohort.name, method.cohort.prepare(selection), size, shard, threads)
