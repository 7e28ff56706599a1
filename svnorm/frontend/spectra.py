"""Short-time power spectra.

Each lane of a vector holds another frame, which is several times faster than numpy's FFT of frames this short.
The Hartley transform, whose basis is cos + sin, gives the same powers as Fourier's without complex numbers.
"""

import numpy as np

from svnorm.arrays import Floats, Samples
from svnorm.simd import WIDTH, aligned_zeros, broadcast, fill, kernel, load, store


class PowerSpectra:
    """`abs(rfft(frame * taper, size) / size) ** 2` of each whole frame. It is fast if `size` is mostly factors of 2."""

    def __init__(self, taper: Floats, hop: int, size: int) -> None:
        self.length, self.hop = len(taper), hop
        angles = 2 * np.pi * np.arange(size) / size
        self.circle = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
        # One direct step applies the taper and transforms the odd factor of the size.
        parts = size & -size
        basis = self.circle.sum(axis=1)[np.outer(np.arange(0, size, parts), np.arange(size) // parts) % size]
        self.weights = (basis * np.pad(taper, (0, size - len(taper))) / size).astype(np.float32)

    def __call__(self, samples: Samples) -> Floats:
        """Of shape (bins, frames)."""
        floats = np.ascontiguousarray(samples, np.float32)
        scratch = aligned_zeros(2, len(self.circle), WIDTH)
        return _powers(floats, self.length, self.hop, self.weights, self.circle, scratch)


@kernel
def _powers(samples: Floats, length: int, hop: int, weights: Floats, circle: Floats, scratch: Floats) -> Floats:
    count, size = 1 + (len(samples) - length) // hop, len(circle)
    powers = np.empty((size // 2 + 1, -(-count // WIDTH) * WIDTH), np.float32)
    rows, spare = scratch[0], scratch[1]
    # Frames overlap, so each sample is moved only once, into the column of its hop. Whole rows are then copied.
    hops = np.zeros((min(hop, length), WIDTH + (length - 1) // hop), np.float32)
    for first in range(0, count, WIDTH):
        for column in range(min(WIDTH, count - first) + (length - 1) // hop):
            own_samples = samples[(first + column) * hop :][: len(hops)]
            for t in range(len(own_samples)):
                hops[t, column] = own_samples[t]
        for column, start in enumerate(range(0, length, hop)):
            for t in range(min(hop, length - start)):
                store(rows, (start + t) * WIDTH, load(hops, t * hops.shape[1] + column))
        terms = _hartley(rows, spare, weights, circle)
        for k in range(len(powers)):
            own, mirrored = load(terms, k * WIDTH), load(terms, (size - k if k else 0) * WIDTH)
            store(powers, k * powers.shape[1] + first, (own * own + mirrored * mirrored) * fill(0.5))
    return powers[:, :count]


@kernel
def _hartley(source: Floats, target: Floats, weights: Floats, circle: Floats) -> Floats:
    """Stockham's scheme: after each step, row `k * parts + j` is term `k` of the transform of samples `j::parts`."""
    terms, size = weights.shape
    parts = size // terms
    for k in range(terms):
        for j in range(parts):
            term = fill(0)
            for n in range(terms):
                term = term + broadcast(weights, k * size + n * parts + j) * load(source, (n * parts + j) * WIDTH)
            store(target, (k * parts + j) * WIDTH, term)
    while parts > 1:
        source, target, parts = target, source, parts // 2
        run = parts * WIDTH
        for k in range(terms):
            cosine, sine = broadcast(circle, 2 * k * parts), broadcast(circle, 2 * k * parts + 1)
            own, mirrored = 2 * k * run, 2 * (terms - k if k else 0) * run
            for j in range(0, run, WIDTH):
                even = load(source, own + j)
                odd = cosine * load(source, own + run + j) + sine * load(source, mirrored + run + j)
                store(target, k * run + j, even + odd)
                store(target, (k + terms) * run + j, even - odd)
        terms *= 2
    return target
