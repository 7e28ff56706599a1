"""The trained back end: how an embedding is prepared, and the two covariances in a basis where both are diagonal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svnorm.arrays import Floats, spans
from svnorm.errors import InputError
from svnorm.tables.roster import digest

BLOCK_ROWS = 512
ARRAYS = ("centre", "projection", "offset", "mean", "transform", "psi")
SETTINGS = ("length_norm", "averages_first", "rescales", "trained_on")


@dataclass(frozen=True, eq=False)
class Preparation:
    """`(x - centre) @ projection.T + offset`, and then perhaps scaled to a length of the root of its dimension."""

    centre: Floats
    projection: Floats
    offset: Floats
    length_norm: bool

    def apply(self, vectors: Floats) -> Floats:
        prepared = np.empty((len(vectors), len(self.offset)))
        for rows in spans(len(vectors), BLOCK_ROWS):
            block = (vectors[rows] - self.centre) @ self.projection.T + self.offset
            if self.length_norm:
                block /= np.sqrt(np.maximum(np.vecdot(block, block) / len(self.offset), 1e-300))[:, None]
            prepared[rows] = block
        return prepared


@dataclass(frozen=True, eq=False)
class Plda:
    centre: Floats
    projection: Floats
    offset: Floats
    mean: Floats  # of the prepared embeddings
    transform: Floats  # After it the within-speaker covariance is the identity...
    psi: Floats  # ...and the between-speaker covariance is this diagonal.
    length_norm: bool = True
    # Kaldi departs from the book in two ways. It averages an enrolment before preparing it, and it scales each
    # transformed vector to the length that the model expects.
    averages_first: bool = False
    rescales: bool = False
    trained_on: str = ""  # the origin of its embeddings, if svnorm made them

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.centre, self.projection, self.offset, self.length_norm)

    @cached_property
    def id(self) -> str:
        arrays = [getattr(self, name).ravel() for name in ARRAYS]
        return f"plda-{digest(*arrays, repr([getattr(self, name) for name in SETTINGS])):016x}"

    def transformed(self, vectors: Floats) -> Floats:
        result = self.preparation.apply(vectors)
        for rows in spans(len(result), BLOCK_ROWS):
            result[rows] = (result[rows] - self.mean) @ self.transform.T
        return result

    def covariances(self) -> tuple[Floats, Floats]:
        """Within and between speakers, of the prepared embeddings."""
        inverse = np.linalg.inv(self.transform)
        return inverse @ inverse.T, inverse * self.psi @ inverse.T

    def check_takes(self, dimension: int, origin: str, source: str) -> None:
        if dimension != len(self.centre):
            raise InputError(f"{source} has {dimension} dimensions, and the PLDA takes {len(self.centre)}")
        if self.trained_on not in ("", origin):
            raise InputError(f"{source} comes from another network, UBM or whitening than the PLDA's embeddings")


def diagonalized(within: Floats, between: Floats) -> tuple[Floats, Floats]:
    """The `transform` and `psi` of two covariances, with the largest of `psi` first."""
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    psi, axes = np.linalg.eigh(whitening @ between @ whitening.T)
    return np.asarray(axes.T[::-1] @ whitening), np.asarray(np.maximum(psi[::-1], 0))
