"""WAV and its kin: RF64, Wave64, AIFF, CAF and AU. Each states the size of its audio, and may be wrong.

A recorder that is killed leaves a size of 0 or a stale one, and a program that writes to a pipe leaves a huge one.
"""

import io
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

from svnorm.io.audio.decoders import FfmpegPart, SndfilePart
from svnorm.io.audio.sound import ID3V1_LENGTH, Part, read_at, size_of, truncated

_UNKNOWN_SIZE = 0x7F000000  # A program that writes to a pipe puts at least this in the header.
_MAX_HEADER_LENGTH = 1024
_AUDIO_FORM_TYPES = (b"WAVE", b"AIFF", b"AIFC")
_TAGS = (b"LIST", b"ID3", b"APETAGEX")
_CHUNK_NAME = re.compile(rb"[\w ]{4}")


@dataclass(frozen=True)
class ChunkLayout:
    ffmpeg_format: str
    size_format: str
    audio_name: bytes = b"data"
    first_chunk: int = 12
    name_length: int = 4
    alignment: int = 2
    size_counts_header: bool = False

    @property
    def header_length(self) -> int:
        return self.name_length + struct.calcsize(self.size_format)


LAYOUTS = {
    b"RIFF": ChunkLayout("wav", "<I"),
    b"RIFX": ChunkLayout("wav", ">I"),
    b"RF64": ChunkLayout("wav", "<I"),
    b"BW64": ChunkLayout("wav", "<I"),
    b"riff": ChunkLayout("w64", "<Q", first_chunk=40, name_length=16, alignment=8, size_counts_header=True),
    b"FORM": ChunkLayout("aiff", ">I", audio_name=b"SSND"),
    b"caff": ChunkLayout("caf", ">Q", first_chunk=8, alignment=1),
    b".snd": ChunkLayout("au", ">I"),
    b"dns.": ChunkLayout("au", "<I"),
}


@dataclass(frozen=True)
class SizeField:
    """Where a header keeps the size of the audio."""

    position: int
    format: str
    origin: int  # The size is counted from this byte.


def is_chunked_audio(head: bytes) -> bool:
    """RIFF and FORM files also hold images and video, so their form type decides."""
    has_form_type = head.startswith((b"RIFF", b"FORM")) and len(head) == 12
    return head[8:] in _AUDIO_FORM_TYPES if has_form_type else head[:4] in LAYOUTS


def split_avi(stream: BinaryIO) -> list[Part]:
    position, file_end = 0, size_of(stream)
    while read_at(stream, position, 4) == b"RIFF":  # A large file has several RIFF chunks.
        size = _number(stream, position + 4, "<I")
        position += 8 + size
        if position > file_end and size < _UNKNOWN_SIZE:
            raise truncated(f"it has {file_end} of its {position} bytes")
    return [FfmpegPart(stream, "avi")]


def split_chunked(stream: BinaryIO) -> list[Part]:
    parts: list[Part] = []
    start: int | None = 0
    while start is not None:
        part, start = _part(stream, start)
        parts.append(part)
    return parts


def _part(stream: BinaryIO, start: int) -> tuple[Part, int | None]:
    """The file that begins at `start`, with its size put right, and the start of any file that is joined to it."""
    layout, file_end = LAYOUTS[read_at(stream, start, 4)], size_of(stream)
    field = _size_field(stream, start, layout)
    stated = _number(stream, field.position, field.format)
    present = max(file_end - field.origin, 0)
    # Recorders count their own header, or padding that they do not write, as audio.
    if present + min(field.origin - start, _MAX_HEADER_LENGTH) < stated < _UNKNOWN_SIZE:
        raise truncated(f"it has {present} of its {stated} bytes of audio")

    audio_end = field.origin + stated
    end = _after_metadata(stream, audio_end, layout) if audio_end <= file_end else None
    if end is None:  # The stated size is wrong, so the decoder gets a copy that states all that is present.
        content = bytearray(read_at(stream, start))
        largest = 256 ** struct.calcsize(field.format) - 1
        struct.pack_into(field.format, content, field.position - start, min(present, largest))
        return SndfilePart(io.BytesIO(content), layout.ffmpeg_format), None
    if start > 0 or end < file_end:
        stream = io.BytesIO(read_at(stream, start, end - start))
    return SndfilePart(stream, layout.ffmpeg_format), end if end < file_end else None


def _size_field(stream: BinaryIO, start: int, layout: ChunkLayout) -> SizeField:
    if layout.ffmpeg_format == "au":
        return SizeField(start + 8, layout.size_format, start + _number(stream, start + 4, layout.size_format))
    position, wide_size = start + layout.first_chunk, None
    while (name := read_at(stream, position, 4)) != layout.audio_name:
        if name == b"ds64":  # RF64 keeps its sizes here, in 64 bits.
            wide_size = position + 16
        end = _chunk_end(stream, position, layout)
        if end > size_of(stream) or not any(name):
            raise truncated("its header leads to no audio")
        position = end + (start - end) % layout.alignment
    origin = position if layout.size_counts_header else position + layout.header_length
    if wide_size:
        return SizeField(wide_size, "<Q", origin)
    return SizeField(position + layout.name_length, layout.size_format, origin)


def _after_metadata(stream: BinaryIO, audio_end: int, layout: ChunkLayout) -> int | None:
    """Where the file ends, or the next begins. None if what follows the stated end is more audio."""
    position, file_end = audio_end, size_of(stream)
    has_metadata = False
    while file_end - position >= layout.header_length:
        ahead = read_at(stream, position, 16)
        padding = min(len(ahead) - len(ahead.lstrip(b"\0")), layout.alignment - 1)
        position, ahead = position + padding, ahead[padding:]
        if ahead[:4] in LAYOUTS:
            return position
        if _is_chunk(stream, position, layout):
            position, has_metadata = _chunk_end(stream, position, layout), True
            continue
        is_tag = ahead.startswith(_TAGS) or (ahead.startswith(b"TAG") and file_end - position == ID3V1_LENGTH)
        is_audio = not (has_metadata or is_tag) and read_at(stream, position).strip(b"\0")
        return None if is_audio else file_end
    return file_end


def _is_chunk(stream: BinaryIO, position: int, layout: ChunkLayout) -> bool:
    header = read_at(stream, position, layout.header_length)
    if len(header) < layout.header_length or not _CHUNK_NAME.match(header):
        return False
    return _chunk_end(stream, position, layout) <= size_of(stream)


def _chunk_end(stream: BinaryIO, position: int, layout: ChunkLayout) -> int:
    size = _number(stream, position + layout.name_length, layout.size_format)
    if layout.size_counts_header:
        return position + max(size, layout.header_length)
    return position + layout.header_length + size


def _number(stream: BinaryIO, position: int, number_format: str) -> int:
    try:
        return int(struct.unpack(number_format, read_at(stream, position, struct.calcsize(number_format)))[0])
    except struct.error:
        raise truncated("it ends within its header") from None
