"""Log-likelihood ratios of WIDTH models at once, from products of 16-bit integers. `entries.py` has the terms."""

from typing import NamedTuple

import numpy as np

from svnorm.arrays import Bools, Floats, Ints
from svnorm.backends.gmm.entries import Entries
from svnorm.simd import (
    BITS_PER_NAT,
    LINE_FLOATS,
    TILE_ROWS,
    WIDTH,
    aligned_zeros,
    broadcast,
    exp2,
    exponent,
    fill,
    from_integers,
    kernel,
    load,
    mantissa,
    maximum,
    minimum,
    multiply_add,
    multiply_tile,
    prefetch,
    store,
)

# Exponents are clipped to float32's range. A frame whose sum comes near either end may have been cut.
CLIPPED_BITS, TRUSTED_BITS = 110, 70
RUN_ROWS = 16 * TILE_ROWS
# Vectors are rounded at this length, so that no value overflows 16 bits, and no product of two overflows 32.
INTEGER_LENGTH = 32_000


class RoundedEntries(NamedTuple):
    """`Entries` whose z is in integers."""

    starts: Ints
    frames: Ints
    log_posteriors: Floats
    pairs: Ints  # z in pairs of 16 bits, and then the zero that `multiply_tile` adds.
    steps: Floats  # What one unit of each z stands for.


def rounded(entries: Entries) -> RoundedEntries:
    pairs = np.zeros((len(entries.z), _pair_count(entries.z.shape[1]) + 1), np.int32)
    steps = _round_rows(entries.z, pairs.view(np.int16))
    return RoundedEntries(entries.starts, entries.frames, entries.log_posteriors, pairs, steps)


def entries_of(entries: RoundedEntries, is_kept: Bools) -> RoundedEntries:
    """The entries of some frames, which are numbered anew."""
    kept, starts = _kept_entries(entries.frames, entries.starts, is_kept)
    new_numbers = np.cumsum(is_kept, dtype=np.uint32) - is_kept
    return RoundedEntries(
        starts,
        new_numbers.take(entries.frames.take(kept)),
        entries.log_posteriors.take(kept),
        entries.pairs.take(kept, axis=0),
        entries.steps.take(kept),
    )


@kernel
def _kept_entries(frames: Ints, starts: Ints, is_kept: Bools) -> tuple[Ints, Ints]:
    """Their rows, followed by the spare ones, and where each component's start among them."""
    kept, new_starts, count = np.empty(len(frames), np.int64), np.zeros_like(starts), 0
    for c in range(len(starts) - 1):
        for entry in range(starts[c], starts[c + 1]):
            kept[count] = entry
            count += is_kept[frames[np.uint64(entry)]]
        new_starts[c + 1] = count
    spare = np.arange(starts[-1], len(frames))
    kept[count : count + len(spare)] = spare
    return kept[: count + len(spare)], new_starts


def rounding_variances(entries: RoundedEntries, frame_count: int) -> Floats:
    """What rounding both vectors adds to each frame's ratio, in nats squared, for offsets of length 1."""
    variances = np.exp2(entries.log_posteriors) * np.square(entries.steps / BITS_PER_NAT) / 6
    return np.asarray(np.bincount(entries.frames, variances, frame_count), float)


def offset_lengths(panels: Floats, weights: Floats) -> Floats:
    """Each model's root mean square over the components."""
    return np.asarray(np.sqrt(weights.astype(np.float32) @ panels[:, :, -1] * (-2 / BITS_PER_NAT)).ravel())


def panel_depth(dimension: int) -> int:
    return _pair_count(dimension) + 2


def _pair_count(dimension: int) -> int:
    return (dimension + 1) // 2


@kernel
def _round_rows(exact: Floats, integers: Ints) -> Floats:
    """Each row in steps of its length over INTEGER_LENGTH. It returns those steps."""
    steps, length = np.empty(len(exact), np.float32), exact.shape[1]
    # The square roots have a loop of their own, so that the others need not wait for them.
    for row in range(len(exact)):
        square = np.float32(1e-30)
        for k in range(length):
            square += exact[row, k] * exact[row, k]
        steps[row] = square
    steps[:] = np.sqrt(steps) / np.float32(INTEGER_LENGTH)
    for row in range(len(exact)):
        scale = np.float32(1) / steps[row]
        for k in range(length):
            integers[row, k] = np.int32(np.rint(exact[row, k] * scale))
    return steps


