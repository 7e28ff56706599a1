from dataclasses import replace

import numpy as np
import pytest

from svnorm.backends import searching
from svnorm.backends.base import score_all
from svnorm.backends.gmm import scoring
from svnorm.errors import InputError
from svnorm.norm.stored import take_moments
from svnorm.tables.groups import Clusters
from tests.backends.plain import as_sklearn, draw, features_of, means_of, random_models, random_ubm, top_c_scores


def check_every_route(monkeypatch, models, utterances, top, threads=1, tolerance=1e-4):
    expected = top_c_scores(models.ubm, means_of(models.ubm, models.offsets), utterances, top)
    scorer = models.scorer(features_of(utterances), top, threads)
    np.testing.assert_allclose(scorer[:], expected, atol=tolerance, rtol=tolerance)
    np.testing.assert_allclose(scorer[-1:, 1:], expected[-1:, 1:], atol=tolerance, rtol=tolerance)
    pairs = np.random.default_rng(0).permutation(expected.size)[: 1 + 2 * expected.size // 3]
    tests, rows = np.divmod(pairs, expected.shape[1])
    # The routes are pair by pair, which rounds nothing to integers, as a matrix, and by group.
    for listed_cost, group_cost, bound in ((0, 1e9, 2e-5), (1e9, 1e9, tolerance), (1e9, -1e6, tolerance)):
        monkeypatch.setattr(scoring, "LISTED_COST", listed_cost)
        monkeypatch.setattr(scoring, "GROUP_COST", group_cost)
        np.testing.assert_allclose(scorer.pairs(rows, tests), expected[tests, rows], atol=bound, rtol=bound)


@pytest.mark.parametrize(
    ("components", "dimension", "count", "lengths", "top"),
    [
        (1, 1, 1, [1], 5),
        (1, 60, 2, [7], 0),
        (2, 20, 17, [1, 1, 2], 1),
        (4, 39, 3, [25, 6], 5),
        (15, 16, 16, [24, 23], 5),
        (16, 32, 33, [5, 49], 16),
        (17, 1, 5, [600], 17),
        (33, 20, 35, [31, 17], 20),
        (64, 31, 2, [33], 33),
        (65, 39, 4, [40], 0),
        (70, 60, 3, [1, 70], 5),
        (70, 20, 1, [30], 100),
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_the_fast_path_matches_a_plain_loop(monkeypatch, components, dimension, count, lengths, top, threads):
    ubm = random_ubm(components, dimension)
    check_every_route(monkeypatch, random_models(ubm, count), draw(ubm, lengths), top, threads)
    monkeypatch.setattr(scoring, "LARGEST_ROUNDING", 1)  # Tests this short would not otherwise be left to the panels.
    check_every_route(monkeypatch, random_models(ubm, count), draw(ubm, lengths), top, threads, tolerance=5e-4)


def test_every_component_count_up_to_70(monkeypatch):
    for components in range(1, 71):
        ubm = random_ubm(components, (1, 20, 39, 60)[components % 4], seed=components)
        check_every_route(monkeypatch, random_models(ubm, 2), draw(ubm, [9]), 5)


@pytest.mark.parametrize("threads", [1, 2])
def test_utterances_longer_than_a_block_and_models_in_several_rounds(monkeypatch, threads):
    monkeypatch.setattr(scoring, "BLOCK_ENTRIES", 500)
    monkeypatch.setattr(scoring, "MODEL_BYTES", 10_000)
    ubm = random_ubm(9, 20)
    check_every_route(monkeypatch, random_models(ubm, 70), draw(ubm, [3, 350, 100, 1, 99, 101]), 5, threads)


@pytest.mark.parametrize("distance", [12, 60, 1e4])
def test_a_frame_far_from_everything(monkeypatch, distance):
    ubm = random_ubm(20, 39)
    utterances = draw(ubm, [30, 30, 1])
    utterances[1][7] *= distance
    utterances[2][0] -= distance
    check_every_route(monkeypatch, random_models(ubm, 19), utterances, 5)


def test_models_far_from_the_ubm(monkeypatch):
    ubm = random_ubm(8, 60)
    check_every_route(monkeypatch, random_models(ubm, 5, spread=3), draw(ubm, [1500, 4]), 5)


def test_values_near_9999(monkeypatch):
    ubm = random_ubm(20, 20, offset=9999)
    check_every_route(monkeypatch, random_models(ubm, 3), draw(ubm, [50, 50]), 5)


@pytest.mark.parametrize("in_tests", [9999.25, 9999.5, 1e9])
def test_a_feature_that_was_constant_in_training(in_tests):
    ubm = random_ubm(20, 3)
    models, utterances = random_models(ubm, 3), draw(ubm, [50, 50])
    models.offsets[..., 0], ubm.means[:, 0], ubm.variances[:, 0] = 0, 9999.25, 1e-8
    models = replace(models, ubm=replace(ubm))
    for frames in utterances:
        frames[:, 0] = 9999.25
    expected = top_c_scores(models.ubm, means_of(models.ubm, models.offsets), utterances, 5)
    utterances[0][0, 0] = in_tests
    found = models.scorer(features_of(utterances), 5, 1)[:]
    np.testing.assert_allclose(found[1], expected[1], atol=1e-4)
    np.testing.assert_allclose(found[0], expected[0], atol=0.05 if in_tests == 1e9 else 1e-4)


@pytest.mark.parametrize("value", [-1e20, np.nan])
def test_frames_that_would_derail_the_kernels_are_refused(value):
    ubm = random_ubm(5, 3)
    with pytest.raises(InputError, match="NaN or a value beyond"):
        random_models(ubm, 2).scorer(features_of([np.full((4, 3), value, np.float32)]), 5, 1)[:]
    with pytest.raises(InputError, match="2 dimensions"):
        random_models(ubm, 2).scorer(features_of([np.zeros((4, 2), np.float32)]), 5, 1)[:]


def test_components_that_are_all_the_same(monkeypatch):
    one = random_ubm(1, 20)
    ubm = replace(
        one, weights=np.full(40, 1 / 40), means=one.means.repeat(40, 0), variances=one.variances.repeat(40, 0)
    )
    models = random_models(ubm, 3)
    check_every_route(monkeypatch, replace(models, offsets=models.offsets[:, :1].repeat(40, 1)), draw(ubm, [30]), 5)


def test_exact_scores_match_scikit_learn():
    ubm = random_ubm(24, 13)
    models, utterances = random_models(ubm, 4), draw(ubm, [80, 33])
    speakers = [as_sklearn(ubm, means) for means in means_of(ubm, models.offsets)]
    background = as_sklearn(ubm, ubm.means)
    expected = [
        [own.score(x.astype(float)) - background.score(x.astype(float)) for own in speakers] for x in utterances
    ]
    np.testing.assert_allclose(score_all(models, features_of(utterances), top_c=0).values[:], expected, atol=1e-5)


def test_threads_that_share_a_scorer_do_not_mix_up_its_models():
    ubm = random_ubm(8, 20)
    scores = score_all(random_models(ubm, 40), features_of(draw(ubm, [20] * 9)))
    found = take_moments(scores, "model", None, threads=2).moments
    np.testing.assert_allclose(found.mean, scores.values[:].mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("cost", [0, 30])
def test_a_search_by_clusters_scores_the_best_ones_or_else_everyone(monkeypatch, cost):
    monkeypatch.setattr(searching, "COST_OF_A_CLUSTER", cost)
    ubm, everyone = random_ubm(9, 20), np.ones(40, bool)
    models, tests = random_models(ubm, 40), features_of(draw(ubm, [90] * 6))
    clusters = Clusters(models.roster, np.arange(40) % 8, everyone, everyone, np.arange(8), "nearest")
    whole = score_all(models, tests).values[:]
    best = np.argsort(-whole[:, :8], axis=1)[:, :2]
    is_scored = (clusters.labels[:, None] == best[:, None]).any(axis=2) | bool(cost)
    found = searching.search_clusters(models, tests, clusters, 25, 5, 1).grid(np.arange(40), np.arange(6))
    np.testing.assert_allclose(found, np.where(is_scored, whole, np.nan), atol=1e-4)


def test_features_with_other_settings_are_refused():
    ubm = replace(random_ubm(4, 3), settings={"num_mel_bins": 26})
    features = replace(features_of(draw(ubm, [5])), settings={"num_mel_bins": 24})
    with pytest.raises(InputError, match="--num-mel-bins is 24, not 26"):
        score_all(random_models(ubm, 1), features)


def test_the_members_of_a_cluster_are_scored_only_on_the_tests_that_chose_it(monkeypatch):
    monkeypatch.setattr(scoring, "LARGEST_ROUNDING", 1)
    ubm = random_ubm(9, 20)
    models, utterances = random_models(ubm, 700), draw(ubm, [12] * 14)
    scorer, work, panel_sums = models.scorer(features_of(utterances), 5, 1), [], scoring.panel_sums
    whole = scorer[:]

    def counting(entries, lengths, panels):
        work.append(len(lengths) * panels.shape[0] * panels.shape[-1])
        return panel_sums(entries, lengths, panels)

    monkeypatch.setattr(scoring, "panel_sums", counting)
    tests, rows = np.nonzero((np.arange(14)[:, None] - np.arange(700)) % 7 < 2)
    np.testing.assert_allclose(scorer.pairs(rows, tests), whole[tests, rows], atol=1e-6)
    assert 0 < sum(work) < whole.size / 2
