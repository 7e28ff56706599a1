"""Two recordings, by the default model and its shipped calibration."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from svnorm.backends.base import score_all
from svnorm.backends.compensation import compensation_for
from svnorm.backends.cosine import CosineModels, enrol
from svnorm.errors import InputError
from svnorm.evaluation.shipped import has_shipped_calibration, shipped_calibration
from svnorm.frontend.neural.embedder import Embedded, Embedder
from svnorm.frontend.neural.filterbank import HOP, RATE
from svnorm.frontend.speech.rules import USUAL_RULES
from svnorm.io.networks import read_network
from svnorm.parallel import map_in_order, one_blas_thread
from svnorm.system.recordings import Recording, listen, named
from svnorm.tables.roster import Roster


@dataclass(frozen=True)
class Comparison:
    recordings: list[str]
    ratio: float  # a natural log-likelihood ratio
    accept: bool
    threshold: float
    seconds: list[float]  # of speech in each


def compare(
    first: Recording, second: Recording, model: Path, threshold: float, channel: int | None, threads: int = 1
) -> Comparison:
    embedder, pool = calibrated_chain(model)
    recordings = named([first, second])

    def embed(recording: tuple[str, Recording]) -> Embedded:
        heard = listen(*recording, channel, USUAL_RULES).check_enough()
        try:
            return embedder.embed(heard.audio.decoded, heard.audio.rate, heard.speech)
        except InputError as error:
            raise InputError(f"{heard.name} cannot be used: {error}") from None

    with one_blas_thread():
        both = embedder.gather(["first", "second"], list(map_in_order(embed, recordings, threads)))
        scores = score_all(enrol(both[:1], None, None, pool.compensation), both[1:]).as_pairs()
    ratio = float(shipped_calibration(0).ratios([scores])[0])
    seconds = (both.roster.frames * HOP / RATE).tolist()
    return Comparison([name for name, _ in recordings], ratio, ratio >= threshold, threshold, seconds)


def calibrated_chain(model: Path) -> tuple[Embedder, CosineModels]:
    """The extractor, and an empty pool that says how models are made."""
    status = model.stat()
    embedder = _embedder(model, status.st_ino, status.st_mtime_ns)
    dimension, origin = embedder.network.dimension, embedder.network.id
    no_vectors, centre = np.empty((0, dimension), np.float32), np.zeros(dimension, np.float32)
    pool = CosineModels(Roster.of([]), no_vectors, centre, origin, compensation=compensation_for(origin, dimension))
    if not has_shipped_calibration(pool.space):
        raise InputError(
            f"svnorm ships a calibration only for its default model, and {model} is another. Its scores need one from "
            f"labelled recordings, which makes a system too: svnorm recipe folder --model {model} AUDIO_DIR EXP"
        )
    return embedder, pool


@lru_cache(maxsize=1)
def _embedder(model: Path, *stamp: int) -> Embedder:
    return Embedder(read_network(model))
