"""The rule for when two recordings are the same speech.

They are if they decode to the same samples, or if one lies nearly all inside the other and they sound alike
throughout. What is compared is whether each band gains on its neighbour from one moment to the next. Gain, sample
rate and coding leave that alone, while another reading of the same sentence changes half of it. Two calls that share
only a jingle are not alike throughout. Of an embedding, only the direction is left to compare.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svnorm.arrays import Floats, Ints, spans
from svnorm.io.audio import Audio
from svnorm.tables.roster import digest

VERSION = 1  # Fingerprints are cached, so raise this with any change to how they are made.

RATE, WINDOW, HOP = 4000, 512, 64
LAG = 8  # The two moments that are compared are this many frames apart.
BITS = 30
BAND_EDGES = np.round(np.geomspace(200, 1800, BITS + 2) * WINDOW / RATE).astype(int)
# Lossy coding keeps little of a band that is faint within its frame, or of a frame that is faint within its recording.
BAND_FLOOR, FRAME_FLOOR = 0.1, 0.001
PATTERN, LOUD = np.uint32(2**BITS - 1), np.uint32(2**BITS)

LEAST_COVERED = 0.8  # This share of the shorter recording must lie inside the longer.
# The share of bits that may differ, by the number of loud frames compared. By chance half of them do, but in a short
# sound it can be far fewer. Less than the first length, half a second, is too little to tell.
LENGTHS, MOST_DIFFERENT = (32, 112), (0.12, 0.24)
STRETCH, MOST_DIFFERENT_IN_STRETCH = 64, 0.38
# These two keep the search linear, even if every recording holds the same jingle.
NEIGHBOURS, MOST_CANDIDATES = 8, 12

SAME_DIRECTION = 0.002  # This share of the embeddings' spread covers rounding to text or to half precision.
LEAST_DIMENSIONS = 8  # With fewer, different speech comes that close by chance.
PROJECTIONS = 4


@dataclass(frozen=True, eq=False)
class Fingerprint:
    digest: int  # The digest of the samples. It is 0 for silence, which is nobody's speech.
    seconds: float
    frames: Ints = field(default_factory=lambda: np.zeros(0, np.uint32))  # Each is a PATTERN, and may be LOUD.


class Match(NamedTuple):
    """Recording number `second` starts `offset` seconds into recording number `first`."""

    first: int
    second: int
    offset: float = 0.0


def fingerprint(audio: Audio) -> Fingerprint:
    import soxr

    seconds = audio.seconds
    if len(audio.samples) == 0 or audio.samples.min() == audio.samples.max():
        return Fingerprint(0, seconds)
    samples = soxr.resample(audio.samples, audio.rate, RATE, "LQ")
    if len(samples) < WINDOW + LAG * HOP:
        return Fingerprint(digest(audio.samples), seconds)
    return Fingerprint(digest(audio.samples), seconds, _frames(_band_power(samples)))


def _band_power(samples: Floats) -> Floats:
    """An array of (frames, bands)."""
    from scipy.fft import rfft

    windows = sliding_window_view(samples, WINDOW)[::HOP]
    taper = np.hanning(WINDOW).astype(np.float32)
    blocks = []
    for span in spans(len(windows), 512):
        spectra = rfft(windows[span] * taper)[:, : BAND_EDGES[-1]]
        blocks.append(np.add.reduceat(spectra.real**2 + spectra.imag**2, BAND_EDGES[:-1], axis=1))
    return np.concatenate(blocks)


def _frames(power: Floats) -> Ints:
    level = power.mean(axis=1)
    slopes = np.diff(np.log(power + BAND_FLOOR * level[:, None] + 1e-12), axis=1)
    is_loud = level > FRAME_FLOOR * np.percentile(level, 95)
    bits = np.column_stack([slopes[LAG:] > slopes[:-LAG], is_loud[LAG:] | is_loud[:-LAG]])
    return np.packbits(bits, axis=1, bitorder="little").view("<u4").ravel()


def matching_recordings(fingerprints: Sequence[Fingerprint]) -> Iterator[Match]:
    """Each pair that is the same speech, once."""
    by_digest = defaultdict(list)
    for number, one in enumerate(fingerprints):
        if one.digest:
            by_digest[one.digest].append(number)
    groups = list(by_digest.values())
    for group in groups:
        yield from (Match(first, second) for first, second in combinations(group, 2))
    distinct = [fingerprints[group[0]].frames for group in groups]
    for first, second, shift in _candidates(distinct):
        if _sound_alike(distinct[first], distinct[second], shift):
            yield from (Match(*pair, shift * HOP / RATE) for pair in product(groups[first], groups[second]))


def _candidates(recordings: Sequence[Ints]) -> list[tuple[int, int, int]]:
    """For each recording, the few longer ones with which it shares most patterns at one shift, and that shift."""
    if len(recordings) < 2:
        return []
    by_length = np.argsort([len(frames) for frames in recordings], kind="stable")
    shorter, longer, shifts, votes = _shared_patterns([recordings[number] for number in by_length])
    # Rank each recording's matches by votes, keep the best shift of each pair, and then keep the best few pairs.
    ranked = np.lexsort((-votes, shorter))
    best_of_pair = np.unique((shorter * len(recordings) + longer)[ranked], return_index=True)[1]
    ranked = ranked[np.sort(best_of_pair)]
    ranks = np.arange(len(ranked)) - np.searchsorted(shorter[ranked], shorter[ranked])
    kept = ranked[ranks < MOST_CANDIDATES]
    columns = by_length[shorter[kept]], by_length[longer[kept]], shifts[kept]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _shared_patterns(recordings: Sequence[Ints]) -> tuple[Ints, Ints, Ints, Ints]:
    """An earlier recording, a later one, a shift between them, and how many loud frames are equal at that shift."""
    lengths = [len(frames) for frames in recordings]
    starts = np.cumsum([0, *lengths])
    frames = np.concatenate(recordings)
    # Sorting a pattern and its place as one number brings equal patterns together, in order of recording.
    place_bits = 63 - BITS
    entries = np.flatnonzero(frames & LOUD)
    entries |= (frames[entries] & PATTERN).astype(np.int64) << place_bits
    entries.sort()
    patterns = (entries >> place_bits).astype(np.uint32)
    entries &= 2**place_bits - 1
    recording_of = np.repeat(np.arange(len(recordings), dtype=np.int32), lengths)
    longest = max(lengths) + 1
    shape = (len(recordings), len(recordings), 2 * longest)
    # Each hit is coded as one number, so that equal hits can be counted by sorting.
    hits = []
    for step in range(1, NEIGHBOURS + 1):
        equal = np.flatnonzero(patterns[step:] == patterns[:-step])
        earlier, later = entries[equal], entries[equal + step]
        first, second = recording_of[earlier], recording_of[later]
        shifts = (earlier - starts[first]) - (later - starts[second])
        hits.append(np.ravel_multi_index((first, second, shifts + longest), shape)[first != second])
    found, votes = np.unique(np.concatenate(hits), return_counts=True)
    earlier, later, shifts = np.unravel_index(found, shape)
    return earlier, later, shifts - longest, votes


def _sound_alike(first: Ints, second: Ints, shift: int) -> bool:
    """Whether they are alike throughout, with `second` starting `shift` frames into `first`."""
    ours, theirs = first[max(shift, 0) :], second[max(-shift, 0) :]
    ours, theirs = ours[: len(theirs)], theirs[: len(ours)]
    either_is_loud = (ours | theirs) >= LOUD
    different = np.bitwise_count((ours ^ theirs) & PATTERN)[either_is_loud] / BITS
    if len(different) < LENGTHS[0] or different.mean() > np.interp(len(different), LENGTHS, MOST_DIFFERENT):
        return False
    if len(different) < LEAST_COVERED * min(np.count_nonzero(first & LOUD), np.count_nonzero(second & LOUD)):
        return False
    stretches = sliding_window_view(different, min(STRETCH, len(different))).mean(axis=1)
    return bool(stretches.max() <= MOST_DIFFERENT_IN_STRETCH)


def matching_vectors(vectors: Floats) -> Iterator[Match]:
    """Each pair of rows that point the same way, but for rounding."""
    from scipy.spatial import KDTree

    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    centre = (1 / lengths) @ vectors / len(vectors)
    spread = np.sqrt(max(1 - centre @ centre, 0))
    tolerance = SAME_DIRECTION * spread if vectors.shape[1] >= LEAST_DIMENSIONS else 0.0
    # Vectors that are close stay close in a projection, where a tree can find them without trying every pair.
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(vectors.shape[1], PROJECTIONS)))[0]
    projected = np.concatenate([vectors[rows] @ axes for rows in spans(len(vectors), 4096)]) / lengths[:, None]
    for first, second in KDTree(projected).query_pairs(tolerance + 1e-9, output_type="ndarray").tolist():
        distance = np.linalg.norm(vectors[first] / lengths[first] - vectors[second] / lengths[second])
        if distance <= tolerance:
            yield Match(first, second)
