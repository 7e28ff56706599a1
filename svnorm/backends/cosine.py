"""Cosine scoring of embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svnorm.arrays import Floats, Ints, batches_of_groups, spans
from svnorm.backends.base import StoredModels
from svnorm.backends.compensation import ARRAYS, SETTINGS, Compensation
from svnorm.backends.enrolment import Enrolment
from svnorm.backends.vectors import VectorModels
from svnorm.errors import InputError
from svnorm.parallel import map_in_order
from svnorm.tables.roster import Roster, digest
from svnorm.tables.spaces import extended

COSINE = "cosine"
BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Embeddings:
    roster: Roster
    vectors: Floats  # (utterances, dimension), float32
    source: str = "the embeddings"
    origin: str = ""  # the id of what made them, if svnorm did

    def __len__(self) -> int:
        return len(self.roster)

    def __getitem__(self, rows: Any) -> "Embeddings":
        return replace(self, roster=self.roster[rows], vectors=self.vectors[rows])


def vector_digests(vectors: Floats) -> Ints:
    """A digest for each row: a weighted sum of its bits, which is quick for a million rows."""
    weights = np.array([digest(str(column)) | 1 for column in range(vectors.shape[1])], np.uint64)
    blocks = [vectors[rows].view(np.uint32) @ weights for rows in spans(len(vectors), 1024)]
    return np.concatenate([np.empty(0, np.uint64), *blocks])


def unit_vectors(
    vectors: Floats, centre: Floats | None, roster: Roster, compensation: Compensation | None = None
) -> Floats:
    if centre is not None and centre.any():
        vectors = vectors - centre
    if compensation:
        vectors = compensation.apply(vectors, roster)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    usable = np.isfinite(lengths) & (lengths > 0)
    if not usable.all():
        raise InputError(f"the embedding {roster.ids[usable.argmin()]!r} is all zeros, or too large to scale")
    return np.asarray(vectors / lengths[:, None])


@dataclass(frozen=True, eq=False)
class CosineModels(VectorModels):
    """The vectors have unit length."""

    kind: ClassVar[str] = COSINE
    is_symmetric: ClassVar[bool] = True

    centre: Floats  # taken from every embedding before it is scaled
    origin: str = ""
    compensation: Compensation | None = None

    @classmethod
    def made_from(
        cls, embeddings: Embeddings, enrolment: Enrolment | None, background: Embeddings | None
    ) -> "CosineModels":
        return enrol(embeddings, enrolment, background)

    @property
    def space(self) -> str:
        compensation = map(np.ravel, vars(self.compensation).values()) if self.compensation else ()
        return f"{COSINE}-{digest(self.centre, self.origin, *compensation):016x}"

    def score_space(self, top_c: int) -> str:
        """The space's hash covers these settings. They are named so that an error can say which one differs."""
        settings = {"center": self.centre.any(), "compensate": self.compensation is not None}
        return extended(self.space, "", **{name: "true" if is_set else "false" for name, is_set in settings.items()})

    def stored(self) -> StoredModels:
        shared = {"centre": self.centre}
        details: dict[str, Any] = {"origin": self.origin}
        if self.compensation:
            shared |= {name: getattr(self.compensation, name) for name in ARRAYS}
            details["compensation"] = {name: getattr(self.compensation, name) for name in SETTINGS}
        return StoredModels(self.roster, {"vectors": self.vectors}, shared, details)

    @classmethod
    def from_stored(cls, stored: StoredModels) -> "CosineModels":
        vectors, centre = stored.own["vectors"][:], stored.shared["centre"]
        compensation = None
        if "compensation" in stored.details:
            directions, powers = (stored.shared[name] for name in ARRAYS)
            compensation = Compensation(directions, powers, **stored.details["compensation"])
        return cls(stored.roster, vectors, centre, stored.details["origin"], compensation, source=stored.source)

    def means(self, rows: slice) -> Floats:
        return self.vectors[rows]

    def enrol(self, inputs: Embeddings, enrolment: Enrolment) -> "CosineModels":
        return enrol(inputs, enrolment, replace(inputs, vectors=self.centre[None]), self.compensation)

    def points(self) -> Floats:
        return self.vectors

    def supervectors(self) -> Floats:
        return self.vectors

    def averaged(self, groups: Sequence[Ints], roster: Roster) -> "CosineModels":
        means = np.stack([self.vectors[group].mean(axis=0) for group in groups])
        return replace(self, roster=roster, vectors=unit_vectors(means, None, roster))

    def scorer(self, tests: Any, top_c: int, threads: int) -> "ProductScorer":
        if isinstance(tests, CosineModels):
            if tests.space != self.space:
                raise InputError(
                    "the two sets of models differ in space. Give both the same --center and --compensate."
                )
            return ProductScorer(self.vectors, tests.vectors, threads)
        if not isinstance(tests, Embeddings):
            raise InputError(f"these models are scored on embeddings, and {tests.source} holds none")
        _check_alike(tests, len(self.centre), self.origin)
        units = unit_vectors(tests.vectors, self.centre, tests.roster, self.compensation)
        return ProductScorer(self.vectors, units, threads)


