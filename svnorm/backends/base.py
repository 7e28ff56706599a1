"""What a back end offers to the rest of svnorm."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

from svnorm.arrays import Floats, Ints, Sliceable
from svnorm.backends.enrolment import Enrolment
from svnorm.backends.gmm.ubm import Ubm
from svnorm.tables.groups import Clusters
from svnorm.tables.roster import Roster
from svnorm.tables.scores import DenseScores, PairScores
from svnorm.tables.trials import Trials

DEFAULT_TOP_C = 5


class Scorer(Sliceable, Protocol):
    """A (tests, models) matrix that is computed as it is sliced."""

    def pairs(self, model_rows: Ints, test_rows: Ints) -> Floats: ...


class StoredModels(NamedTuple):
    """Models as an archive holds them."""

    roster: Roster
    own: Mapping[str, Sliceable]  # arrays with a row for each model
    shared: Mapping[str, Floats]
    details: Mapping[str, Any]
    source: str = "the models"


class Models(Protocol):
    """A back end is a class of this form, and a line in `registry.py`. One for embeddings extends `VectorModels`."""

    kind: ClassVar[str]
    can_be_tests: ClassVar[bool]  # whether a model can be scored on another, which then stands for its speech
    is_symmetric: ClassVar[bool]  # whether that score is the same both ways

    @property
    def roster(self) -> Roster: ...

    @property
    def source(self) -> str: ...

    @property
    def origin(self) -> str:
        """The id of what made the embeddings that they come from, if svnorm did."""

    @property
    def ubm(self) -> Ubm | None:
        """The UBM of the features that they come from, if they come straight from features."""

    @property
    def space(self) -> str:
        """Scores can be compared only within one space."""

    @property
    def notes(self) -> Mapping[str, float]:
        """What the report should say of these models' scores."""

    def score_space(self, top_c: int) -> str:
        """With whatever settings of the scoring change a score."""

    def stored(self) -> StoredModels: ...

    @classmethod
    def from_stored(cls, stored: StoredModels) -> Self: ...

    def parameters(self, rows: slice) -> Floats:
        """All that tells some of these models from others of their space, with a row for each."""

    def means(self, rows: slice) -> Floats:
        """What `dump` prints of some of these models."""

    def with_parameters(self, roster: Roster, parameters: Floats) -> Self:
        """Other models of this space."""

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """With those of a system's description, which an archive may not record."""

    def enrol(self, inputs: Any, enrolment: Enrolment) -> Self:
        """New models, from features or embeddings, made as these were."""

    def distances(self) -> Floats:
        """Each model's symmetric KL distance from the UBM."""

    def points(self) -> Floats:
        """A short vector per model, for the centroids of clusters."""

    def supervectors(self) -> Floats:
        """A vector per model, such that squared Euclidean distance stands for KL divergence."""

    def averaged(self, groups: Sequence[Ints], roster: Roster) -> Self:
        """A model for each group of rows: the average of its members."""

    def scorer(self, tests: Any, top_c: int, threads: int) -> Scorer: ...


def score_all(models: Models, tests: Any, top_c: int = DEFAULT_TOP_C, threads: int = 1) -> DenseScores:
    """Every model on every test. Nothing is computed until the values are sliced."""
    return DenseScores(models.roster, tests.roster, models.scorer(tests, top_c, threads), models.score_space(top_c))


def score_listed(
    models: Models, tests: Any, trials: Trials, top_c: int = DEFAULT_TOP_C, threads: int = 1
) -> PairScores:
    """The trials must be rows of these models and tests; see `Trials.against`."""
    values = models.scorer(tests, top_c, threads).pairs(trials.model_rows, trials.test_rows)
    return PairScores(trials, values, models.score_space(top_c), notes=models.notes)


SomeModels = TypeVar("SomeModels", bound=Models)


def representatives_of(clusters: Clusters, models: SomeModels) -> SomeModels:
    groups = [
        models.roster.locate(clusters.models[rows], "clustered model", "the models")
        for rows in clusters.representative_rows()
    ]
    return models.averaged(groups, clusters.representatives())
