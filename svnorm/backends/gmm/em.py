"""Training the UBM by expectation-maximization, streaming over the frames."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svnorm.arrays import Floats, spans, weighted_spans
from svnorm.backends.gmm.alignment import NEGLIGIBLE_POSTERIOR, Aligner, make_aligner, posterior_sums
from svnorm.backends.gmm.ubm import Statistics, Ubm
from svnorm.errors import InputError
from svnorm.parallel import map_in_order
from svnorm.tables.features import Features

BLOCK_FRAMES = 16_384  # A block is summed in float32, and the totals in float64.
FRAMES_PER_COMPONENT = 10  # Training refuses fewer.
STARVED_COUNT = 2.0
NEGLIGIBLE_IN_TRAINING = 1e-3  # Smaller posteriors are most of the sums' work, and half a percent of their weight.
VARIANCE_FLOOR = 1e-3  # It is a share of the variance of all frames.
SMALLEST_VARIANCE = 1e-8  # This is the floor for a feature that never varies.

log = logging.getLogger(__name__)


def statistics_of(frames: Floats, aligner: Aligner, order: int, negligible: float = NEGLIGIBLE_POSTERIOR) -> Statistics:
    components, dimension = aligner.means.shape
    whole = Statistics(0, 0.0, np.zeros(components), np.zeros((components, order * dimension)))
    for block in spans(len(frames), BLOCK_FRAMES):
        whole += Statistics(block.stop - block.start, *posterior_sums(frames[block], aligner, order, negligible))
    return whole


def accumulate(ubm: Ubm, features: Features, threads: int = 1) -> Statistics:
    """The E step."""
    features.check_settings(ubm.settings, "the UBM")
    aligner = make_aligner(ubm)

    def of_batch(batch: slice) -> Statistics:
        return statistics_of(features.read(batch), aligner, order=2, negligible=NEGLIGIBLE_IN_TRAINING)

    zero = statistics_of(np.empty((0, features.dimension), np.float32), aligner, order=2)
    return sum(map_in_order(of_batch, _batches(features), threads), zero)


def update(ubm: Ubm, statistics: Statistics, seed: int = 0) -> Ubm:
    """The M step."""
    _check_enough(statistics.frames, len(ubm.weights))
    counts = np.maximum(statistics.counts, 1e-10)
    means, squares = np.hsplit(statistics.sums / counts[:, None], 2)
    weights = counts / counts.sum()
    overall_variance = weights @ squares - (weights @ means) ** 2
    floor = np.maximum(VARIANCE_FLOOR * overall_variance, SMALLEST_VARIANCE)
    variances = np.maximum(squares - means**2, floor)
    updated = replace(ubm, weights=weights, means=means + ubm.centre, variances=variances)
    starved = np.flatnonzero(counts < STARVED_COUNT).tolist()
    return _reseeded(updated, starved, seed)


def _reseeded(ubm: Ubm, starved: list[int], seed: int) -> Ubm:
    """Give each starved component half of the heaviest one."""
    if not starved:
        return ubm
    log.info("reseeded %d starved components", len(starved))
    generator = np.random.default_rng(seed)
    weights, means, variances = ubm.weights.copy(), ubm.means.copy(), ubm.variances.copy()
    for component in starved:
        heaviest = int(weights.argmax())
        step = 0.2 * np.sqrt(variances[heaviest]) * generator.choice([-1, 1], means.shape[1])
        weights[[heaviest, component]] = weights[heaviest] / 2
        means[[heaviest, component]] = means[heaviest] + step, means[heaviest] - step
        variances[component] = variances[heaviest]
    return replace(ubm, weights=weights / weights.sum(), means=means, variances=variances)


def initial_ubm(features: Features, components: int, seed: int = 0) -> Ubm:
    """Means at random frames, each with the variance of all frames."""
    count = int(features.roster.frames.sum())
    _check_enough(count, components)
    picks = np.sort(np.random.default_rng(seed).choice(count, components, replace=False))
    # Moments are taken about a point near the mean, so that a large offset costs no precision.
    origin = features.read(slice(0, 1)).mean(axis=0, dtype=np.float64)
    mean, mean_square = np.zeros(features.dimension), np.zeros(features.dimension)
    means, seen = [], 0
    for batch in _batches(features):
        frames = features.read(batch) - origin
        own_picks = picks[(picks >= seen) & (picks < seen + len(frames))]
        means.append(frames[own_picks - seen] + origin)
        mean += frames.sum(axis=0) / count
        mean_square += np.einsum("ij,ij->j", frames, frames) / count
        seen += len(frames)
    variances = np.tile(np.maximum(mean_square - mean**2, SMALLEST_VARIANCE), (components, 1))
    return Ubm(np.full(components, 1 / components), np.concatenate(means), variances, features.settings)


def train(ubm: Ubm, features: Features, passes: int, seed: int = 0, threads: int = 1) -> Ubm:
    features.check_settings(ubm.settings, "the UBM")
    for number in range(1, passes + 1):
        statistics = accumulate(ubm, features, threads)
        ubm = update(ubm, statistics, seed)
        log.info("pass %d of %d: %s", number, passes, describe(statistics))
    return ubm


def describe(statistics: Statistics) -> str:
    return f"log-likelihood {statistics.log_likelihood / statistics.frames:.5f} per frame, {statistics.frames} frames"


def _batches(features: Features) -> Iterator[slice]:
    return weighted_spans(features.roster.frames, BLOCK_FRAMES)


def _check_enough(frames: int, components: int) -> None:
    if frames < FRAMES_PER_COMPONENT * components:
        raise InputError(
            f"found {frames} frames, and {components} components need at least "
            f"{FRAMES_PER_COMPONENT * components}. Add speech, or lower --num-gauss."
        )
