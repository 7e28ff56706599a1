"""What all back ends share whose model is one vector, made from embeddings."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from svnorm.arrays import Floats
from svnorm.backends.enrolment import Enrolment
from svnorm.errors import InputError
from svnorm.tables.roster import Roster

if TYPE_CHECKING:
    from svnorm.backends.cosine import Embeddings


@dataclass(frozen=True, eq=False)
class VectorModels(ABC):
    can_be_tests: ClassVar[bool] = True
    is_symmetric: ClassVar[bool] = False

    roster: Roster
    vectors: Floats
    source: str = field(default="the models", kw_only=True)
    notes: Mapping[str, float] = field(default_factory=dict, kw_only=True)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, roster=self.roster[rows], vectors=self.vectors[rows])

    @classmethod
    @abstractmethod
    def made_from(cls, embeddings: "Embeddings", enrolment: Enrolment | None, background: "Embeddings | None") -> Self:
        """For enroll-embeddings. It may learn from the background. Without a plan each utterance is a model."""

    @property
    @abstractmethod
    def space(self) -> str: ...

    @property
    def ubm(self) -> None:
        return None

    def score_space(self, top_c: int) -> str:
        return self.space

    def parameters(self, rows: slice) -> Floats:
        return self.vectors[rows]

    def with_parameters(self, roster: Roster, parameters: Floats) -> Self:
        return replace(self, roster=roster, vectors=parameters)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return self

    def distances(self) -> Floats:
        raise InputError(f"{self.source} holds models of embeddings, which have no distance from a UBM")
