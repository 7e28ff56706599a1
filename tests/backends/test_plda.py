"""PLDA, against literal transcriptions of its formulas."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import inv
from scipy.linalg import sqrtm
from scipy.stats import multivariate_normal

from svnorm.backends.base import score_all
from svnorm.backends.cosine import Embeddings
from svnorm.backends.enrolment import plan_enrolment
from svnorm.backends.plda.adaptation import adapt_as_kaldi, adapt_by_coral
from svnorm.backends.plda.models import enrol
from svnorm.backends.plda.training import train_plda
from svnorm.errors import InputError
from svnorm.evaluation.metrics import evaluate
from svnorm.io.ark_writing import _binary, kaldi_text
from svnorm.tables.roster import Roster
from tests.stored.experiment import scores_in
from tests.support import refusal, svnorm


def population(speakers, dimension=6, most=5, seed=0):
    """Speaker `n` has 1 + n % most recordings."""
    rng, shapes = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(2, dimension, dimension))
    owners = np.repeat(np.arange(speakers), 1 + np.arange(speakers) % most)
    voices = rng.normal(size=(speakers, dimension)) @ shapes[0]
    vectors = 3 + voices[owners] + 0.4 * rng.normal(size=(len(owners), dimension)) @ shapes[1]
    roster = Roster.of([f"u{row:04}" for row in range(len(owners))], speakers=[f"s{owner:03}" for owner in owners])
    return Embeddings(roster, vectors.astype(np.float32))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Fewer rows than some speakers have."""
    for name in ("plda.BLOCK_ROWS", "models.BLOCK_ROWS", "training.SUMMED_ROWS"):
        monkeypatch.setattr(f"svnorm.backends.plda.{name}", 4)


def by_speaker(embeddings, vectors):
    return [vectors[embeddings.roster.speakers == name] for name in np.unique(embeddings.roster.speakers)]


def scores(plda, enrolment, tests):
    return score_all(enrol(plda, enrolment, plan_enrolment(enrolment.roster, None, "")), tests).values[:]


def test_training_is_the_em_of_the_two_covariance_model():
    data = population(40)
    plda = train_plda(data, None, iterations=4)
    centred = data.vectors - data.vectors.mean(axis=0, dtype=np.float64)
    classes = by_speaker(data, centred * np.sqrt(6) / np.linalg.norm(centred, axis=1, keepdims=True))
    mean = np.mean([own.mean(axis=0) for own in classes], axis=0)
    within = between = np.eye(6) * np.mean((np.concatenate(classes) - mean) ** 2)
    for _ in range(4):
        sums = np.zeros((2, 6, 6))
        for own in classes:
            posterior = inv(inv(between) + len(own) * inv(within))
            voice = posterior @ inv(within) @ (own - mean).sum(axis=0)
            sums[0] += (own - mean - voice).T @ (own - mean - voice) + len(own) * posterior
            sums[1] += np.outer(voice, voice) + posterior
        within, between = sums[0] / len(data), sums[1] / len(classes)
    np.testing.assert_allclose(plda.covariances(), [within, between], atol=1e-6)


