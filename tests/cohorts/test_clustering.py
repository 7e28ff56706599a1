import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svnorm.cohorts import clustering
from svnorm.cohorts.clustering import algorithm_1, rank_clusters, top_count
from svnorm.errors import InputError
from svnorm.tables.scores import DenseScores
from tests.cohorts.world import World


def literal_algorithm_1(world, models, count):
    chosen = [
        models[row] for row in sorted(np.random.default_rng(world.seed).choice(len(models), count, replace=False))
    ]
    seen = []
    while True:
        labels = [
            chosen.index(a) if a in chosen else min(range(count), key=lambda k: world.distance(a, chosen[k]))
            for a in models
        ]
        for cluster in range(count):
            members = [model for model, label in zip(models, labels, strict=True) if label == cluster]
            centroid = np.mean([world.vector[model] for model in members], axis=0)
            chosen[cluster] = min(members, key=lambda model: round(np.linalg.norm(world.vector[model] - centroid), 9))
        if labels in seen:
            return labels, chosen
        seen.append(labels)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("joint", [False, True])
def test_algorithm_1(seed, joint):
    world = World(seed)
    clusters = world.clusters(5, joint=joint)
    labels, chosen = literal_algorithm_1(world, world.pool + world.targets * joint, 5)
    if not joint:
        labels += [min(range(5), key=lambda k: world.distance(target, chosen[k])) for target in world.targets]
    assert list(clusters.labels) == labels
    assert list(clusters.models.ids[clusters.nearest]) == chosen
    assert list(clusters.models.ids[clusters.in_pool]) == world.pool


@given(st.integers(0, 10**6), st.integers(1, 20), st.integers(1, 20), st.data())
def test_clustering_ends_with_no_empty_cluster_even_among_duplicates(seed, models, kinds, data):
    generator, count = np.random.default_rng(seed), data.draw(st.integers(1, models))
    kind = generator.integers(kinds, size=models)
    points, scores = generator.normal(size=(kinds, 2))[kind], generator.normal(size=(kinds, kinds))[kind][:, kind]
    labels, nearest, reason = algorithm_1(points, lambda chosen: scores[:, chosen], count, seed)
    assert list(labels[nearest]) == list(range(count))
    assert "limit" not in reason


def test_more_clusters_than_models():
    with pytest.raises(InputError, match=r"25 clusters .* there are 24"):
        World().clusters(25)


@pytest.mark.parametrize("representative", ["mean", "nearest"])
def test_clusters_rank_by_their_members_scores(monkeypatch, representative):
    monkeypatch.setattr(clustering, "BLOCK_CELLS", 50)
    world = World()
    clusters = world.clusters(representative=representative)
    ranks = rank_clusters(clusters, world.table(world.pool, world.tests), world.roster(world.tests))
    for test, own in zip(world.tests, ranks, strict=True):
        found = [set(clusters.models.ids[clusters.labels == cluster]) for cluster in np.argsort(own)]
        assert found == world.ranked_clusters(clusters, test)


def test_representatives_rank_their_own_clusters_only():
    world = World()
    clusters, tests = world.clusters(3), world.roster(["t00/test0"])
    scores = DenseScores(clusters.representatives()[::-1], tests, np.array([[1.0, 3.0, 0.0]]))
    assert rank_clusters(clusters, scores, tests).tolist() == [[2, 0, 1]]
    with pytest.raises(InputError, match="Make the older file again"):
        rank_clusters(world.clusters(3, joint=True), scores, tests)


@pytest.mark.parametrize(
    ("clusters", "percent", "count"), [(10, 30, 3), (10, 31, 4), (100, 7, 7), (3, 1, 1), (7, 100, 7)]
)
def test_the_top_share_rounds_up(clusters, percent, count):
    assert top_count(clusters, percent) == count