def _check_alike(embeddings: Embeddings, dimension: int, origin: str) -> None:
    if embeddings.vectors.shape[1] != dimension:
        raise InputError(f"{embeddings.source} has {embeddings.vectors.shape[1]} dimensions, not {dimension}")
    if embeddings.origin != origin:
        raise InputError(f"{embeddings.source} comes from another network, UBM or whitening than the other inputs")


def enrol(
    embeddings: Embeddings,
    enrolment: Enrolment | None,
    background: Embeddings | None = None,
    compensation: Compensation | None = None,
) -> CosineModels:
    """Centre on the background's mean, scale to unit length, and average. Without a plan each utterance is a model."""
    centre = np.zeros(embeddings.vectors.shape[1], np.float32)
    if background is not None:
        centre = background.vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        _check_alike(embeddings, len(centre), background.origin)
    if enrolment is None:
        roster = replace(embeddings.roster, enrolment=embeddings.roster.ids)
        units = unit_vectors(embeddings.vectors, centre, roster, compensation)
    else:
        roster = enrolment.models
        units = unit_vectors(_summed_units(embeddings, enrolment, centre, compensation), None, roster)
    return CosineModels(roster, units, centre, embeddings.origin, compensation=compensation)


def as_models_and_tests(enrolment: Embeddings, tests: Embeddings) -> tuple[CosineModels, CosineModels]:
    """Each embedding by itself. Both sets, which may be one, are scaled in place, since they can be large."""
    centre = np.zeros(enrolment.vectors.shape[1], np.float32)
    _check_alike(tests, len(centre), enrolment.origin)
    for own in [enrolment] if tests is enrolment else [enrolment, tests]:
        for rows in spans(len(own), BLOCK_ROWS):
            own.vectors[rows] = unit_vectors(own.vectors[rows], None, own.roster[rows])
    roster = replace(enrolment.roster, enrolment=enrolment.roster.ids)
    models = CosineModels(roster, enrolment.vectors, centre, enrolment.origin)
    return models, replace(models, roster=tests.roster, vectors=tests.vectors, source=tests.source)


def _summed_units(
    embeddings: Embeddings, enrolment: Enrolment, centre: Floats, compensation: Compensation | None
) -> Floats:
    sums = np.empty((len(enrolment.models), len(centre)), np.float32)
    for models, rows in batches_of_groups(enrolment.utterances, enrolment.counts, BLOCK_ROWS):
        own = embeddings[rows]
        units = unit_vectors(own.vectors, centre, own.roster, compensation)
        if compensation:
            units *= compensation.weights(own.roster)[:, None]
        sums[models] = np.add.reduceat(units, enrolment.starts[models] - enrolment.starts[models.start])
    return sums


@dataclass(frozen=True)
class ProductScorer:
    models: Floats
    tests: Floats
    threads: int

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.tests), len(self.models)

    def __getitem__(self, key: Any) -> Floats:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return np.asarray(self.tests[rows] @ self.models[columns].T)

    def pairs(self, model_rows: Ints, test_rows: Ints) -> Floats:
        if len(model_rows) * 30 > len(self.models) * len(self.tests):  # a matrix product is that much faster per score
            return self[:][test_rows, model_rows]

        def score(batch: slice) -> Floats:
            return np.asarray(np.vecdot(self.models[model_rows[batch]], self.tests[test_rows[batch]]))

        parts = map_in_order(score, spans(len(model_rows), 512), self.threads)
        return np.concatenate([np.empty(0, np.float32), *parts])
