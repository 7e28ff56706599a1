"""Identification by speaker model clusters (SMC paper, eq. 8), in one step."""

from typing import Any

from svnorm.backends.base import Models, representatives_of, score_all, score_listed
from svnorm.cohorts.clustering import top_count
from svnorm.norm.needs import search_pairs
from svnorm.tables.groups import Clusters
from svnorm.tables.scores import Scores

# Ranking the clusters, and picking out each one's tests, cost about as much as scoring this many models for each.
COST_OF_A_CLUSTER = 30


def search_clusters(models: Models, tests: Any, clusters: Clusters, percent: float, top_c: int, threads: int) -> Scores:
    """The models of each test's best clusters, or all of the models where that is less work."""
    models.roster.locate(clusters.models, "clustered model", models.source)
    clusters.models.locate(models.roster, "model", clusters.source, "Give it to cluster-models as --targets.")
    top = top_count(len(clusters), percent)
    saved = len(models.roster) * (1 - top / len(clusters))
    if models.can_be_tests or saved < COST_OF_A_CLUSTER * len(clusters):
        return score_all(models, tests, top_c, threads)
    ranking = score_all(representatives_of(clusters, models), tests, top_c, threads)
    pairs = search_pairs(clusters, ranking, top)
    return score_listed(models, tests, pairs.against(models.roster, tests.roster), top_c, threads)
