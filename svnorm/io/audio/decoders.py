"""The two libraries that decode. libsndfile is the quicker; FFmpeg knows more codings and needs no length."""

import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
import soundfile

from svnorm.arrays import Floats
from svnorm.io.audio.sound import (
    BadAudio,
    Header,
    Sound,
    check_length,
    check_sample_count,
    damaged,
    truncated,
    undecodable,
)

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream, Packet
    from av.container import InputContainer

_16_BIT_CODINGS = ("PCM_16", "ULAW", "ALAW", "GSM610")
# FLAC's times are exact and WMA's are rough. In other formats, a gap in time may be a muted microphone.
_LONGEST_GAP_SECONDS = {"flac": 1e-4, "asf": 0.25}

log = logging.getLogger(__name__)


class RawEncoding(NamedTuple):
    """The encoding of a headerless mono file."""

    subtype: str  # libsndfile's name
    sample_rate: int


@dataclass(frozen=True)
class SndfilePart:
    stream: BinaryIO
    ffmpeg_format: str | None = None  # FFmpeg's name for the container, if it may hold codings that libsndfile lacks.
    raw_encoding: RawEncoding | None = None

    def header(self) -> Header | None:
        sound = self._open()
        if sound is None:
            return None
        with sound:
            return Header(sound.samplerate, sound.channels, sound.frames / sound.samplerate)

    def has_audio(self) -> bool:
        return self.ffmpeg_format is not None or self.header() is not None

    def decode(self) -> list[Sound]:
        sound = self._open()
        if sound is not None:
            with sound:
                return [read_sndfile(sound)]
        if self.ffmpeg_format is None:
            raise BadAudio("is not audio that can be read, or its header is damaged. Convert it to WAV or FLAC.")
        return FfmpegPart(self.stream, self.ffmpeg_format).decode()

    def _open(self) -> soundfile.SoundFile | None:
        self.stream.seek(0)
        # Given a name, libsndfile reads without calling back into Python, which is much quicker.
        name = getattr(self.stream, "name", None)
        is_named_file = isinstance(self.stream, io.BufferedReader) and isinstance(name, str)
        source = os.fsencode(self.stream.name) if is_named_file else self.stream
        try:
            if raw := self.raw_encoding:
                sound = soundfile.SoundFile(
                    source, samplerate=raw.sample_rate, channels=1, subtype=raw.subtype, endian="LITTLE", format="RAW"
                )
            else:
                sound = soundfile.SoundFile(source)
        except (soundfile.LibsndfileError, TypeError):
            return None
        if self.ffmpeg_format == "wav" and sound.subtype.startswith("MPEG"):  # It would stop at a guessed length.
            sound.close()
            return None
        return sound


