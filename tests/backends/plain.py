"""Small random GMM problems, and their answers by plain float64 formulas."""

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture

from svnorm.backends.gmm.models import GmmModels
from svnorm.backends.gmm.ubm import Ubm
from svnorm.tables.features import Features
from svnorm.tables.roster import Roster, digest


def random_ubm(components, dimension, offset=0.0, seed=0):
    generator = np.random.default_rng(seed)
    shape = components, dimension
    means = offset + generator.normal(size=shape) * min(1, 2 / dimension**0.5)  # so that components overlap
    return Ubm(generator.dirichlet(np.full(components, 5)), means, generator.uniform(0.6, 1.6, shape), {})


def draw(ubm, lengths, seed=1):
    generator = np.random.default_rng(seed)
    picks = [generator.choice(len(ubm.weights), length, p=ubm.weights) for length in lengths]
    return [generator.normal(ubm.means[own], ubm.deviations[own]).astype(np.float32) for own in picks]


def features_of(utterances, speakers=None):
    ids = [f"u{number:03}" for number in range(len(utterances))]
    known = {"frames": list(map(len, utterances)), "digests": list(map(digest, utterances))}
    roster = Roster.of(ids, speakers=speakers or ids, **known)
    return Features.consecutive(roster, np.concatenate(utterances), {}, "the features")


def random_models(ubm, count, spread=0.3):
    offsets = np.random.default_rng(2).normal(0, spread, (count, *ubm.means.shape)).astype(np.float32)
    return GmmModels(Roster.of(f"m{number:03}" for number in range(count)), ubm, offsets)


def means_of(ubm, offsets):
    return ubm.means + np.asarray(offsets[:], np.float64) * ubm.deviations


def log_densities(ubm, means, frames):
    """Of each weighted component: (frames, components)."""
    squares = (frames.astype(np.float64)[:, None] - means) ** 2 / ubm.variances
    return np.log(ubm.weights) - 0.5 * (squares + np.log(2 * np.pi * ubm.variances)).sum(axis=2)


def top_c_scores(ubm, models_means, utterances, top):
    scores = np.empty((len(utterances), len(models_means)))
    for row, frames in enumerate(utterances):
        background = log_densities(ubm, ubm.means, frames)
        best = np.argsort(-background, axis=1)[:, : top or None]
        below = logsumexp(np.take_along_axis(background, best, 1), axis=1)
        for column, means in enumerate(models_means):
            above = logsumexp(np.take_along_axis(log_densities(ubm, means, frames), best, 1), axis=1)
            scores[row, column] = (above - below).mean()
    return scores


def map_means(ubm, prior_means, frames, relevance):
    posteriors = softmax(log_densities(ubm, prior_means, frames), axis=1)
    return (posteriors.T @ frames + relevance * prior_means) / (posteriors.sum(axis=0)[:, None] + relevance)


def as_sklearn(ubm, means):
    mixture = GaussianMixture(len(means), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.precisions_cholesky_ = ubm.weights, means, 1 / ubm.deviations
    return mixture
