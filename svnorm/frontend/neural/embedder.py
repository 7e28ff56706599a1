"""From a recording to its embedding and its quality."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svnorm.arrays import Floats, Ints, Samples
from svnorm.backends.cosine import Embeddings, vector_digests
from svnorm.errors import InputError
from svnorm.frontend.neural.conditions import TELEPHONE, bandwidth_and_snr
from svnorm.frontend.neural.filterbank import RATE, frame_centres, mel_energies, network_input
from svnorm.frontend.neural.network import Network
from svnorm.frontend.neural.telephone import filled_views
from svnorm.frontend.resampling import at_rate
from svnorm.frontend.speech.errors import NoSpeechError
from svnorm.tables.roster import Roster

if TYPE_CHECKING:
    from svnorm.frontend.speech.detector import Speech

LOWEST_RATE = 8000
FEWEST_FRAMES = 10
PIECE_FRAMES = 3000  # The network's memory grows with its input, so longer speech is averaged over equal pieces.


@dataclass(frozen=True)
class Embedded:
    vector: Floats
    frames: int
    bandwidth: float
    snr: float


@dataclass(frozen=True)
class Embedder:
    network: Network

    def embed(self, samples: Samples, rate: int, speech: "Speech | None") -> Embedded:
        """From samples on the scale of 16-bit audio."""
        if rate < LOWEST_RATE:
            raise InputError(f"its rate of {rate} Hz is too low: {LOWEST_RATE} Hz are needed")
        if samples.min() == samples.max():
            raise NoSpeechError("it is silent: all its samples are equal")
        samples = at_rate(samples, rate, RATE)
        centres = frame_centres(len(samples))
        frames = np.flatnonzero(speech.is_kept_at(centres)) if speech else np.arange(len(centres))
        if len(frames) < FEWEST_FRAMES:
            raise NoSpeechError("it holds no speech")
        bandwidth, snr = bandwidth_and_snr(samples, frames)
        pieces = np.array_split(frames, -(-len(frames) // PIECE_FRAMES))
        vector = np.mean([self._piece(samples, piece, bandwidth) for piece in pieces], axis=0)
        if not np.isfinite(vector).all() or not vector.any():
            raise InputError(f"{self.network.source} gives it an embedding of zeros, NaN or infinity")
        return Embedded(vector, len(frames), bandwidth, snr)

    def gather(self, ids: Sequence[str], results: Sequence[Embedded]) -> Embeddings:
        vectors = np.array([one.vector for one in results], np.float32).reshape(len(ids), self.network.dimension)
        roster = Roster.of(
            ids,
            digests=vector_digests(vectors),
            frames=[one.frames for one in results],
            bandwidth=[one.bandwidth for one in results],
            snr=[one.snr for one in results],
        )
        return Embeddings(roster, vectors, "the recordings", self.network.id)

    def _piece(self, samples: Samples, frames: Ints, bandwidth: float) -> Floats:
        family = self.network.family
        energies = mel_energies(samples, frames, family.window) * np.float32(family.gain**2)
        views = filled_views(energies) if bandwidth == TELEPHONE else [energies]
        return np.asarray(np.mean([self.network(network_input(view)) for view in views], axis=0))
