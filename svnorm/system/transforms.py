"""The transforms that a system can run, by the kinds that its description names."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from svnorm.backends.cosine import Embeddings
from svnorm.backends.gmm.ubm import Ubm
from svnorm.io.models import read_whitening
from svnorm.system.description import Part
from svnorm.tables.features import Features
from svnorm.tables.roster import Roster


class Transform(Protocol):
    """From features or embeddings to embeddings. Its archive is named after its kind."""

    @property
    def ubm(self) -> Ubm | None: ...

    @property
    def part(self) -> Part: ...

    def apply(self, inputs: Any) -> Embeddings: ...


class WhitenedSupervectors:
    def __init__(self, path: Path) -> None:
        self.whitening = whitening = read_whitening(path)
        self.ubm = whitening.ubm
        settings = {"top_components": whitening.top_components, "relevance": whitening.relevance}
        self.part = Part("whitening", {"posterior_power": whitening.power, **settings}, whitening.id)

    def apply(self, inputs: Features) -> Embeddings:
        batches = list(self.whitening.embed(inputs))
        roster = Roster.joined([batch.roster for batch in batches], "recording")
        return replace(batches[0], roster=roster, vectors=np.concatenate([batch.vectors for batch in batches]))


TRANSFORMS: dict[str, Callable[[Path], Transform]] = {"whitening": WhitenedSupervectors}


def transform_kinds(origin: str) -> list[str]:
    """The transforms that embeddings of this origin have been through."""
    return [kind for kind in TRANSFORMS if f"{kind}-" in origin]
