"""Which cohort scores some trials need, so that no others have to be computed."""

import numpy as np

from svnorm.arrays import Ints, spans
from svnorm.cohorts.clustering import rank_clusters, top_count
from svnorm.norm.moments import CACHE_CELLS, NOBODY, Requests, Sets
from svnorm.norm.sets import cohort_models, top_cluster_sets
from svnorm.tables.groups import Clusters, Cohorts
from svnorm.tables.roster import Roster
from svnorm.tables.scores import Scores
from svnorm.tables.trials import Trials


def cohort_pairs(trials: Trials, cohorts: Cohorts) -> Trials:
    claimants = trials.models.with_speakers_from([cohorts.claimants])
    return _pairs(trials, cohorts.pool, *cohort_models(claimants, cohorts, cohorts.pool, cohorts.source))


def top_cluster_pairs(
    trials: Trials, clusters: Clusters, cluster_scores: Scores, percent: float, fewest: int | None = None
) -> Trials:
    """For TC-norm."""
    ranks = rank_clusters(clusters, cluster_scores, trials.tests)
    claimants = trials.models.informed_by(clusters.models, "model", clusters.source)
    sets, set_of = top_cluster_sets(claimants, clusters, ranks, top_count(len(clusters), percent), fewest)
    return _pairs(trials, clusters.models[clusters.in_pool], sets, set_of)


def search_pairs(clusters: Clusters, cluster_scores: Scores, top_clusters: int) -> Trials:
    """For identification: every model in the top clusters of each test (SMC paper, eq. 8)."""
    ranks = rank_clusters(clusters, cluster_scores, cluster_scores.tests)
    test_rows, model_rows = np.nonzero((ranks < top_clusters)[:, clusters.labels])
    return Trials(clusters.models, cluster_scores.tests, model_rows, test_rows)


def _pairs(trials: Trials, pool: Roster, sets: Sets, set_of: Ints) -> Trials:
    requests = Requests.among(trials.test_rows, set_of[trials.model_rows], sets.shape[0])
    parts = []
    for span in spans(len(requests.subjects), CACHE_CELLS // sets.shape[1]):
        members = sets.members(requests.subjects[span], requests.sets[span])
        keys = np.where(members == NOBODY, NOBODY, requests.subjects[span, None] * len(pool) + members)
        parts.append(_sorted_once(keys[keys != NOBODY]))
    tests, models = np.divmod(_sorted_once(np.concatenate(parts)), len(pool))
    return Trials(pool, trials.tests, models, tests).compact()


def _sorted_once(keys: Ints) -> Ints:
    """As `np.unique`, whose hashing is many times slower on millions of keys."""
    keys = np.sort(keys)
    return keys.compress(np.diff(keys, prepend=-1) != 0)
