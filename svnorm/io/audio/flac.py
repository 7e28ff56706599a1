"""FLAC. libsndfile stops at the length in the header, so it gets only the files whose last frame agrees with that."""

import io
import re
import sys
from itertools import pairwise
from typing import BinaryIO

from svnorm.io.audio.decoders import FfmpegPart, SndfilePart
from svnorm.io.audio.sound import ID3V1_LENGTH, Part, read_at

_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")  # The signature, and the header of the STREAMINFO block.
_USUAL_LARGEST_FRAME = 1 << 16


def split_flac(stream: BinaryIO) -> list[Part]:
    content = read_at(stream, 0)
    starts = [0, *(match.start() for match in _START.finditer(content, 1))]
    parts: list[Part] = []
    for start, end in pairwise([*starts, len(content)]):
        own = content[start:end]
        own_stream = stream if len(starts) == 1 else io.BytesIO(own)
        parts.append(SndfilePart(own_stream, "flac") if _ends_as_stated(own) else FfmpegPart(own_stream, "flac"))
    return parts


def _ends_as_stated(content: bytes) -> bool:
    block_length = int.from_bytes(content[10:12])
    largest_frame = int.from_bytes(content[15:18]) or _USUAL_LARGEST_FRAME
    samples = int.from_bytes(content[21:26]) % 2**36
    if not samples or not block_length:
        return False
    last = (samples - 1) // block_length
    tail = content[-largest_frame - ID3V1_LENGTH :]
    return last < sys.maxunicode and _has_frame(tail, last) and not _has_frame(tail, last + 1)


def _has_frame(content: bytes, number: int) -> bool:
    coded = chr(number).encode("utf-8", "surrogatepass")  # FLAC codes a frame's number as UTF-8 codes a character.
    return any(content.startswith(coded, sync.end() + 2) for sync in re.finditer(rb"\xff\xf8", content))
