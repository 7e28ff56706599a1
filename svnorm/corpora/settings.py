"""A sample rate and sizes that suit the data."""

import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from svnorm.corpora.sources import Sources
from svnorm.errors import InputError
from svnorm.io.audio import Audio, read_header
from svnorm.io.datadir import DataDir

NARROW, WIDE = 8000, 16000
MOST_HEADERS, MOST_DECODED = 10_000, 12  # of each directory
SPEECH_BAND, HIGH_BAND = (300, 3400), (4500, 7000)  # Hz
LEAST_HIGH_BAND = 10 ** (-40 / 10)  # of the speech band's power per hertz
LEAST_WIDEBAND_SHARE = 0.75
SECONDS_PER_GAUSSIAN = 9

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """What a sample of one directory's recordings shows."""

    lowest_rate: float  # infinite if nothing could be read
    wideband: list[bool]  # of each decoded recording that is not silent
    seconds: float  # estimated, of the whole directory


def survey(data: DataDir, sources: Sources) -> Survey:
    """Unreadable files are passed over: listing them is the work of feature extraction."""
    parts = [data.segment(utterance) for utterance in sorted(data.utt2spk)]
    channels = {part.recording: part.channel for part in parts}
    recordings = sorted(channels)
    rates, seconds, wideband = [], {}, []
    for recording in _spread(recordings, MOST_HEADERS):
        if (file := sources.file(data, recording)) and (header := read_header(file)):
            rates.append(header.rate)
            seconds[recording] = header.seconds
    is_narrow = min(rates, default=WIDE) < WIDE
    for recording in _spread(recordings, MOST_DECODED):
        if is_narrow and recording in seconds:  # Its samples could change nothing.
            continue
        with suppress(InputError):
            audio = sources.read(data, recording, channels[recording])
            rates.append(audio.rate)
            seconds[recording] = audio.seconds
            if audio.decoded.any():
                wideband.append(is_wideband(audio))
    typical = fmean(seconds.values()) if seconds else 0.0
    total = sum(max((part.end or seconds.get(part.recording, typical)) - part.start, 0) for part in parts)
    return Survey(min(rates, default=math.inf), wideband, total)


def _spread(names: list[str], most: int) -> list[str]:
    count = min(most, len(names))
    return [names[(2 * i + 1) * len(names) // (2 * count)] for i in range(count)]


def is_wideband(audio: Audio) -> bool:
    """Whether there is speech above the telephone band. Steady hiss or a tone up there does not count."""
    width = audio.rate // 32
    if audio.rate < WIDE or len(audio.decoded) < width:
        return False
    frames = audio.decoded[: len(audio.decoded) // width * width].reshape(-1, width)
    power = np.abs(np.fft.rfft(frames[:: 1 + len(frames) // 2000] * np.hanning(width))) ** 2
    hertz = np.fft.rfftfreq(width, 1 / audio.rate)
    speech, high = (power[:, (low <= hertz) & (hertz <= top)].mean(axis=1) for low, top in (SPEECH_BAND, HIGH_BAND))
    steady = 2 * np.percentile(high, 5)  # doubled, to clear the scatter of noise from frame to frame
    return bool(high.mean() - steady > LEAST_HIGH_BAND * speech.mean())


def fit_sample_frequency(surveys: Mapping[Path, Survey]) -> int:
    for directory, found in surveys.items():
        if found.lowest_rate < WIDE:
            return _chosen("sample_frequency", NARROW, f"{directory} has audio at {found.lowest_rate} Hz")
        if sum(found.wideband) < LEAST_WIDEBAND_SHARE * len(found.wideband):
            narrow = f"{found.wideband.count(False)} of {len(found.wideband)} recordings sampled from {directory}"
            return _chosen("sample_frequency", NARROW, f"{narrow} have no speech above the telephone band")
    if not any(found.wideband for found in surveys.values()):
        return _chosen("sample_frequency", NARROW, "none of the sampled recordings could be read")
    return _chosen("sample_frequency", WIDE, "the sampled recordings are wideband")


def fit_num_gauss(seconds: float) -> int:
    wanted = min(max(seconds / SECONDS_PER_GAUSSIAN, 16), 512)
    reason = f"the background holds about {seconds / 60:,.1f} minutes of audio"
    return _chosen("num_gauss", 2 ** round(math.log2(wanted)), reason)


def cohort_sizes(pool: int) -> dict[str, int]:
    if pool < 2:
        raise InputError(f"the cohort has {pool} model, and normalization needs at least 2. Add speakers to it.")
    return {
        "cohort_size": min(max(pool // 2, 2), 30),
        "num_clusters": min(max(pool // 3, 2), 10),
        "top": pool if pool < 20 else min(round(0.4 * pool), 100),
        "embedding_top": min(pool, max(pool // 5, 50), 300),
    }


def fit_cohort_sizes(pool: int) -> dict[str, int]:
    sizes = cohort_sizes(pool)
    log.info("%s: the pool has %d models", ", ".join(f"{name}={size}" for name, size in sizes.items()), pool)
    return {**sizes, "pool_size": pool}


def _chosen(name: str, value: int, reason: str) -> int:
    log.info("%s=%d: %s", name, value, reason)
    return value
