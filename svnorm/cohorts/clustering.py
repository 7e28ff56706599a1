"""Speaker model clusters (SMC paper, Algorithm 1), and their ranking for a test (eq. 8)."""

import logging
import math
from collections.abc import Callable

import numpy as np

from svnorm.arrays import Floats, Ints, spans
from svnorm.cohorts.selection import Selection
from svnorm.cohorts.speech import SpeechScores
from svnorm.errors import InputError
from svnorm.tables.groups import Clusters
from svnorm.tables.roster import Roster
from svnorm.tables.scores import BLOCK_CELLS, Scores, required_grid

MOST_PASSES = 200
REPRESENTATIVES = ("mean", "nearest")

log = logging.getLogger(__name__)


def algorithm_1(points: Floats, scores_of: Callable[[Ints], Floats], count: int, seed: int) -> tuple[Ints, Ints, str]:
    """Each model's cluster, each cluster's representative, and why the passes stopped.

    `scores_of(models)` scores them on every model's speech. The nearest by eq. 7 is the one that scores highest.
    """
    if count > len(points):
        raise InputError(f"{count} clusters need at least as many models, and there are {len(points)}")
    nearest = np.sort(np.random.default_rng(seed).choice(len(points), count, replace=False))
    first_pass_of: dict[bytes, int] = {}
    for number in range(1, MOST_PASSES + 1):
        labels = scores_of(nearest).argmax(axis=1)
        labels[nearest] = np.arange(count)  # This keeps every cluster from being empty.
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        nearest = np.array([_nearest_to_centroid(points, own) for own in members])
        earlier = first_pass_of.setdefault(labels.tobytes(), number)
        if earlier < number:
            how = "no model moved" if earlier == number - 1 else f"the assignment of pass {earlier} came back"
            return labels, nearest, f"{how} in pass {number}"
    return labels, nearest, f"the limit of {MOST_PASSES} passes was reached"


def _nearest_to_centroid(points: Floats, members: Ints) -> int:
    own = points[members].astype(np.float64)
    distances = ((own - own.mean(axis=0)) ** 2).sum(axis=1)
    # Both members of a pair are equally far from its centroid, and rounding must not choose between them.
    return int(members[np.argmax(distances <= distances.min() * (1 + 1e-6))])


def cluster_selection(
    selection: Selection, points_of: Callable[[Roster], Floats], joint: bool, count: int, representative: str, seed: int
) -> Clusters:
    """Cluster the pool, and with `joint` the claimants too. Any other model joins its nearest representative."""
    if representative not in REPRESENTATIVES:
        raise InputError(f"unknown representative {representative!r}. Choose from {', '.join(REPRESENTATIVES)}.")
    models = selection.models.sorted()
    speech, points = SpeechScores(models, selection.tables), points_of(models)
    in_pool = selection.pool.find(models.ids) >= 0
    clustered = in_pool | joint
    members, others = np.flatnonzero(clustered), np.flatnonzero(~clustered)
    labels = np.empty(len(clustered), np.int32)

    def scores_of(chosen: Ints) -> Floats:
        return speech.on(members, members[chosen], own_needed=False)

    labels[members], nearest, reason = algorithm_1(points[members], scores_of, count, seed)
    if len(others):
        labels[others] = speech.on(others, members[nearest]).argmax(axis=1)
    sizes = " ".join(map(str, sorted(np.bincount(labels[members]), reverse=True)))
    log.info("%d models in %d clusters of sizes %s; stopped because %s", len(members), count, sizes, reason)
    return Clusters(models, labels, in_pool, clustered, members[nearest], representative, selection.space)


def top_count(clusters: int, percent: float) -> int:
    return max(1, math.ceil(clusters * percent / 100 - 1e-9))


def rank_clusters(clusters: Clusters, scores: Scores, tests: Roster) -> Ints:
    """Each cluster's rank on each test, from 0 for the best: (tests, clusters).

    `scores` are those of the representatives or, failing that, of the models that they are made from.
    """
    representatives = clusters.representatives()
    if (scores.models.find(representatives.ids) >= 0).any():
        return ranks_by_score(required_grid(scores, representatives, tests))
    groups = clusters.representative_rows()
    members = clusters.models[np.concatenate(groups)]
    sizes = np.array([len(group) for group in groups])
    means = np.empty((len(tests), len(clusters)))
    for block in spans(len(tests), BLOCK_CELLS // len(members)):
        cells = required_grid(scores, members, tests[block])
        means[block] = np.add.reduceat(cells, np.cumsum(sizes) - sizes, axis=1, dtype=np.float64) / sizes
    return ranks_by_score(means)


def ranks_by_score(values: Floats) -> Ints:
    """Within each row, from 0 for the highest."""
    return np.argsort(np.argsort(-values, axis=1, kind="stable"), axis=1).astype(np.int32)
