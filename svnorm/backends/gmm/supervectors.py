"""An embedding without a neural network: an utterance's offsets from the UBM, whitened on the background."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svnorm.arrays import Floats, Ints, number_names, spans
from svnorm.backends.cosine import Embeddings, unit_vectors
from svnorm.backends.gmm.ubm import Ubm
from svnorm.errors import InputError
from svnorm.parallel import map_in_order
from svnorm.tables.features import Features
from svnorm.tables.roster import Roster, digest

TOP_COMPONENTS, POSTERIOR_POWER, RELEVANCE = 8, 0.3, 2.0
TOTAL_WEIGHT, WITHIN_WEIGHT = 150.0, 4000.0
FEWEST_SAMPLES = 100  # a covariance from fewer samples is shrunk as if the rest were zero
MOST_RECORDINGS, MOST_PER_SPEAKER, MOST_DIRECTIONS = 4000, 20, 1000
BATCH_UTTERANCES, BLOCK_FRAMES = 64, 4096


@dataclass(frozen=True, eq=False)
class Whitening:
    """y = x - ((x @ directions.T) * shrinkage) @ directions, for x = unit(supervector - mean)."""

    ubm: Ubm
    power: float
    mean: Floats
    directions: Floats
    shrinkage: Floats
    top_components: int = TOP_COMPONENTS
    relevance: float = RELEVANCE

    @cached_property
    def id(self) -> str:
        return f"whitening-{digest(self.ubm.id, repr(self.power), self.mean, self.shrinkage):016x}"

    def embed(self, features: Features, threads: int = 1) -> Iterator[Embeddings]:
        """The utterances' embeddings, a batch at a time."""

        def batch(rows: slice) -> Embeddings:
            roster = features.roster[rows]
            vectors = supervectors(self.ubm, features[rows], self.power, self.top_components, self.relevance)
            units = unit_vectors(vectors, self.mean, roster)
            whitened = units - ((units @ self.directions.T) * self.shrinkage) @ self.directions
            signed = replace(roster, digests=roster.digests ^ np.uint64(digest(self.id)))
            return Embeddings(signed, whitened, features.source, self.id)

        features.check_settings(self.ubm.settings, "the UBM")
        return map_in_order(batch, list(spans(len(features), BATCH_UTTERANCES)) or [slice(0)], threads)


def supervectors(
    ubm: Ubm, features: Features, power: float, top: int = TOP_COMPONENTS, relevance: float = RELEVANCE
) -> Floats:
    """Posteriors are raised to `power`, so that a few seconds of speech reach many components."""
    from svnorm.backends.gmm.alignment import best_components, make_aligner  # numba is slow to import

    aligner, components = make_aligner(ubm), len(ubm.weights)
    vectors = np.empty((len(features), *ubm.means.shape), np.float32)
    for row, vector in enumerate(vectors):
        frames = features.read([row])
        counts, sums = np.zeros((components, 1)), np.zeros(ubm.means.shape)
        for block in spans(len(frames), BLOCK_FRAMES):
            chosen, log_posteriors = best_components(frames[block], aligner, min(top, components))
            softened = np.exp2(np.maximum(power * log_posteriors, -60), dtype=np.float32)
            posteriors = np.zeros((len(chosen), components), np.float32)
            np.put_along_axis(posteriors, chosen, softened / softened.sum(axis=1, keepdims=True), axis=1)
            counts += posteriors.sum(axis=0)[:, None]
            sums += posteriors.T @ (frames[block] - ubm.centre)
        vector[:] = (sums - counts * (ubm.means - ubm.centre)) / (counts + relevance) / ubm.deviations
    return vectors.reshape(len(vectors), ubm.means.size)


def train_whitening(
    ubm: Ubm, features: Features, power: float, total_weight: float, within_weight: float, threads: int = 1
) -> Whitening:
    """The inverse square root of I + total_weight * total covariance + within_weight * within-speaker covariance."""
    features.check_settings(ubm.settings, "the UBM")
    if len(features) < 2:
        raise InputError(f"whitening needs at least 2 recordings, and {features.source} has {len(features)}")
    features = features[_bounded_sample(features.roster)]
    batches = spans(len(features), BATCH_UTTERANCES)
    vectors = np.concatenate(
        list(map_in_order(lambda rows: supervectors(ubm, features[rows], power), batches, threads))
    )
    mean = vectors.mean(axis=0)
    units, speakers = unit_vectors(vectors, mean, features.roster), number_names(features.roster.speakers_or_ids)[0]
    total = total_weight / max(len(units), FEWEST_SAMPLES)
    within = within_weight / max(len(units) - len(set(speakers)), FEWEST_SAMPLES)
    # Rows whose outer products sum to both weighted covariances at once. There are far fewer rows than columns.
    for speaker in set(speakers):
        own = units[speakers == speaker]
        units[speakers == speaker] = total**0.5 * own.mean(axis=0) + (total + within) ** 0.5 * (own - own.mean(axis=0))
    energies, mixtures = np.linalg.eigh((units @ units.T).astype(np.float64))
    kept = np.flatnonzero(energies > 1e-5 * energies[-1])[::-1][:MOST_DIRECTIONS]
    directions = (mixtures[:, kept] / np.sqrt(energies[kept])).astype(np.float32).T @ units
    return Whitening(ubm, power, mean, directions, (1 - (1 + energies[kept]) ** -0.5).astype(np.float32))


def _bounded_sample(utterances: Roster) -> Ints:
    """All of a small background. Of a large one, some recordings each of a fixed choice of speakers."""
    if len(utterances) <= MOST_RECORDINGS:
        return np.arange(len(utterances))
    speakers = np.array([digest(speaker) for speaker in utterances.speakers_or_ids], np.uint64)
    order = np.lexsort((utterances.digests, speakers))
    place = np.arange(len(order)) - np.searchsorted(speakers[order], speakers[order])
    return np.sort(order[place < MOST_PER_SPEAKER][:MOST_RECORDINGS])