def test_a_score_is_the_ratio_of_the_joint_densities_of_all_the_recordings():
    plda, enrolment, tests = train_plda(population(40), 4), population(5, seed=1), population(2, seed=2)
    within, between = plda.covariances()

    def one_voice(vectors):
        covariance = np.kron(np.ones((len(vectors),) * 2), between) + np.kron(np.eye(len(vectors)), within)
        return multivariate_normal(cov=covariance).logpdf((vectors - plda.mean).ravel())

    models = by_speaker(enrolment, plda.preparation.apply(enrolment.vectors))
    expected = [
        [one_voice(np.vstack([own, test])) - one_voice(own) - one_voice(test[None]) for own in models]
        for test in plda.preparation.apply(tests.vectors)
    ]
    np.testing.assert_allclose(scores(plda, enrolment, tests), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("fault", ["few speakers", "few repeats", "constant dimensions", "constant within speakers"])
def test_poor_training_data_gives_a_usable_model(fault):
    sizes = {"few speakers": (8, 30, 5), "few repeats": (40, 30, 2)}.get(fault, (60, 30, 5))
    data, unseen = population(*sizes), population(30, 30, 4, seed=1)
    if fault == "constant dimensions":
        data.vectors[:, :5], data.vectors[:, 5] = 7, data.vectors[:, 6]
    if fault == "constant within speakers":
        data.vectors[:, 0] = np.unique(data.roster.speakers, return_inverse=True)[1] % 2
        unseen.vectors[:, 0] = np.unique(unseen.roster.speakers, return_inverse=True)[1] % 2
    for lda_dimension in (None, 7):
        found = score_all(enrol(train_plda(data, lda_dimension), unseen, None), unseen).values[:]
        others = ~np.eye(len(unseen), dtype=bool)
        is_target = unseen.roster.speakers[:, None] == unseen.roster.speakers
        assert evaluate(found[others], is_target[others]).eer_percent < 15


@pytest.mark.parametrize(
    ("data", "lda_dimension", "reason"),
    [
        (population(9, most=1), None, "several recordings"),
        (population(2)[1:], None, "at least two speakers"),
        (population(4), 5, "at most 3"),
        (replace(population(4), vectors=np.ones((10, 6), np.float32)), None, "all equal"),
    ],
)
def test_data_that_cannot_train_one_is_refused(data, lda_dimension, reason):
    with pytest.raises(InputError, match=reason):
        train_plda(data, lda_dimension)


def test_both_adaptations_take_on_the_new_domains_variance():
    plda, domain = train_plda(population(80), None, length_norm=False), population(900, seed=3)
    domain = replace(domain, vectors=5 + domain.vectors * np.float32([3, 2, 2, 2, 2, 2]))
    (within, between), wanted = plda.covariances(), np.cov(domain.vectors.T, bias=True)
    excess = wanted + np.outer(plda.mean, plda.mean) - within - between
    adapted = adapt_as_kaldi(plda, domain, 0.75, 0.25)
    np.testing.assert_allclose(adapted.covariances(), [within + 0.75 * excess, between + 0.25 * excess], atol=1e-4)
    np.testing.assert_allclose(adapted.centre, domain.vectors.mean(axis=0), atol=1e-4)

    colouring = sqrtm(wanted) @ inv(sqrtm(within + between))
    expected = [colouring @ covariance @ colouring.T for covariance in (within, between)]
    np.testing.assert_allclose(adapt_by_coral(plda, domain).covariances(), expected, rtol=0.02, atol=0.1)


@pytest.mark.parametrize("is_binary", [True, False])
def test_kaldis_files_give_the_scores_of_its_recipes(here, is_binary):
    rng = np.random.default_rng(0)
    centre, lda, mean, transform = (rng.normal(size=shape).astype("f4") for shape in (6, (4, 7), 4, (4, 4)))
    psi = np.float32([9, 4, 1, 0.1])

    def write(name, *values, tag=""):
        body = b"".join(_binary(one)[2:] if is_binary else kaldi_text(one).encode() for one in values)
        Path(name).write_bytes(
            b"\0B" * is_binary + (f"<{tag}> ".encode() + body + f"</{tag}> ".encode() if tag else body)
        )

    write("mean.vec", centre)
    write("transform.mat", lda)
    write("plda", mean, transform, psi, tag="Plda")
    data = population(3)
    np.savez("vectors.npz", ids=data.roster.ids.astype(str), vectors=data.vectors)
    Path("utt2spk").write_text("".join(map("{} {}\n".format, data.roster.ids, data.roster.speakers)))
    svnorm("import-embeddings --utt2spk ark:utt2spk vectors.npz vectors.h5")
    svnorm("import-plda --mean mean.vec --transform transform.mat plda plda.h5")
    svnorm("enroll-embeddings --plda plda.h5 vectors.h5 models.h5")
    svnorm("score-trials models.h5 vectors.h5 scores.h5")

    def prepared(vectors):
        reduced = lda @ np.append(vectors.mean(axis=0) - centre, 1)
        own = transform @ (2 * reduced / np.linalg.norm(reduced) - mean)
        return own * np.sqrt(4 / (own**2 / (psi + 1 / len(vectors))).sum())

    enrolled, test = prepared(data.vectors[3:]), prepared(data.vectors[:1])
    same = multivariate_normal(3 * psi / (3 * psi + 1) * enrolled, 1 + psi / (3 * psi + 1)).logpdf(test)
    expected = same - multivariate_normal(np.zeros(4), 1 + psi).logpdf(test)
    assert scores_in("scores.h5")["s002", "u0000"] == pytest.approx(expected, abs=1e-4)
    assert "Give --transform too" in refusal("import-plda --mean mean.vec plda other.h5")
    assert "is not a Kaldi PLDA" in refusal("import-plda transform.mat other.h5")
    assert "import-plda" in refusal("enroll-embeddings --plda plda vectors.h5 other.h5")
