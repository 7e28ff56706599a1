"""Frames against the UBM: posterior statistics, and each frame's best components.

Every log-likelihood is a product of [x, x * x, 1] with a fixed matrix, on centred frames and in bits.
"""

from typing import Any, NamedTuple

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.backends.gmm.ubm import Ubm
from svnorm.errors import InputError
from svnorm.simd import (
    BITS_PER_NAT,
    TILE_ROWS,
    WIDTH,
    aligned_zeros,
    at_least,
    bit_count,
    exp2,
    fill,
    highest,
    if_below,
    kernel,
    load,
    lowest_bit,
    maximum,
    multiply_add,
    multiply_tile,
    padded,
    store,
    total,
)

BLOCK_FRAMES = 8 * TILE_ROWS  # The likelihoods of this many frames stay in the cache.
FEW = 4  # Of 64 components, seldom more than this matter to a frame.
NEGLIGIBLE_POSTERIOR = 1e-6
IMPOSSIBLE = -1e34  # This is below the likelihood of any feature that is allowed.
LARGEST_FEATURE = 1e9


class Aligner(NamedTuple):
    """A UBM laid out for the kernels."""

    centre: Floats
    panels: Floats  # (components / WIDTH, 2 * dimension + 1, WIDTH)
    means: Floats
    inverse_deviations: Floats
    log_peaks: Floats


