"""Another sample rate, without a second copy of a long recording at its own."""

import numpy as np

from svnorm.arrays import Samples, spans

BLOCK_SAMPLES = 1 << 20


def at_rate(samples: Samples, rate: int, wanted: int) -> Samples:
    """The samples themselves if they have that rate, and otherwise float32."""
    if rate == wanted:
        return samples
    import soxr

    stream = soxr.ResampleStream(rate, wanted, 1)
    result, length = np.empty(len(samples) * wanted // rate + 2, np.float32), 0
    for block in spans(len(samples), BLOCK_SAMPLES):
        part = stream.resample_chunk(samples[block].astype(np.float32), last=block.stop == len(samples))
        result[length : length + len(part)] = part
        length += len(part)
    return result[:length]
