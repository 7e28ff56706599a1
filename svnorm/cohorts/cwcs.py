"""Client-wise cohort selection: prune the candidates by their rows of a balanced confusion matrix."""

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.cohorts.at import score_distances
from svnorm.cohorts.selection import Chooser, Selection, closest

MOST_CANDIDATES = 300  # The cost for each client is the square of this.


def prune(scores: Floats, size: int) -> Ints:
    """The `size` candidates that survive, counted from 0. The client is the first row and column."""
    from svnorm.cohorts.confusions import fit_proportions, l1_distances, soft_counts, submatrix

    survivors = np.arange(len(scores) - 1)
    while len(survivors) > size:
        classes = np.append(0, survivors + 1)
        confusions = fit_proportions(soft_counts(submatrix(scores, classes, classes)))
        distances = l1_distances(confusions, 0)[1:]
        # Those nearer than the mean stay, but a round drops at least one, and never leaves fewer than `size`.
        keep = np.clip((distances <= distances.mean()).sum(), size, len(survivors) - 1)
        survivors = np.sort(closest(survivors, distances, int(keep)))
    return survivors


def cwcs(selection: Selection) -> Chooser:
    from svnorm.cohorts.confusions import submatrix  # numba is slow to import

    pool, everyone = selection.pool_rows, np.arange(len(selection.models))
    of_pool = selection.speech.look_up(everyone, pool, own_needed=False, take=submatrix)
    others = everyone[len(pool) :]  # The pool comes first, and then the other claimants.
    on_pool = selection.speech.look_up(pool, others)
    at_distances = score_distances(selection) if len(pool) > MOST_CANDIDATES else None

    def choose(client: int, candidates: Ints, size: int) -> Ints:
        if at_distances is not None:  # A large pool is first cut to the nearest by AT-norm's distance.
            shortlist = closest(candidates, at_distances(client, candidates), max(MOST_CANDIDATES, size))
            candidates = np.sort(shortlist)
        scores = np.zeros((len(candidates) + 1, len(candidates) + 1), np.float32)
        if client < len(pool):
            scores[0, 1:] = of_pool(candidates, np.array([client]))[:, 0]
        else:
            scores[0, 1:] = on_pool(candidates, np.array([client - len(pool)]))[:, 0]
        scores[1:] = of_pool(np.append(client, candidates), candidates).T
        return candidates[prune(scores, size)]

    return choose
