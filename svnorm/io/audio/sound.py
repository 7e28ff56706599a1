"""What the modules of all formats share."""

import os
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

import numpy as np
from numpy.typing import NDArray

from svnorm import limits
from svnorm.arrays import Floats

FULL_SCALE = 32768  # Samples are on the scale of 16-bit audio, whatever the file's coding.
ID3V1_LENGTH = 128
_LOUDEST_FLOAT = 1e6  # Full scale is 1, but some programs write floats on the 16-bit scale.


class BadAudio(Exception):
    """What is wrong, in words that follow the file's name."""


@dataclass(frozen=True)
class Header:
    rate: int
    channels: int
    seconds: float


@dataclass(frozen=True)
class Sound:
    samples: NDArray[Any]  # The shape is (frames, channels), and the type is int16 or float32.
    rate: int
    track: int = 0  # The index among the container's audio tracks.

    @classmethod
    def of_floats(cls, samples: Floats, rate: int, track: int = 0) -> "Sound":
        """From samples whose full scale is 1, which are rescaled in place."""
        if not (samples.min(initial=0) >= -_LOUDEST_FLOAT and samples.max(initial=0) <= _LOUDEST_FLOAT):
            raise BadAudio("holds samples that are NaN or infinite, or far beyond full scale")
        samples *= np.float32(FULL_SCALE)
        return cls(samples, rate, track)


class Part(Protocol):
    """A whole file, or one of several that were joined end to end."""

    def header(self) -> Header | None:
        """None if only decoding can tell."""

    def has_audio(self) -> bool:
        """Return False for an image, a video without an audio track, or an unknown format."""

    def decode(self) -> list[Sound]:
        """One sound for each stretch of each track with its own rate or number of channels."""


def truncated(evidence: str) -> BadAudio:
    return BadAudio(f"is truncated: {evidence}. Get a whole copy of it.")


def damaged(evidence: str) -> BadAudio:
    return BadAudio(f"is damaged: {evidence}. Get a good copy of it.")


def undecodable(reason: str) -> BadAudio:
    return BadAudio(f"is truncated or damaged: {reason.rstrip('.')}. Get a good copy of it.")


def check_length(frames: int, channels: int, rate: int) -> None:
    if not limits.MIN_SAMPLE_RATE <= rate <= limits.MAX_SAMPLE_RATE:
        raise BadAudio(
            f"has a sample rate of {rate:,} Hz, and speech needs {limits.MIN_SAMPLE_RATE:,} to "
            f"{limits.MAX_SAMPLE_RATE:,} Hz. If its header is wrong, correct the header."
        )
    if frames > limits.RECORDING_HOURS * 3600 * rate:
        raise _build_length_error(f"{frames:,} samples at {rate} Hz in each channel")
    check_sample_count(frames * channels)


def check_sample_count(sample_count: int) -> None:
    if sample_count > limits.RECORDING_SAMPLES:
        raise _build_length_error(f"{sample_count:,} samples in all its channels")


def _build_length_error(length: str) -> BadAudio:
    return BadAudio(
        f"has {length}, which is over the limit of {limits.RECORDING_HOURS} hours or "
        f"{limits.RECORDING_SAMPLES:,} samples. Cut it into shorter files."
    )


def read_at(stream: BinaryIO, start: int, count: int = -1) -> bytes:
    stream.seek(start)
    return stream.read(count)


def size_of(stream: BinaryIO) -> int:
    return stream.seek(0, os.SEEK_END)


def id3_length(head: bytes) -> int:
    """The length of the ID3v2 tag that starts with these ten bytes, or 0 if they start none."""
    if len(head) < 10 or not head.startswith(b"ID3"):
        return 0
    footer = 10 if head[5] & 0x10 else 0
    return 10 + (head[6] << 21 | head[7] << 14 | head[8] << 7 | head[9]) + footer
