"""Log-likelihood ratios of a few models, one at a time, in floats. `entries.py` has the terms."""

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.backends.gmm.entries import Entries
from svnorm.simd import (
    BITS_PER_NAT,
    WIDTH,
    aligned_zeros,
    exp2,
    exponent,
    fill,
    kernel,
    load,
    mantissa,
    maximum,
    multiply_add,
    prefetch,
    store,
    total,
)


def listed_sums(entries: Entries, frame_count: int, top: int, offsets: Floats, models: Ints) -> Floats:
    """Each model's ratios summed over the frames. It is safe at any range.

    `offsets` is (models, components, dimension), with zeros up to a multiple of WIDTH in its last axis.
    """
    sums = np.empty(len(models))
    exponents = aligned_zeros(top, frame_count + WIDTH)
    _listed_sums(entries, frame_count, offsets, models.astype(np.int64), exponents, sums)
    return sums / BITS_PER_NAT


@kernel
def _listed_sums(
    entries: Entries, frame_count: int, offsets: Floats, models: Ints, exponents: Floats, sums: Floats
) -> None:
    starts, frames, places, log_posteriors, z = entries
    _, components, width = offsets.shape
    top, stride = exponents.shape
    step, half = z.shape[1], fill(-BITS_PER_NAT / 2)
    peaks, masses = np.empty(stride, np.float32), np.empty(stride, np.float32)
    component_start = np.empty(starts[-1], np.int64)
    for c in range(components):
        for entry in range(starts[c], starts[c + 1]):
            component_start[entry] = c * width
    for n in range(len(models)):
        model_start = models[n] * components * width
        # Each entry's exponent is d.z - d.d / 2, plus its log posterior.
        for entry in range(len(component_start)):
            start, products = model_start + component_start[entry], fill(0)
            for k in range(0, width, WIDTH):
                prefetch(offsets, start + 16 * width + k)
                d = load(offsets, start + k)
                products = multiply_add(d, multiply_add(d, half, load(z, entry * step + k)), products)
            exponents[places[entry], frames[entry]] = total(products) + log_posteriors[entry]
        # Each frame's terms are summed relative to the largest, so that no range is too wide.
        for t in range(0, frame_count, WIDTH):
            peak, mass = load(exponents, t), fill(0)
            for place in range(1, top):
                peak = maximum(peak, load(exponents, place * stride + t))
            for place in range(top):
                mass = mass + exp2(maximum(load(exponents, place * stride + t) - peak, fill(-60)))
            store(peaks, t, peak + exponent(mass))
            store(masses, t, mantissa(mass))
        bits = 0.0
        for first in range(0, frame_count, 512):  # The product of 512 mantissas fits a float64.
            product = 1.0
            for t in range(first, min(first + 512, frame_count)):
                bits += peaks[t]
                product *= masses[t]
            bits += np.log2(product)
        sums[n] = bits
