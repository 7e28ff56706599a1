"""From a file or its bytes to the samples of one channel."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from svnorm.arrays import Floats, Samples
from svnorm.errors import InputError
from svnorm.io.audio.channels import choose_channel
from svnorm.io.audio.formats import get_suffix, split_file
from svnorm.io.audio.sound import FULL_SCALE, BadAudio, Header, Part, Sound, check_length, truncated
from svnorm.io.spool import open_seekable
from svnorm.io.text import name_of


@dataclass(frozen=True)
class Audio:
    decoded: Samples  # A long recording takes half the memory if 16-bit samples stay integers.
    rate: int
    source_channel_count: int = 1  # The channels, in all tracks, from which this one was chosen.

    @cached_property
    def samples(self) -> Floats:
        return np.ascontiguousarray(self.decoded, np.float32)

    @property
    def seconds(self) -> float:
        return len(self.decoded) / self.rate


def read_audio(path: Path, channel: int | None = None) -> Audio:
    """One channel, counted from 1. Without `channel`, the file must hold only one voice."""
    try:
        with open_seekable(path) as stream:
            return decode_audio(stream, channel, name_of(path), get_suffix(path))
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"{path} does not exist. Relative paths start here, or at --audio-root.")
    return InputError(f"cannot read {path}: {error.strerror}")


def decode_audio(stream: BinaryIO, channel: int | None, name: str, suffix: str = "") -> Audio:
    """Decode a seekable `stream`, which messages call `name`. Only a headerless format needs its file's `suffix`."""
    try:
        tracks = _decode_tracks(split_file(stream, suffix))
        return Audio(*choose_channel(tracks, channel), sum(track.samples.shape[1] for track in tracks))
    except BadAudio as problem:
        raise InputError(f"{name} {problem}") from None


def audio_of_samples(samples: Any, rate: Any, channel: int | None, name: str) -> Audio:
    """From floats whose full scale is 1, or signed whole numbers, of shape (frames,) or (frames, channels)."""
    if isinstance(rate, bool) or not isinstance(rate, Real) or not float(rate).is_integer():
        raise InputError(f"{name} has the rate {rate!r}. Give (samples, rate), with the rate in Hz.")
    try:
        values = np.asarray(samples)
    except ValueError:
        values = np.empty(0)
    is_frames = values.ndim == 1 or (values.ndim == 2 and values.shape[1] < len(values))
    if values.dtype.kind not in "fi" or not is_frames or values.size == 0:
        raise InputError(f"{name} must be floats or signed whole numbers, of shape (frames,) or (frames, channels)")
    floats = values.reshape(len(values), -1).astype(np.float32)
    if values.dtype.kind == "i":
        floats /= FULL_SCALE if np.abs(floats).max() <= FULL_SCALE else 2**31
    try:
        sound = Sound.of_floats(floats, int(float(rate)))
        check_length(*floats.shape, sound.rate)
        return Audio(*choose_channel([sound], channel), floats.shape[1])
    except BadAudio as problem:
        raise InputError(f"{name} {problem}") from None


def joined_audio(pieces: list[Audio]) -> Audio:
    sound = _joined([Sound(piece.samples[:, None], piece.rate) for piece in pieces])
    return Audio(sound.samples[:, 0], sound.rate)


def read_header(path: Path) -> Header | None:
    """What `read_audio` would find, without decoding. None if the file is damaged or only decoding can tell."""
    try:
        with open_seekable(path) as stream:
            headers = [part.header() for part in split_file(stream, get_suffix(path))]
    except (OSError, InputError, BadAudio):
        return None
    known = [header for header in headers if header]
    if not known or len(known) < len(headers):
        return None
    rate, channels = min(header.rate for header in known), max(header.channels for header in known)
    return Header(rate, channels, sum(header.seconds for header in known))


def _decode_tracks(parts: list[Part]) -> list[Sound]:
    sounds_by_track, frame_counts = defaultdict[int, list[Sound]](list), defaultdict[int, int](int)
    for part in parts:
        for sound in part.decode():
            frame_counts[sound.track] += len(sound.samples)
            check_length(frame_counts[sound.track], sound.samples.shape[1], sound.rate)
            sounds_by_track[sound.track].append(sound)
    if not sounds_by_track:
        raise truncated("it has a header and no audio")
    return [_joined(sounds_by_track[track]) for track in sorted(sounds_by_track)]


def _joined(sounds: list[Sound]) -> Sound:
    """At the lowest rate, so that no part passes for wider in band than it is. A mono part goes to every channel."""
    if len(sounds) == 1:
        return sounds[0]
    import soxr

    rate = min(sound.rate for sound in sounds)
    channels = max(sound.samples.shape[1] for sound in sounds)
    pieces = []
    for sound in sounds:
        if sound.samples.shape[1] not in (1, channels):
            raise BadAudio(f"joins parts of {sound.samples.shape[1]} and {channels} channels. Save each by itself.")
        samples = sound.samples.astype(np.float32, copy=False)
        if sound.rate != rate:
            samples = soxr.resample(samples, sound.rate, rate)
        pieces.append(np.broadcast_to(samples, (len(samples), channels)))
    return Sound(np.concatenate(pieces), rate)
