import numpy as np
import pytest
from scipy.special import softmax

from svnorm.backends import cosine
from svnorm.backends.base import score_all
from svnorm.backends.cosine import Embeddings, enrol
from svnorm.backends.enrolment import plan_enrolment
from svnorm.backends.gmm.supervectors import supervectors, train_whitening
from svnorm.errors import InputError
from svnorm.tables.roster import Roster
from tests.backends.plain import draw, features_of, log_densities, random_ubm


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def literal_supervector(ubm, frames, power):
    densities = log_densities(ubm, ubm.means, frames)
    eighth_best = np.sort(densities, axis=1)[:, -8:][:, :1]
    posteriors = softmax(np.where(densities >= eighth_best, power * densities, -np.inf), axis=1)
    counts = posteriors.sum(axis=0)[:, None]
    return ((posteriors.T @ frames - counts * ubm.means) / (counts + 2) / ubm.deviations).ravel()


def random_embeddings(count, seed=0):
    roster = Roster.of([f"u{number}" for number in range(count)], speakers=[f"s{n // 2:03}" for n in range(count)])
    return Embeddings(roster, np.random.default_rng(seed).normal(1, 1, (count, 7)).astype(np.float32))


@pytest.mark.parametrize(("components", "dimension", "offset"), [(1, 1, 0), (5, 60, 0), (33, 20, 9999), (70, 39, 0)])
@pytest.mark.parametrize("power", [0.3, 1])
def test_supervectors_are_map_offsets_from_softened_posteriors(components, dimension, offset, power):
    ubm = random_ubm(components, dimension, offset)
    utterances = draw(ubm, [1, 50, 4500 if components < 10 else 99])
    expected = [literal_supervector(ubm, frames, power) for frames in utterances]
    np.testing.assert_allclose(supervectors(ubm, features_of(utterances), power), expected, atol=1e-4)


@pytest.mark.parametrize(("count", "per_speaker"), [(12, 1), (12, 3), (240, 4)])
def test_whitening_is_the_inverse_square_root_of_the_weighted_covariances(count, per_speaker):
    ubm = random_ubm(9, 4)
    background, tests = draw(ubm, [30] * count), draw(ubm, [30] * 70, seed=9)
    features = features_of(background, [f"s{number // per_speaker}" for number in range(count)])
    vectors = np.array([literal_supervector(ubm, frames, 0.3) for frames in background])
    units = unit(vectors - vectors.mean(axis=0))
    within = units - units.reshape(-1, per_speaker, 36).mean(axis=1).repeat(per_speaker, axis=0)
    covariance = np.eye(36) + 150 * units.T @ units / max(count, 100)
    covariance += 4000 * within.T @ within / max(count - count // per_speaker, 100)
    values, directions = np.linalg.eigh(covariance)
    inputs = unit(np.array([literal_supervector(ubm, frames, 0.3) for frames in tests]) - vectors.mean(axis=0))
    batches = train_whitening(ubm, features, 0.3, 150, 4000).embed(features_of(tests), threads=2)
    found = np.concatenate([batch.vectors for batch in batches])
    np.testing.assert_allclose(found, inputs @ (directions / np.sqrt(values)) @ directions.T, atol=1e-4)


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("pairs", [3, 2000])
def test_cosine_scores_of_averaged_unit_vectors(monkeypatch, centred, pairs):
    monkeypatch.setattr(cosine, "BLOCK_ROWS", 7)
    enrolment, tests, background = random_embeddings(80), random_embeddings(50, 1), random_embeddings(9, 2)
    centre = background.vectors.mean(axis=0) * centred
    models = enrol(enrolment, plan_enrolment(enrolment.roster, None, ""), background if centred else None)
    expected = unit(tests.vectors - centre) @ unit(unit(enrolment.vectors - centre).reshape(40, 2, 7).mean(axis=1)).T
    scorer = score_all(models, tests, threads=2).values
    np.testing.assert_allclose(scorer[:], expected, atol=1e-6)
    rows, columns = np.divmod(np.random.default_rng(0).permutation(2000)[:pairs], 40)
    np.testing.assert_allclose(scorer.pairs(columns, rows), expected[rows, columns], atol=1e-6)


def test_an_embedding_of_zeros_is_named():
    embeddings = random_embeddings(4)
    embeddings.vectors[2] = 0
    with pytest.raises(InputError, match="'u2' is all zeros"):
        enrol(embeddings, None)