def read_sndfile(sound: soundfile.SoundFile) -> Sound:
    check_length(sound.frames, sound.channels, sound.samplerate)
    is_16_bit = sound.subtype in _16_BIT_CODINGS
    try:
        samples = sound.read(sound.frames, "int16" if is_16_bit else "float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise undecodable(error.error_string) from None
    if len(samples) < sound.frames and sound.format != "OGG":  # Ogg states a last timestamp, and not a count.
        raise undecodable(f"only {len(samples)} of its {sound.frames} samples can be decoded")
    return Sound(samples, sound.samplerate) if is_16_bit else Sound.of_floats(samples, sound.samplerate)


@dataclass(frozen=True)
class FfmpegPart:
    stream: BinaryIO
    format: str  # FFmpeg is never left to guess, since it might find a playlist and open the files in it.
    counted: Header | None = None  # What a count of the file's frames has shown.

    def header(self) -> Header | None:
        return self.counted

    def has_audio(self) -> bool:
        with self._open() as container:
            return bool(container.streams.audio)

    def decode(self) -> list[Sound]:
        with self._open() as container:
            streams = _select_audio_streams(container)
            decoders = {stream.index: _TrackDecoder(stream, self.format, track) for track, stream in enumerate(streams)}
            for packet in container.demux(*streams):
                decoders[packet.stream.index].decode_packet(packet)
                check_sample_count(sum(decoder.sample_count for decoder in decoders.values()))
            # Beside a video, the stated length may be the video's.
            if not (self.format == "asf" and container.streams.video):
                for decoder in decoders.values():
                    decoder.check_duration()
            return [sound for decoder in decoders.values() for sound in decoder.build_sounds()]

    @contextmanager
    def _open(self) -> Iterator["InputContainer"]:
        import av

        self.stream.seek(0)
        options = {"protocol_whitelist": "none"}
        # Before version 19, which needs Python 3.12, PyAV must be told to bear tags that are not UTF-8.
        lenient: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
        try:
            with av.open(self.stream, "r", self.format, options, **lenient) as container:
                yield container
        except (av.FFmpegError, OSError) as error:
            raise undecodable(error.strerror or str(error)) from None


def _select_audio_streams(container: "InputContainer") -> list["AudioStream"]:
    """Phones store a spatial copy of their audio as a second track, for which FFmpeg has no decoder."""
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not container.streams.audio:
        raise BadAudio("has no audio track, or its header is damaged")
    if not streams:
        raise BadAudio("has a coding that cannot be read. Convert it to WAV or FLAC.")
    if skipped_count := len(container.streams.audio) - len(streams):
        log.warning("%s: skipped %d audio tracks with an unsupported codec", container.name, skipped_count)
    return streams


class _TrackDecoder:
    """Collect one track's samples, in a block list for each run of frames with the same sample format."""

    def __init__(self, stream: "AudioStream", container_format: str, track: int) -> None:
        self._stream, self._track, self._max_gap = stream, track, _LONGEST_GAP_SECONDS.get(container_format)
        self._runs: list[tuple[tuple[int, int, str], Any, list[Floats]]] = []
        self._packet_count = self._frame_count = self.sample_count = 0
        self._seconds = 0.0
        self._next_time: float | None = None
        stream.codec_context.options = {"err_detect": "crccheck+explode"}  # By default, decoders hide damage.
        if container_format == "caf":  # FFmpeg would trim padding from the last packet of ALAC, which has none.
            stream.codec_context.options["flags2"] = "+skip_manual"
        stream.codec_context.thread_count = 1

    def decode_packet(self, packet: "Packet[Any]") -> None:
        import av

        self._packet_count += 1
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            # Recorders store the codec's configuration, or the tail of an earlier frame, as the first packet.
            if self._packet_count > 1:
                raise
            return
        for frame in frames:
            self._check_timestamp(frame)
            self._append_frame(frame)

    def check_duration(self) -> None:
        stated = float((self._stream.duration or 0) * (self._stream.time_base or 0))
        if self._max_gap is not None and self._seconds < stated - 2 * self._max_gap:
            raise truncated(f"it has {self._seconds:.2f} of its {stated:.2f} seconds")

    def build_sounds(self) -> list[Sound]:
        return [
            Sound.of_floats(np.concatenate(blocks, axis=1, dtype=np.float32).reshape(-1, channels), rate, self._track)
            for (rate, channels, _), _, blocks in self._runs
        ]

    def _check_timestamp(self, frame: "AudioFrame") -> None:
        if self._max_gap is not None and frame.time is not None:
            if self._next_time is not None and frame.time > self._next_time + self._max_gap:
                raise damaged(f"audio is missing at {self._seconds:.1f} s")
            self._next_time = frame.time + frame.samples / frame.sample_rate

    def _append_frame(self, frame: "AudioFrame") -> None:
        import av

        rate, channels = frame.sample_rate, frame.layout.nb_channels
        self._frame_count += frame.samples
        check_length(self._frame_count, channels, rate)
        self.sample_count += frame.samples * channels
        self._seconds += frame.samples / rate
        sample_format = rate, channels, frame.format.name
        if not self._runs or self._runs[-1][0] != sample_format:
            self._runs.append((sample_format, av.AudioResampler(format="flt"), []))
        _, resampler, blocks = self._runs[-1]
        blocks += [block.to_ndarray() for block in resampler.resample(frame)]
