"""A block of frames as the kernels that score mean-only models take it.

With z = (x - mean_c) / sd_c and a model's offset d = (model_mean_c - mean_c) / sd_c, a frame's ratio is
log sum_c posterior_c exp(d.z - d.d / 2) over its best components. Sorting the (frame, component) entries by
component turns this into small matrix products. All exponents are in bits.
"""

from typing import NamedTuple

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.backends.gmm.alignment import Aligner, best_components
from svnorm.simd import BITS_PER_NAT, TILE_ROWS, WIDTH, kernel

SPARE_ENTRIES = TILE_ROWS + WIDTH  # These zeros follow the last entry, since the kernels read whole tiles and lanes.


class Entries(NamedTuple):
    """(frame, component) pairs, sorted by component."""

    starts: Ints  # Where each component's entries start, and where the last one's end.
    frames: Ints
    places: Ints  # Which of its frame's best components an entry is.
    log_posteriors: Floats
    z: Floats  # It is scaled to bits.


def sort_entries(frames: Floats, aligner: Aligner, top: int) -> Entries:
    chosen, log_posteriors = best_components(frames, aligner, top)
    starts = np.zeros(len(aligner.means) + 1, np.int64)
    np.cumsum(np.bincount(chosen.ravel(), minlength=len(aligner.means)), out=starts[1:])
    size = chosen.size + SPARE_ENTRIES
    entries = Entries(
        starts,
        frames=np.zeros(size, np.uint32),
        places=np.zeros(size, np.uint32),
        log_posteriors=np.zeros(size, np.float32),
        z=np.zeros((size, frames.shape[1]), np.float32),
    )
    _fill_entries(frames, aligner, chosen, log_posteriors, entries)
    return entries


@kernel
def _fill_entries(frames: Floats, aligner: Aligner, chosen: Ints, log_posteriors: Floats, entries: Entries) -> None:
    next_free = entries.starts.copy()
    for t in range(len(frames)):
        for place in range(chosen.shape[1]):
            entry = next_free[chosen[t, place]]
            next_free[chosen[t, place]] += 1
            entries.frames[entry], entries.places[entry] = t, place
            entries.log_posteriors[entry] = log_posteriors[t, place]
    # The long rows are written afterwards, in order, which is quicker than scattering them.
    means, inverse_deviations, z = aligner.means, aligner.inverse_deviations, entries.z
    for c in range(len(means)):
        for entry in range(entries.starts[c], entries.starts[c + 1]):
            t = entries.frames[entry]
            for k in range(frames.shape[1]):
                z[entry, k] = BITS_PER_NAT * (frames[t, k] - means[c, k]) * inverse_deviations[c, k]
