from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture

from svnorm.backends.gmm import em
from svnorm.errors import InputError
from tests.backends.plain import as_sklearn, draw, features_of, log_densities, random_ubm


def trained(frames, components, passes=4):
    features = features_of([frames.astype(np.float32)])
    ubm = em.train(em.initial_ubm(features, components), features, passes)
    assert np.isfinite(ubm.means).all()
    assert ubm.variances.min() > 0
    assert ubm.weights.min() > 0
    assert ubm.weights.sum() == pytest.approx(1)
    return ubm


@pytest.mark.parametrize(
    ("components", "dimension", "lengths"),
    [(1, 1, [1]), (2, 60, [23, 1]), (16, 8, [25]), (17, 20, [49]), (33, 39, [100]), (64, 16, [7]), (70, 60, [90])],
)
def test_statistics_match_a_plain_loop(components, dimension, lengths):
    ubm = random_ubm(components, dimension)
    utterances = draw(ubm, lengths)
    utterances[0][0] *= 4
    frames = np.concatenate(utterances).astype(np.float64)
    statistics = em.accumulate(ubm, features_of(utterances))
    posteriors, centred = softmax(log_densities(ubm, ubm.means, frames), axis=1), frames - ubm.centre
    assert statistics.log_likelihood == pytest.approx(logsumexp(log_densities(ubm, ubm.means, frames), 1).sum(), 1e-6)
    posteriors[posteriors < em.NEGLIGIBLE_IN_TRAINING] = 0
    np.testing.assert_allclose(statistics.counts, posteriors.sum(axis=0), atol=2e-4)
    np.testing.assert_allclose(statistics.sums, posteriors.T @ np.hstack([centred, centred**2]), atol=5e-3, rtol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("offset", [0, 9999])
def test_one_pass_matches_scikit_learn(monkeypatch, offset):
    monkeypatch.setattr(em, "NEGLIGIBLE_IN_TRAINING", 1e-6)
    ubm = random_ubm(7, 20, offset)
    utterances = draw(random_ubm(5, 20, offset, seed=3), [20_000, 700, 1])
    frames = np.concatenate(utterances).astype(np.float64)
    start = {"weights_init": ubm.weights, "means_init": ubm.means, "precisions_init": 1 / ubm.variances}
    expected = GaussianMixture(7, covariance_type="diag", max_iter=1, reg_covar=0, init_params="random", **start)
    expected.fit(frames)
    statistics = em.accumulate(ubm, features_of(utterances))
    updated = em.update(ubm, statistics)
    assert statistics.log_likelihood / len(frames) == pytest.approx(as_sklearn(ubm, ubm.means).score(frames), abs=1e-4)
    np.testing.assert_allclose(updated.weights, expected.weights_, atol=1e-5)
    np.testing.assert_allclose(updated.means, expected.means_, atol=1e-4, rtol=0)
    np.testing.assert_allclose(updated.variances, expected.covariances_, rtol=2e-4)


def test_leaving_out_small_posteriors_costs_no_likelihood(monkeypatch):
    features = features_of(draw(random_ubm(30, 4), [9000]))
    start = em.initial_ubm(features, 64)
    pruned = em.train(start, features, 10)
    monkeypatch.setattr(em, "NEGLIGIBLE_IN_TRAINING", 1e-12)
    exact, found = (
        em.accumulate(ubm, features).log_likelihood / 9000 for ubm in (em.train(start, features, 10), pruned)
    )
    assert exact - 0.01 < found != exact


def test_threads_and_shards_give_the_same_statistics():
    ubm = random_ubm(5, 6)
    features = features_of(draw(ubm, [9000] * 5))
    whole = em.accumulate(ubm, features)
    np.testing.assert_array_equal(em.accumulate(ubm, features, threads=2).sums, whole.sums)
    merged = em.accumulate(ubm, features[:2]) + em.accumulate(ubm, features[2:2]) + em.accumulate(ubm, features[2:])
    assert merged.frames == whole.frames == 45_000
    np.testing.assert_allclose(merged.sums, whole.sums, rtol=1e-4, atol=0.05)


def test_training_is_seeded_and_never_lowers_the_likelihood():
    features = features_of(draw(random_ubm(6, 3), [900, 900]))
    ubm, likelihoods = em.initial_ubm(features, 6, seed=1), []
    assert ubm.id == em.initial_ubm(features, 6, seed=1).id != em.initial_ubm(features, 6, seed=2).id
    for _ in range(8):
        likelihoods.append(em.accumulate(ubm, features).log_likelihood)
        ubm = em.train(ubm, features, 1)
    assert (np.diff(likelihoods) > 0).all()


@pytest.mark.parametrize("constant", [0, 9999.3])
def test_a_constant_feature_changes_nothing_else(constant):
    frames = draw(random_ubm(4, 3), [800])[0]
    plain, with_constant = trained(frames, 4), trained(np.column_stack([frames, np.full(800, constant)]), 4)
    np.testing.assert_allclose(with_constant.means[:, :3], plain.means, atol=1e-3)
    np.testing.assert_allclose(with_constant.means[:, 3], np.float32(constant), atol=1e-6, rtol=0)


def test_values_near_9999_train_as_they_do_near_zero():
    frames = (draw(random_ubm(4, 3), [800])[0] * 512).round() / 512  # exact in float32 at either offset
    near_zero, far = trained(frames, 4), trained(frames + 9999, 4)
    np.testing.assert_allclose(far.means - 9999, near_zero.means, atol=1e-3)
    np.testing.assert_allclose(far.variances, near_zero.variances, rtol=1e-3)


def test_many_identical_frames_meet_the_variance_floor():
    frames = np.vstack([draw(random_ubm(4, 5), [500])[0], np.full((1500, 5), 3)])
    np.testing.assert_allclose(trained(frames, 8, passes=8).variances.min(axis=0), 1e-3 * frames.var(axis=0), rtol=1e-3)


def test_nothing_but_identical_frames():
    np.testing.assert_allclose(trained(np.full((100, 2), 7.7), 4).means, 7.7, rtol=1e-6)


def test_a_starved_component_is_reseeded_among_the_frames():
    ubm = random_ubm(4, 5)
    features = features_of(draw(ubm, [600]))
    updated = em.train(replace(ubm, means=ubm.means + np.array([[0], [0], [0], [50]])), features, 1)
    assert np.abs(updated.means).max() < 5
    assert em.accumulate(updated, features).counts.min() > 30


def test_too_few_frames():
    with pytest.raises(InputError, match=r"found 10 frames, and 64 components need at least 640"):
        em.initial_ubm(features_of(draw(random_ubm(2, 2), [10])), 64)
