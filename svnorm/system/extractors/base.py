"""What an extractor offers to systems and to extract-embeddings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from svnorm.arrays import Floats
from svnorm.backends.gmm.ubm import Ubm
from svnorm.io.audio import Audio
from svnorm.system.description import Part
from svnorm.tables.roster import Roster

if TYPE_CHECKING:
    from svnorm.frontend.speech.detector import Speech


@dataclass(frozen=True, eq=False)
class Extracted:
    """What an extractor makes of one recording. Speakers keep these, so that their models can be made again."""

    rows: Floats  # its frames, or one embedding
    frames: int
    bandwidth: float = 0
    snr: float = 0


class Extractor(Protocol):
    """An extractor is a class of this form, and a line in `registry.py`."""

    files: ClassVar[tuple[str, ...]]  # its own archives, in the subsystem's folder
    enrolment_file: ClassVar[str]  # in which a recipe keeps the targets' recordings
    same_voice: ClassVar[float]  # the cosine of supervectors above which two recordings are taken for one voice

    @classmethod
    def of_system(cls, settings: Mapping[str, Any], folder: Path) -> Self: ...

    @classmethod
    def of_model(cls, model: Path) -> Self | None:
        """For extract-embeddings, if it makes embeddings and this is its kind of model."""

    @staticmethod
    def part_behind(ubm: Ubm | None, origin: str) -> Part | None:
        """Its description, if it made what the models with this UBM or this origin come from."""

    @staticmethod
    def frame_seconds(settings: Mapping[str, Any]) -> float: ...

    def extract(self, audio: Audio, speech: "Speech | None") -> Extracted:
        """Without `speech`, from all of the audio."""

    def gather(self, ids: Sequence[str], extracted: Sequence[Extracted]) -> Any:
        """Several recordings' results as one input of the next stage."""

    @staticmethod
    def stored_in(path: Path) -> tuple[Roster, Callable[[int], Floats]]:
        """The utterances of a recipe's archive, and a function that reads the rows of one."""
