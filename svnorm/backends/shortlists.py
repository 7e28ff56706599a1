"""The highest few of each row of cosines, found more quickly than by partitioning the whole row."""

import numpy as np

from svnorm.arrays import Bools, Floats, Sliceable, spans
from svnorm.simd import kernel

BLOCK_ROWS = 96  # Their cosines are still in the cache when they are sifted.
MOST_HALVINGS = 30


class Shortlists:
    """A matrix of `2 * top` columns. Each row has its `top` highest cosines, among lower ones and minus infinity."""

    def __init__(self, cosines: Sliceable, top: int) -> None:
        self.cosines, self.top = cosines, top
        self.shape = (cosines.shape[0], 2 * top)

    def __getitem__(self, key: tuple[slice, slice]) -> Floats:
        rows, width = range(self.shape[0])[key[0]], self.shape[1]
        with_spare = np.full((len(rows), width + 1), -np.inf, np.float32)
        kept = with_spare[:, :width]
        for block in spans(len(rows), BLOCK_ROWS):
            cosines = self.cosines[rows.start + block.start : rows.start + block.stop, :]
            is_tied = _keep_highest(cosines, self.top, with_spare[block])
            kept[block][is_tied] = np.partition(cosines[is_tied], -width)[:, -width:]
        return kept[:, key[1]]


@kernel
def _keep_highest(cosines: Floats, top: int, kept: Floats) -> Bools:
    """It skips, and marks, the rows in which equal cosines leave no bound that keeps from `top` to twice as many."""
    is_tied, bound = np.ones(len(cosines), np.bool_), np.float32(0)
    for row in range(len(cosines)):
        # The search starts at the last row's bound, which will often do.
        values, low, high = cosines[row], np.float32(-2), np.float32(2)
        for _ in range(MOST_HALVINGS):
            count = np.int32(0)
            for column in range(len(values)):
                count = np.int32(count + (values[column] >= bound))
            if top <= count <= 2 * top:
                is_tied[row] = False
                break
            low, high = (low, bound) if count < top else (bound, high)
            bound = (low + high) / np.float32(2)
        if not is_tied[row]:
            # Each value is written, and overwritten unless it is high enough, which needs no branch.
            own, place = kept[row], np.uint64(0)
            for column in range(len(values)):
                own[place] = values[column]
                place += np.uint64(values[column] >= bound)
            own[place] = -np.inf
    return is_tied
