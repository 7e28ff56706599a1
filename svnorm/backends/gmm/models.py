"""Speaker models that differ from the UBM in their means alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from svnorm import limits
from svnorm.arrays import Floats, Ints, Sliceable, spans, take_rows
from svnorm.backends.base import Scorer, StoredModels
from svnorm.backends.enrolment import Enrolment
from svnorm.backends.gmm.ubm import Ubm
from svnorm.errors import InputError
from svnorm.tables.features import Features
from svnorm.tables.roster import Roster
from svnorm.tables.spaces import extended, id_of

DEFAULT_RELEVANCE = 16.0
UBM_ARRAYS = ("weights", "means", "variances")


@dataclass(frozen=True, eq=False)
class GmmModels:
    kind: ClassVar[str] = "gmm"
    can_be_tests: ClassVar[bool] = False
    is_symmetric: ClassVar[bool] = False

    roster: Roster
    ubm: Ubm
    offsets: Sliceable  # (models, components, dimension): from the UBM's means, in its standard deviations
    references: Sliceable | None = None  # Offsets of each model's own reference (CWHS). None means the UBM.
    source: str = "the models"
    notes: Mapping[str, float] = field(default_factory=dict)
    relevance: float | None = None
    reference_pool: str = ""  # the id of the pool that the references were adapted from

    @property
    def origin(self) -> str:
        return ""

    @property
    def space(self) -> str:
        suffix = "" if self.references is None else "-cwhs"
        return extended(self.ubm.id, suffix, relevance=self.relevance, reference_pool=self.reference_pool)

    def score_space(self, top_c: int) -> str:
        return extended(self.space, top_c=top_c)

    def stored(self) -> StoredModels:
        own = {"offsets": self.offsets} | ({} if self.references is None else {"references": self.references})
        shared = {f"ubm/{name}": getattr(self.ubm, name) for name in UBM_ARRAYS}
        settings = {"relevance": self.relevance, "reference_pool": self.reference_pool}
        return StoredModels(self.roster, own, shared, {"feature_settings": dict(self.ubm.settings), **settings})

    @classmethod
    def from_stored(cls, stored: StoredModels) -> "GmmModels":
        details = stored.details
        weights, means, variances = (stored.shared[f"ubm/{name}"] for name in UBM_ARRAYS)
        return cls(
            stored.roster,
            Ubm(weights, means, variances, details["feature_settings"]),
            stored.own["offsets"],
            stored.own.get("references"),
            stored.source,
            details.get("notes", {}),
            details["relevance"],
            details["reference_pool"],
        )

    def parameters(self, rows: slice) -> Floats:
        """Each model's offsets or, if it has a reference, a pair of its own and the reference's."""
        offsets = np.asarray(self.offsets[rows])
        return offsets if self.references is None else np.stack([offsets, self.references[rows]], axis=1)

    def means(self, rows: slice) -> Floats:
        return np.asarray(self.ubm.means + self.offsets[rows] * self.ubm.deviations)

    def with_parameters(self, roster: Roster, parameters: Floats) -> "GmmModels":
        """Models that have references are taken to be adapted from cohorts of these."""
        if parameters.ndim == 3:
            return replace(self, roster=roster, offsets=parameters)
        offsets, references = np.ascontiguousarray(parameters.swapaxes(0, 1))
        return replace(self, roster=roster, offsets=offsets, references=references, reference_pool=id_of(self.roster))

    def with_settings(self, settings: Mapping[str, Any]) -> "GmmModels":
        return replace(self, relevance=settings["relevance"])

    def enrol(self, inputs: Features, enrolment: Enrolment) -> "GmmModels":
        from svnorm.backends.gmm.adaptation import adapt  # numba is slow to import

        assert self.relevance is not None
        batches = list(adapt(self.ubm, inputs, enrolment, self.relevance))
        roster = Roster.joined([batch.roster for batch in batches], "model")
        return self.with_parameters(roster, np.concatenate([batch.offsets[:] for batch in batches]))

    def distances(self) -> Floats:
        """In closed form: the weighted sum of the components' own distances, which bounds that of the mixtures."""
        return np.concatenate(
            [np.einsum("mcd,mcd,c->m", block, block, self.ubm.weights) for _, block in self._blocks()]
        )

    def points(self) -> Floats:
        """The weighted mean vectors, less the UBM's."""
        scale = self.ubm.weights[:, None] * self.ubm.deviations
        return np.concatenate([np.einsum("mcd,cd->md", block, scale) for _, block in self._blocks()])

    def supervectors(self) -> Floats:
        limits.check_matrix_size(len(self.roster), self.ubm.means.size, limits.CELLS_IN_MEMORY, "Use fewer models.")
        vectors = np.empty(self.offsets.shape, np.float32)
        for rows, block in self._blocks():
            np.multiply(block, np.sqrt(self.ubm.weights, dtype=np.float32)[:, None], out=vectors[rows])
        return vectors.reshape(len(vectors), -1)

    def averaged(self, groups: Sequence[Ints], roster: Roster) -> "GmmModels":
        def average(offsets: Sliceable) -> Floats:
            return np.stack([take_rows(offsets, group).mean(axis=0) for group in groups])

        references = None if self.references is None else average(self.references)
        return replace(self, roster=roster, offsets=average(self.offsets), references=references)

    def scorer(self, tests: Any, top_c: int, threads: int) -> Scorer:
        from svnorm.backends.gmm.scoring import GmmScorer  # numba is slow to import

        if not isinstance(tests, Features):
            raise InputError(f"GMM models are scored on features, and {tests.source} holds none")
        tests.check_settings(self.ubm.settings, "the models' UBM")
        scorer = GmmScorer(self.ubm, self.offsets, tests, top_c, threads)
        if self.references is None:
            return scorer
        return _Difference(scorer, GmmScorer(self.ubm, self.references, tests, top_c, threads))

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        return ((rows, self.offsets[rows]) for rows in spans(len(self.roster), 64))


@dataclass(frozen=True)
class _Difference:
    """Model against reference is model against UBM, less reference against UBM."""

    model: Scorer
    reference: Scorer

    @property
    def shape(self) -> tuple[int, ...]:
        return self.model.shape

    def __getitem__(self, key: Any) -> Any:
        return self.model[key] - self.reference[key]

    def pairs(self, model_rows: Ints, test_rows: Ints) -> Floats:
        return self.model.pairs(model_rows, test_rows) - self.reference.pairs(model_rows, test_rows)
