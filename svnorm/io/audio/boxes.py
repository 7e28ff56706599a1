"""MP4, WebM and WMA, whose elements state their sizes. FFmpeg takes a cut for the end, and skips over damage."""

import io
from itertools import pairwise
from typing import BinaryIO

from svnorm.io.audio.decoders import FfmpegPart
from svnorm.io.audio.sound import Part, damaged, read_at, size_of, truncated

MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
WEBM_MAGIC = b"\x1a\x45\xdf\xa3"
ASF_MAGIC = b"\x30\x26\xb2\x75"
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
# All that a segment or a cluster may hold: indexes, descriptions, times, blocks, checksums and padding.
_WEBM_NAMES = {WEBM_MAGIC, _SEGMENT, _CLUSTER} | {
    bytes.fromhex(name)
    for names in ("114d9b74 1549a966 1654ae6b 1c53bb6b 1941a469 1043a770 1254c367", "e7 5854 a7 ab a3 a0 af bf ec")
    for name in names.split()
}


def split_mp4(stream: BinaryIO) -> list[Part]:
    starts, position, file_end = [0], 0, size_of(stream)
    name = b""
    while file_end - position >= 8:
        head = read_at(stream, position, 16)
        size = int.from_bytes(head[:4])
        if size == 1:
            size = int.from_bytes(head[8:])
        is_box = head[4:8].replace(b" ", b"").isalnum() and (size == 0 or size >= 8)
        if not is_box or position + size > file_end:
            _check_mp4_trailer(head[4:8], read_at(stream, position), position)
            break
        name = head[4:8]
        if name == b"ftyp" and position > 0:
            starts.append(position)
        position = position + size if size else file_end
    if name == b"moof":
        raise truncated("its last fragment has no audio")
    return _parts(stream, starts, "mov")


def _check_mp4_trailer(name: bytes, rest: bytes, position: int) -> None:
    """Some phones and taggers add bytes after the last box. Those are harmless unless audio lies among them."""
    if name in (b"mdat", b"moov", b"moof", b"ftyp"):
        raise truncated(f"it ends within its {name.decode()} box")
    if b"mdat" in rest or b"mfra" in rest:
        raise damaged(f"there is no MP4 box at byte {position}")


def split_webm(stream: BinaryIO) -> list[Part]:
    starts, position, file_end = [], 0, size_of(stream)
    segment_end = None
    while position < file_end:
        head = read_at(stream, position, 12)
        name = head[: _coded_length(head)]
        size_field = head[len(name) :][: _coded_length(head[len(name) :])]
        if name not in _WEBM_NAMES and position == segment_end:
            break  # A tag or padding may follow a segment whose size is known.
        body = position + len(name) + _coded_length(size_field)
        if body > file_end:
            raise truncated("it ends within a WebM element")
        if name not in _WEBM_NAMES or len(size_field) > 8:
            raise damaged(f"there is no WebM element at byte {position}")
        unknown = 2 ** (7 * len(size_field)) - 1  # A live recording cannot know the size of a segment or cluster.
        size = int.from_bytes(size_field) & unknown
        if size != unknown and body + size > file_end:
            raise truncated("it ends within a WebM element")
        if name == WEBM_MAGIC:
            starts.append(position)
        if name == _SEGMENT:
            segment_end = body + size
        position = body if name in (_SEGMENT, _CLUSTER) else body + size
    return _parts(stream, starts, "matroska")


def _coded_length(field: bytes) -> int:
    """A WebM name or size gives its own length by the zero bits at its start."""
    return 9 - field[0].bit_length() if field else 1


def split_asf(stream: BinaryIO) -> list[Part]:
    starts, position, file_end = [], 0, size_of(stream)
    while read_at(stream, position, 4) == ASF_MAGIC:
        starts.append(position)
        header_size = int.from_bytes(read_at(stream, position + 16, 8), "little")
        properties = read_at(stream, position, min(header_size, file_end)).partition(_ASF_FILE_PROPERTIES)[2]
        size = int.from_bytes(properties[24:32], "little")  # A live recording leaves it at 0.
        if position + size > file_end:
            raise truncated(f"it has {file_end - position} of its {size} bytes")
        position = position + size if size else file_end
    return _parts(stream, starts, "asf")


def _parts(stream: BinaryIO, starts: list[int], ffmpeg_format: str) -> list[Part]:
    if len(starts) == 1:
        return [FfmpegPart(stream, ffmpeg_format)]
    bounds = pairwise([*starts, size_of(stream)])
    return [FfmpegPart(io.BytesIO(read_at(stream, start, end - start)), ffmpeg_format) for start, end in bounds]
