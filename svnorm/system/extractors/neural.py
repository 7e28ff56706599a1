"""Embeddings from an ONNX network."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from svnorm.arrays import Floats
from svnorm.backends.cosine import Embeddings
from svnorm.backends.gmm.ubm import Ubm
from svnorm.frontend.neural.embedder import Embedded, Embedder
from svnorm.frontend.neural.filterbank import HOP, RATE
from svnorm.frontend.neural.network import CAMPPLUS, FAMILIES, Network
from svnorm.io.archive import Archive
from svnorm.io.audio import Audio
from svnorm.io.features import read_embeddings
from svnorm.io.networks import read_network
from svnorm.system.description import Part
from svnorm.system.extractors.base import Extracted
from svnorm.tables.roster import Roster

if TYPE_CHECKING:
    from svnorm.frontend.speech.detector import Speech

MODEL = "model.h5"


class NeuralExtractor:
    files: ClassVar[tuple[str, ...]] = (MODEL,)
    enrolment_file: ClassVar[str] = "enroll.h5"
    same_voice: ClassVar[float] = 0.6

    def __init__(self, network: Network) -> None:
        self._embedder = Embedder(network)

    @classmethod
    def of_system(cls, settings: Mapping[str, Any], folder: Path) -> Self:
        return cls(_network(folder / MODEL, Archive(folder / MODEL).content_id))

    @classmethod
    def of_model(cls, model: Path) -> Self:
        return cls(read_network(model))

    @staticmethod
    def frame_seconds(settings: Mapping[str, Any]) -> float:
        return HOP / RATE

    @staticmethod
    def part_behind(ubm: Ubm | None, origin: str) -> Part | None:
        return Part("neural", {"network": origin}) if origin.startswith((CAMPPLUS, *FAMILIES)) else None

    def extract(self, audio: Audio, speech: "Speech | None") -> Extracted:
        embedded = self._embedder.embed(audio.decoded, audio.rate, speech)
        return Extracted(embedded.vector[None], embedded.frames, embedded.bandwidth, embedded.snr)

    def gather(self, ids: Sequence[str], extracted: Sequence[Extracted]) -> Embeddings:
        return self._embedder.gather(
            ids, [Embedded(one.rows[0], one.frames, one.bandwidth, one.snr) for one in extracted]
        )

    @staticmethod
    def stored_in(path: Path) -> tuple[Roster, Callable[[int], Floats]]:
        embeddings = read_embeddings([path])
        return embeddings.roster, lambda row: embeddings.vectors[row : row + 1]


@lru_cache(maxsize=2)
def _network(path: Path, content_id: str) -> Network:
    """A network is slow to open, and outlasts any change of a system's pool or threshold."""
    return read_network(path)