def make_aligner(ubm: Ubm) -> Aligner:
    components, dimension = ubm.means.shape
    means, precisions = ubm.means - ubm.centre, 1 / ubm.variances
    constants = ubm.log_peaks - 0.5 * (means**2 * precisions).sum(axis=1)
    matrix = np.zeros((padded(components), 2 * dimension + 1))
    matrix[:components] = BITS_PER_NAT * np.column_stack([means * precisions, -0.5 * precisions, constants])
    matrix[components:, -1] = IMPOSSIBLE
    panels = aligned_zeros(len(matrix) // WIDTH, 2 * dimension + 1, WIDTH)
    panels[:] = matrix.reshape(len(panels), WIDTH, -1).transpose(0, 2, 1)
    return Aligner(ubm.centre, panels, np.ascontiguousarray(ubm.means), 1 / ubm.deviations, ubm.log_peaks)


def _check_frames(frames: Floats, aligner: Aligner) -> None:
    """The kernels check no index, and rely on the frames being as this requires."""
    if frames.shape[1] != len(aligner.centre):
        raise InputError(f"the features have {frames.shape[1]} dimensions, and the UBM has {len(aligner.centre)}")
    if not np.maximum(frames.max(initial=0), -frames.min(initial=0)) <= LARGEST_FEATURE:
        raise InputError(f"the features hold NaN or a value beyond {LARGEST_FEATURE:g}. Scale them down.")


def _workspace(aligner: Aligner) -> tuple[Floats, Floats]:
    """Room for a block's rows of [x, x * x, 1], and for their likelihoods."""
    panels, depth, _ = aligner.panels.shape
    # The extra lanes keep the rows of likelihoods out of each other's cache sets.
    return aligned_zeros(BLOCK_FRAMES, padded(depth + 1)), aligned_zeros(BLOCK_FRAMES, (panels + 1) * WIDTH)


def posterior_sums(
    frames: Floats, aligner: Aligner, order: int, negligible: float = NEGLIGIBLE_POSTERIOR
) -> tuple[float, Floats, Floats]:
    """The log-likelihood, and per component the posterior count and sums of centred x (and x * x at order 2)."""
    components, dimension = aligner.means.shape
    _check_frames(frames, aligner)
    rows, likelihoods = _workspace(aligner)
    counts = np.zeros(components)
    sums = aligned_zeros(components, padded(order * dimension))
    bits = _accumulate(frames, aligner, rows, likelihoods, negligible, counts, sums)
    return bits / BITS_PER_NAT, counts, sums[:, : order * dimension]


def best_components(frames: Floats, aligner: Aligner, top: int) -> tuple[Ints, Floats]:
    """Each frame's `top` components in no order, and the log2 of their posteriors among themselves."""
    _check_frames(frames, aligner)
    rows, likelihoods = _workspace(aligner)
    shortlist = np.empty(len(aligner.means) + FEW, np.int32)
    chosen = np.empty((len(frames), top), np.int32)
    log_posteriors = np.empty((len(frames), top))
    _select(frames, aligner, rows, likelihoods, shortlist, chosen, log_posteriors)
    log_posteriors -= log_posteriors.max(axis=1, keepdims=True)
    log_posteriors -= np.log(np.exp(log_posteriors).sum(axis=1, keepdims=True))
    return chosen, BITS_PER_NAT * log_posteriors


@kernel
def _block_likelihoods(frames: Floats, centre: Floats, panels: Floats, rows: Floats, likelihoods: Floats) -> None:
    dimension, depth, stride = len(centre), panels.shape[1], likelihoods.shape[1]
    for t in range(len(frames)):
        for k in range(dimension):
            rows[t, k] = frames[t, k] - centre[k]
        squares = rows[t, dimension:]
        for k in range(dimension):
            squares[k] = rows[t, k] * rows[t, k]
        squares[dimension] = 1
    for panel in range(len(panels)):
        for t in range(0, len(frames), TILE_ROWS):
            start = panel * depth * WIDTH
            multiply_tile(rows, t, depth, panels, start, likelihoods, t * stride + panel * WIDTH, stride)


@kernel
def _accumulate(
    frames: Floats, aligner: Aligner, rows: Floats, likelihoods: Floats, negligible: float, counts: Floats, sums: Floats
) -> float:
    stride, columns, width = likelihoods.shape[1], len(aligner.panels) * WIDTH, sums.shape[1]
    found = np.empty(columns + FEW, np.int32)
    bits = 0.0
    for first in range(0, len(frames), BLOCK_FRAMES):
        block = frames[first : first + BLOCK_FRAMES]
        _block_likelihoods(block, aligner.centre, aligner.panels, rows, likelihoods)
        for t in range(len(block)):
            best = highest(_lane_maxima(likelihoods, t * stride, columns))
            mass = fill(0)
            for i in range(t * stride, t * stride + columns, WIDTH):
                # The floor keeps denormals, which are slow, out of the sums.
                shares = exp2(maximum(load(likelihoods, i) - fill(best), fill(-60)))
                store(likelihoods, i, shares)
                mass = mass + shares
            whole = total(mass)
            bits += best + np.log2(np.float64(whole))
            count = _find_at_least(likelihoods, t * stride, columns, whole * negligible, found)
            scale = np.float32(1) / whole
            for n in range(count):
                c = np.uint32(found[n])
                posterior = likelihoods[t, c] * scale
                counts[c] += posterior
                for k in range(0, width, WIDTH):
                    i = c * width + k
                    store(sums, i, multiply_add(fill(posterior), load(rows, t * rows.shape[1] + k), load(sums, i)))
    return bits


@kernel
def _select(
    frames: Floats, aligner: Aligner, rows: Floats, likelihoods: Floats, found: Ints, chosen: Ints, exact: Floats
) -> None:
    """Shortlist in float32 and decide in float64, since a swap at the last place would move a score by 1e-3."""
    stride, columns, top = likelihoods.shape[1], len(aligner.panels) * WIDTH, chosen.shape[1]
    means, inverse_deviations = aligner.means, aligner.inverse_deviations
    for first in range(0, len(frames), BLOCK_FRAMES):
        block = frames[first : first + BLOCK_FRAMES]
        _block_likelihoods(block, aligner.centre, aligner.panels, rows, likelihoods)
        for t in range(len(block)):
            frame = first + t
            # At least `top` components reach the `top`-th highest of the lanes' maxima.
            maxima = _lane_maxima(likelihoods, t * stride, columns)
            for _ in range(min(top, WIDTH + 1) - 1):
                maxima = maxima + fill(IMPOSSIBLE) * (fill(1) - if_below(maxima, fill(highest(maxima)), fill(1)))
            # The threshold is lowered by more than float32's rounding, but never as far as the padding.
            threshold = highest(maxima)
            threshold = max(threshold - 0.05 - 1e-4 * abs(threshold), IMPOSSIBLE / 2)
            for n in range(_find_at_least(likelihoods, t * stride, columns, threshold, found)):
                c = found[n]
                distance = 0.0
                for k in range(frames.shape[1]):
                    distance += ((frames[frame, k] - means[c, k]) * inverse_deviations[c, k]) ** 2
                likelihood, place = aligner.log_peaks[c] - distance / 2, n
                if n >= top:  # The list is full, so this one competes with the worst in it.
                    place = 0
                    for other in range(1, top):
                        place = other if exact[frame, other] < exact[frame, place] else place
                if n < top or likelihood > exact[frame, place]:
                    chosen[frame, place], exact[frame, place] = c, likelihood


@kernel
def _lane_maxima(values: Floats, start: int, length: int) -> Any:
    maxima = load(values, start)
    for i in range(start + WIDTH, start + length, WIDTH):
        maxima = maximum(maxima, load(values, i))
    return maxima


@kernel
def _find_at_least(values: Floats, start: int, length: int, threshold: float, found: Ints) -> int:
    """List the places that reach the threshold, and return how many there are. `found` needs FEW spare items."""
    count = 0
    for first in range(0, length, 64):
        word = np.uint64(0)
        for i in range(first, min(first + 64, length), WIDTH):
            word |= at_least(load(values, start + i), fill(threshold)) << np.uint64(i - first)
        # Writing FEW places at a time, whether the word has them or not, saves mispredicted branches.
        end, count = count, count + bit_count(word)
        while True:
            for _ in range(FEW):
                found[np.uint64(end)] = first + lowest_bit(word)
                end += 1
                word &= word - np.uint64(1)
            if end >= count:
                break
    return count
