"""Cohorts from speaker model clusters: near the claimant, and far from each other (SMC paper, section 3.1)."""

from collections.abc import Callable

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.cohorts.clustering import ranks_by_score
from svnorm.cohorts.selection import Chooser, Selection
from svnorm.errors import InputError

SMALLEST_DISTANCE = 1e-6


def algorithm_2(from_claimant: Floats, from_candidate: Callable[[int], Floats], size: int) -> Ints:
    """Places among the candidates: the nearest, then each time the most spread."""
    chosen = [int(from_claimant.argmin())]
    divisors = np.maximum(from_claimant, SMALLEST_DISTANCE)
    spread = np.zeros(len(from_claimant))
    while len(chosen) < size:
        spread += from_candidate(chosen[-1]) / divisors
        spread[chosen[-1]] = -np.inf
        chosen.append(int(spread.argmax()))
    return np.array(chosen)


def smc(selection: Selection) -> Chooser:
    clusters, speech = selection.clusters, selection.speech
    if clusters is None:
        raise InputError("smc needs --clusters, from cluster-models")
    labels = clusters.labels[clusters.models.locate(selection.models, "model", clusters.source)]
    representatives = selection.models.locate(
        clusters.models[clusters.nearest], "cluster representative", "the pool or targets"
    )
    # For each cluster, the order in which the others are merged into it. Its own comes first.
    similarity = speech.on(representatives, representatives, own_needed=False)
    np.fill_diagonal(similarity, np.inf)
    merge_step = ranks_by_score(similarity)
    everyone = np.arange(len(selection.models))
    of_pool, own_scores = speech.look_up(everyone, selection.pool_rows), speech.own(everyone).astype(np.float32)

    def distances(model: int, others: Ints) -> Floats:
        """d(a, b) = s(a, X_a) - s(b, X_a), which is not symmetric (eq. 7)."""
        return np.asarray(own_scores[model] - of_pool(np.array([model]), others)[0])

    def choose(claimant: int, candidates: Ints, size: int) -> Ints:
        steps = merge_step[labels[claimant], labels[candidates]]
        last_step = np.partition(steps, size - 1)[size - 1]  # Merging stops once there are `size` candidates.
        merged: Ints = candidates[steps <= last_step]
        return merged[algorithm_2(distances(claimant, merged), lambda place: distances(merged[place], merged), size)]

    return choose
