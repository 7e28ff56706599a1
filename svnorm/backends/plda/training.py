"""Centring, LDA and expectation-maximization, on embeddings with speakers."""

import logging
from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Floats, Ints, batches_of_groups, means_of_runs, number_names, spans
from svnorm.backends.cosine import Embeddings
from svnorm.backends.plda.plda import Plda, Preparation, diagonalized
from svnorm.errors import InputError

DEFAULT_ITERATIONS = 10
SUMMED_ROWS = 2048
NEGLIGIBLE = 1e-9  # of the largest variance

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Classes:
    means: Floats  # (speakers, dimension)
    counts: Ints
    scatter: Floats  # of the recordings around their speakers' means

    @classmethod
    def of(cls, vectors: Floats, speakers: Ints, preparation: Preparation) -> "Classes":
        counts, order = np.bincount(speakers), np.argsort(speakers, kind="stable")
        dimension = len(preparation.offset)
        means, squares = np.empty((len(counts), dimension)), np.zeros((dimension, dimension))
        for batch, rows in batches_of_groups(order, counts, SUMMED_ROWS):
            prepared = preparation.apply(vectors[rows])
            means[batch] = means_of_runs(prepared, counts[batch])
            squares += prepared.T @ prepared
        return cls(means, counts, squares - means.T * counts @ means)

    @property
    def repeats(self) -> int:
        """The recordings beyond each speaker's first, which alone show how a voice varies."""
        return int(self.counts.sum()) - len(self.counts)

    @property
    def lacking_repeats(self) -> int:
        return max(2 * len(self.scatter) - self.repeats, 0)

    @property
    def lacking_speakers(self) -> int:
        return max(len(self.scatter) + 1 - len(self.counts), 0)


def train_plda(
    embeddings: Embeddings, lda_dimension: int | None, iterations: int = DEFAULT_ITERATIONS, length_norm: bool = True
) -> Plda:
    (speakers,) = number_names(embeddings.roster.speakers_or_ids)
    _check_speakers(speakers, embeddings.source)
    centre = embeddings.vectors.mean(axis=0, dtype=np.float64)
    projection = _varying_directions(embeddings.vectors, centre, embeddings.source)
    if lda_dimension:
        spanned = Preparation(centre, projection, np.zeros(len(projection)), False)
        projection = _lda(Classes.of(embeddings.vectors, speakers, spanned), lda_dimension) @ projection
    preparation = Preparation(centre, projection, np.zeros(len(projection)), length_norm)
    classes = Classes.of(embeddings.vectors, speakers, preparation)
    if classes.lacking_repeats or classes.lacking_speakers:
        log.warning(
            "%d speakers with %d further recordings are few for %d dimensions, so the covariances are drawn toward the "
            "identity. More of them, or a lower --lda-dim, would give a better model.",
            len(classes.counts),
            classes.repeats,
            len(projection),
        )
    mean = classes.means.mean(axis=0)
    transform, psi = diagonalized(*_estimate(classes, mean, iterations))
    return Plda(centre, projection, preparation.offset, mean, transform, psi, length_norm, trained_on=embeddings.origin)


def _check_speakers(speakers: Ints, source: str) -> None:
    counts = np.bincount(speakers)
    if len(counts) < 2 or counts.max() < 2:
        raise InputError(
            f"PLDA needs at least two speakers, and some with several recordings. {source} has {len(speakers)} "
            f"recordings of {len(counts)} speakers. import-embeddings --utt2spk says whose they are."
        )


def _varying_directions(vectors: Floats, centre: Floats, source: str) -> Floats:
    """Orthonormal rows that span the data. A constant dimension, or one that repeats others, tells no voices apart."""
    if len(vectors) < len(centre):
        _, roots, directions = np.linalg.svd(vectors - centre, full_matrices=False)
        variances = roots**2
    else:
        blocks = (vectors[rows] - centre for rows in spans(len(vectors), SUMMED_ROWS))
        variances, columns = np.linalg.eigh(sum(block.T @ block for block in blocks))
        directions = columns.T
    is_varying = variances > NEGLIGIBLE * variances.max()
    if not is_varying.any():
        raise InputError(f"the embeddings of {source} are all equal")
    if is_varying.sum() == len(centre):
        return np.eye(len(centre))
    log.info("the embeddings vary in only %d of their %d dimensions", is_varying.sum(), len(centre))
    return np.asarray(directions[is_varying])


def _lda(classes: Classes, dimension: int) -> Floats:
    most = min(len(classes.scatter), len(classes.counts) - 1)
    if dimension > most:
        raise InputError(
            f"--lda-dim is {dimension}, and can be at most {most}: there are {len(classes.counts)} speakers, whose "
            f"embeddings vary in {len(classes.scatter)} dimensions"
        )
    between = classes.means.T * classes.counts @ classes.means / classes.counts.sum()
    within = _regularized(classes.scatter, classes.repeats, classes.lacking_repeats, np.trace(between))
    # As Kaldi's, the within-speaker covariance is over all the recordings.
    return diagonalized(within * classes.repeats / classes.counts.sum(), between)[0][:dimension]


def _estimate(classes: Classes, mean: Floats, iterations: int) -> tuple[Floats, Floats]:
    """The within-speaker and the between-speaker covariance."""
    offsets, counts = classes.means - mean, classes.counts[:, None]
    total = (np.trace(classes.scatter) + float((counts * offsets**2).sum())) / counts.sum()
    within = between = np.eye(len(mean)) * total / len(mean)
    for _ in range(iterations):
        transform, psi = diagonalized(within, between)
        inverse, means = np.linalg.inv(transform), offsets @ transform.T
        # In this basis each speaker's true voice has a posterior with these variances and these means.
        variances = psi / (counts * psi + 1)
        voices = counts * variances * means
        errors = means - voices
        of_voices = voices.T @ voices + np.diag(variances.sum(axis=0))
        of_errors = (counts * errors).T @ errors + np.diag((counts * variances).sum(axis=0))
        between = _regularized(inverse @ of_voices @ inverse.T, len(counts), classes.lacking_speakers, total)
        # The estimate rests on the repeats alone, so each one that is lacking counts as much as one that is there.
        made_up = classes.lacking_repeats * counts.sum() / classes.repeats
        within = _regularized(classes.scatter + inverse @ of_errors @ inverse.T, counts.sum(), made_up, total)
    return within, between


def _regularized(scatter: Floats, count: float, made_up: float, total_variance: float) -> Floats:
    """As if there were `made_up` more observations, spread evenly over all directions."""
    dimension, covariance = len(scatter), scatter / count
    share = made_up / (count + made_up)
    even = share * np.trace(covariance) + NEGLIGIBLE * total_variance
    return np.asarray((1 - share) * covariance + np.eye(dimension) * even / dimension)
