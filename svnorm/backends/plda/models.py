"""Speaker models for PLDA: the mean of an enrolment and its number of recordings, which say all that it knows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svnorm.arrays import Floats, Ints, batches_of_groups, means_of_runs
from svnorm.backends.base import StoredModels
from svnorm.backends.cosine import Embeddings, ProductScorer
from svnorm.backends.enrolment import Enrolment
from svnorm.backends.plda.plda import ARRAYS, BLOCK_ROWS, SETTINGS, Plda
from svnorm.backends.vectors import VectorModels
from svnorm.errors import InputError
from svnorm.tables.roster import Roster, digest


@dataclass(frozen=True, eq=False)
class PldaModels(VectorModels):
    """Each vector is the transformed mean of an enrolment, and then its number of recordings."""

    kind: ClassVar[str] = "plda"

    plda: Plda
    origin: str = ""

    @classmethod
    def made_from(
        cls, embeddings: Embeddings, enrolment: Enrolment | None, background: Embeddings | None
    ) -> "PldaModels":
        raise InputError("PLDA models need --plda, from train-plda or import-plda")

    @property
    def space(self) -> str:
        return f"plda-{digest(self.plda.id, self.origin):016x}"

    def stored(self) -> StoredModels:
        details = {"origin": self.origin, **{name: getattr(self.plda, name) for name in SETTINGS}}
        arrays = {name: getattr(self.plda, name) for name in ARRAYS}
        return StoredModels(self.roster, {"vectors": self.vectors}, arrays, details)

    @classmethod
    def from_stored(cls, stored: StoredModels) -> "PldaModels":
        fields: dict[str, Any] = {name: stored.shared[name] for name in ARRAYS}
        fields |= {name: stored.details[name] for name in SETTINGS}
        plda = Plda(**fields)
        return cls(stored.roster, stored.own["vectors"][:], plda, stored.details["origin"], source=stored.source)

    def means(self, rows: slice) -> Floats:
        return self.vectors[rows, :-1]

    def enrol(self, inputs: Embeddings, enrolment: Enrolment) -> "PldaModels":
        return enrol(self.plda, inputs, enrolment)

    def points(self) -> Floats:
        return self.supervectors()

    def supervectors(self) -> Floats:
        """The likeliest true voice behind each enrolment."""
        means, counts = self.vectors[:, :-1], self.vectors[:, -1:]
        return np.asarray(means * (counts * self.plda.psi / (counts * self.plda.psi + 1)), np.float32)

    def averaged(self, groups: Sequence[Ints], roster: Roster) -> "PldaModels":
        vectors = np.stack([self.vectors[group].mean(axis=0) for group in groups])
        vectors[:, -1] = vectors[:, -1].round()
        return replace(self, roster=roster, vectors=vectors)

    def scorer(self, tests: Any, top_c: int, threads: int) -> ProductScorer:
        """The log-likelihood ratio is linear in the test and in its squares, so it is one product of two vectors."""
        psi, seen = self.plda.psi, self._rescaled(self._test_vectors(tests), 1)
        counts, count_of = np.unique(self.vectors[:, -1], return_inverse=True)
        # For each number of recordings: how far a test should follow the enrolment, and its variance around that.
        shares = counts[:, None] * psi / (counts[:, None] * psi + 1)
        variances = 1 + psi / (counts[:, None] * psi + 1)
        expected = shares[count_of] * self._rescaled(self.vectors[:, :-1], self.vectors[:, -1:])
        slopes = expected / variances[count_of]
        of_models = (np.log((1 + psi) / variances).sum(axis=1)[count_of] - np.vecdot(slopes, expected)) / 2
        of_tests = seen**2 @ (1 / (1 + psi) - 1 / variances).T / 2
        models = _side_by_side(slopes, count_of[:, None] == np.arange(len(counts)), of_models[:, None])
        return ProductScorer(models, _side_by_side(seen, of_tests, np.ones((len(seen), 1))), threads)

    def _test_vectors(self, tests: Any) -> Floats:
        """A model that serves as a test is one recording, at the mean of its enrolment."""
        if isinstance(tests, PldaModels) and tests.space == self.space:
            return tests.vectors[:, :-1].astype(np.float64)
        if not isinstance(tests, Embeddings):
            raise InputError(f"these models are scored on embeddings or on models of the same PLDA, not {tests.source}")
        replace(self.plda, trained_on=self.origin).check_takes(tests.vectors.shape[1], tests.origin, tests.source)
        return self.plda.transformed(tests.vectors)

    def _rescaled(self, vectors: Floats, counts: Floats | int) -> Floats:
        if not self.plda.rescales:
            return vectors
        squares = (vectors**2 / (self.plda.psi + 1 / counts)).mean(axis=1, keepdims=True)
        return np.asarray(vectors / np.sqrt(np.maximum(squares, 1e-300)))


def _side_by_side(*blocks: Any) -> Floats:
    return np.concatenate(blocks, axis=1, dtype=np.float32, casting="same_kind")


def enrol(plda: Plda, embeddings: Embeddings, enrolment: Enrolment | None) -> PldaModels:
    """Without a plan each utterance is a model."""
    plda.check_takes(embeddings.vectors.shape[1], embeddings.origin, embeddings.source)
    roster = enrolment.models if enrolment else replace(embeddings.roster, enrolment=embeddings.roster.ids)
    utterances = enrolment.utterances if enrolment else np.arange(len(roster))
    counts = enrolment.counts if enrolment else np.ones(len(roster), int)
    vectors = np.empty((len(roster), len(plda.mean) + 1), np.float32)
    vectors[:, -1] = counts
    for models, rows in batches_of_groups(utterances, counts, BLOCK_ROWS):
        own = embeddings.vectors[rows]
        if plda.averages_first:
            vectors[models, :-1] = plda.transformed(means_of_runs(own, counts[models]))
        else:
            vectors[models, :-1] = means_of_runs(plda.transformed(own), counts[models])
    return PldaModels(roster, vectors, plda, embeddings.origin)