def pack_panel(offsets: Floats, panel: Floats) -> None:
    """Up to WIDTH models, as (components, [d in pairs of 16 bits, d's step, -d.d / 2 in bits], WIDTH)."""
    models, components, dimension = offsets.shape
    pairs = np.zeros((models * components, panel.shape[1] - 2), np.int32)
    steps = _round_rows(offsets.reshape(-1, dimension), pairs.view(np.int16)).reshape(models, -1).T
    panel.view(np.int32)[:, :-2, :models] = pairs.reshape(models, components, -1).transpose(1, 2, 0)
    panel[:, -2, :models] = steps
    panel[:, -1, :models] = -BITS_PER_NAT / 2 * (steps * INTEGER_LENGTH) ** 2


def panel_sums(entries: RoundedEntries, lengths: Ints, panels: Floats) -> Floats:
    """Each model's ratios summed over consecutive runs of frames, or NaN where float32 ran out of range."""
    bounds = np.append(0, np.cumsum(lengths))
    sums = np.zeros((len(lengths), len(panels) * WIDTH))
    ratios = aligned_zeros(int(bounds[-1]), WIDTH)
    scratch = aligned_zeros(RUN_ROWS, WIDTH)
    _panel_sums(entries, bounds, panels, ratios, scratch, sums)
    return sums / BITS_PER_NAT


@kernel
def _panel_sums(
    entries: RoundedEntries, bounds: Ints, panels: Floats, ratios: Floats, scratch: Floats, sums: Floats
) -> None:
    starts, frames, log_posteriors, pairs, entry_steps = entries
    components, depth = panels.shape[1], panels.shape[2]
    for panel in range(len(panels)):
        # First, each component adds its term to the ratio of every frame that chose it.
        for c in range(components):
            start = (panel * components + c) * depth * WIDTH
            ahead = start + depth * WIDTH
            steps, penalties = load(panels, ahead - 2 * WIDTH), load(panels, ahead - WIDTH)
            for first in range(starts[c], starts[c + 1], RUN_ROWS):
                # Many products come first and then many exponentials, so that neither waits for the other.
                count = min(RUN_ROWS, starts[c + 1] - first)
                for row in range(0, count, TILE_ROWS):
                    for r in range(TILE_ROWS):
                        for line in range(0, WIDTH, LINE_FLOATS):
                            prefetch(ratios, frames[np.uint64(first + row + r)] * WIDTH + line)
                            prefetch(panels, ahead + r * WIDTH + line)
                    ahead = min(ahead + TILE_ROWS * WIDTH, start + 2 * depth * WIDTH)
                    multiply_tile(pairs, first + row, depth - 2, panels, start, scratch, row * WIDTH, WIDTH)
                for r in range(count):
                    products = from_integers(load(scratch, r * WIDTH)) * steps
                    offset = penalties + broadcast(log_posteriors, first + r)
                    bits = multiply_add(products, broadcast(entry_steps, first + r), offset)
                    bits = minimum(maximum(bits, fill(-CLIPPED_BITS)), fill(CLIPPED_BITS))
                    i = frames[np.uint64(first + r)] * WIDTH
                    store(ratios, i, load(ratios, i) + exp2(bits))
        # Then each run of frames takes one logarithm, of the product of its ratios. The product's exponent is kept
        # apart, so that it cannot overflow. `ratios` is left as zeros for the next panel.
        for piece in range(len(bounds) - 1):
            product, whole_bits, extreme = fill(1), fill(0), fill(0)
            for first in range(bounds[piece], bounds[piece + 1], 100):
                for frame in range(first, min(first + 100, bounds[piece + 1])):
                    ratio = load(ratios, frame * WIDTH)
                    store(ratios, frame * WIDTH, fill(0))
                    bits, product = exponent(ratio), product * mantissa(ratio)
                    whole_bits, extreme = whole_bits + bits, maximum(extreme, bits * bits)
                whole_bits, product = whole_bits + exponent(product), mantissa(product)
            store(scratch, 0, product)
            store(scratch, WIDTH, whole_bits)
            store(scratch, 2 * WIDTH, extreme)
            for lane in range(WIDTH):
                value = scratch[1, lane] + np.log2(np.float64(scratch[0, lane]))
                sums[piece, panel * WIDTH + lane] = value if scratch[2, lane] < TRUSTED_BITS**2 else np.nan
