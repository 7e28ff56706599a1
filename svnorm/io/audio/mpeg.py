"""MP3, MP2 and raw AAC: a bare run of frames, perhaps with tags. The only way to learn the length is to count them."""

import io
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from svnorm.io.audio.decoders import FfmpegPart, SndfilePart
from svnorm.io.audio.sound import ID3V1_LENGTH, Header, Part, damaged, id3_length, read_at, truncated

LONGEST_FRAME = 8192
_LONGEST_MP3_FRAME = 1441
_FRAMES_AS_PROOF = 4  # Other bytes can look like one frame, but not like several in a row.
_MPEG_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}  # By the version's code.
_MPEG1_KILOBITS = {
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
_MPEG2_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_SYNC_OR_TAG = re.compile(rb"\xff[\xe0-\xff]|ID3[\2-\4]\0")
_OTHER_TAG = re.compile(rb"\A\0*(ID3|TAG|LYRICSBEGIN)|APETAGEX")


class Frame(NamedTuple):
    length: int
    format: str  # FFmpeg's name for it.
    header: Header | None  # An AAC frame does not state the rate at which it is decoded.


@dataclass
class Run:
    """Frames that follow each other with nothing between them."""

    first: Frame
    start: int
    end: int
    stated: int | None  # The count of frames in a Xing or VBRI header, which takes the place of the first frame.
    frames: int = 0


def starts_with_frames(head: bytes) -> bool:
    """Whether frames begin soon. A recording of a broadcast starts in the middle of one."""
    return _next_frames(head, 0) < min(len(head), LONGEST_FRAME)


def split_mpeg(stream: BinaryIO) -> list[Part]:
    content = read_at(stream, 0)
    parts = []
    position = _first_frame(content)
    while frame := _frame_at(content, position):
        run = _run(content, position, frame)
        gap_start = _after_tags(content, run.end)
        position = gap_start if _frame_at(content, gap_start) else _next_frames(content, gap_start)
        _check_run(run, content[gap_start:position], is_last=position == len(content))
        if run.frames:
            parts.append(_part(run, content))
    return parts


def _first_frame(content: bytes) -> int:
    after_padding = content[_after_tags(content, 0) :].lstrip(b"\0")
    start = len(content) - len(after_padding)
    first = start if _frame_at(content, start) else _next_frames(content, start)
    if first - start > _LONGEST_MP3_FRAME:
        raise damaged(f"the {first - start} bytes from byte {start} are not audio")
    return first


def _after_tags(content: bytes, position: int) -> int:
    while True:
        head = content[position : position + 10]
        length = ID3V1_LENGTH if head.startswith(b"TAG") and not head.startswith(b"TAG+") else id3_length(head)
        if not length:
            return position
        if head.startswith(b"ID3") and position + length > len(content):
            raise truncated("it ends within a tag")
        position += length


def _run(content: bytes, start: int, first: Frame) -> Run:
    run = Run(first, start, start, _stated_frames(content, start))
    if run.stated is not None:
        run.end += first.length
    while (frame := _frame_at(content, run.end)) and frame[1:] == first[1:]:
        if _stated_frames(content, run.end) is not None:
            break
        run.end += frame.length
        run.frames += 1
    if run.end > len(content):
        raise truncated("it ends within a frame")
    return run


def _check_run(run: Run, gap: bytes, is_last: bool) -> None:
    """Refuse a run that is shorter than it says, or is followed by bytes that may have been frames."""
    is_whole = bool(run.stated and abs(run.frames - run.stated) <= 1)  # Some encoders count the header as a frame.
    is_padding = not any(gap) and (is_whole or (is_last and len(gap) < LONGEST_FRAME))
    if gap and not (is_padding or (is_whole and is_last) or _OTHER_TAG.search(gap)):
        if is_last and gap.startswith(b"\xff"):
            raise truncated("it ends within a frame")
        raise damaged(f"the {len(gap)} bytes from byte {run.end} are not audio")
    if run.stated and run.frames < run.stated and not is_whole:
        raise truncated(f"it has {run.frames} of its {run.stated} frames")


def _part(run: Run, content: bytes) -> Part:
    own = content[run.start : run.end]
    if run.frames == run.stated and b"VBRI" not in own[:40]:
        return SndfilePart(io.BytesIO(own), "mp3")
    if run.stated is not None:
        own = own[run.first.length :]
    each = run.first.header
    counted = each and Header(each.rate, each.channels, each.seconds * run.frames)
    return FfmpegPart(io.BytesIO(own), run.first.format, counted)


def _next_frames(content: bytes, position: int) -> int:
    """Where frames next begin, or the end of the content."""
    while match := _SYNC_OR_TAG.search(content, position):
        start = match.start()
        if _begins_frames(content, start):
            return start
        position = start + (id3_length(content[start : start + 10]) or 1)
    return len(content)


def _begins_frames(content: bytes, position: int) -> bool:
    for count in range(_FRAMES_AS_PROOF):
        frame = _frame_at(content, position)
        if frame is None:
            return count > 1 and position >= len(content)
        position += frame.length
    return True


def _stated_frames(content: bytes, start: int) -> int | None:
    """The count in a frame that is a header, 0 if it gives none, and None for a frame of audio."""
    head = content[start : start + 54]
    if head[36:40] == b"VBRI":
        return int.from_bytes(head[50:54])
    for place in (13, 21, 36):  # It depends on the version and the number of channels.
        if head[place : place + 4] in (b"Xing", b"Info"):
            has_count = int.from_bytes(head[place + 4 : place + 8]) & 1
            return int.from_bytes(head[place + 8 : place + 12]) if has_count else 0
    return None


def _frame_at(content: bytes, position: int) -> Frame | None:
    head = content[position : position + 6]
    if len(head) < 6 or head[0] != 0xFF:
        return None
    if head[1] & 0xF6 == 0xF0:
        length = int.from_bytes(head[3:6]) >> 5 & 0x1FFF
        return Frame(length, "aac", None) if length > 7 else None
    return _mpeg_frame(head[:4])


@lru_cache(maxsize=4096)
def _mpeg_frame(head: bytes) -> Frame | None:
    version = head[1] >> 3 & 3
    layer = 4 - (head[1] >> 1 & 3)
    bit_rate_code = head[2] >> 4
    rate_code = head[2] >> 2 & 3
    padding = head[2] >> 1 & 1
    if head[1] < 0xE0 or version == 1 or layer not in (2, 3) or bit_rate_code in (0, 15) or rate_code == 3:
        return None
    is_mpeg1 = version == 3
    kilobits = (_MPEG1_KILOBITS[layer] if is_mpeg1 else _MPEG2_KILOBITS)[bit_rate_code - 1]
    rate = _MPEG_RATES[version][rate_code]
    samples = 1152 if is_mpeg1 or layer == 2 else 576
    channels = 1 if head[3] >> 6 == 3 else 2
    return Frame(samples * kilobits * 125 // rate + padding, "mp3", Header(rate, channels, samples / rate))
