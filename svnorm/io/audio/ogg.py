"""Ogg. Decoders skip a bad page, and stop at a cut or at the end of a chain's first link, so the pages are checked."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from svnorm.io.audio.decoders import FfmpegPart, SndfilePart
from svnorm.io.audio.sound import Part, damaged, read_at, truncated

_PAGE_HEADER = struct.Struct("<4sxBqIIIB")
_FIRST_PAGE, _LAST_PAGE = 2, 4
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
# Android's recorder and some messengers never mark the last page, so its absence shows a cut only if the file names
# one of these encoders. The phones' builds of libopus give no plain version number.
_MARKS_LAST_PAGE = re.compile(rb"Lavf|libVorbis|libopus [\d.]+[^-\d.]")


class Page(NamedTuple):
    start: int
    flags: int
    time: int  # It is 0 on the pages of headers.
    track: int
    number: int


def split_ogg(stream: BinaryIO) -> list[Part]:
    """The links of the chain."""
    content = read_at(stream, 0)
    links = _links(content)
    for link in links:
        _check_link(link, content)
    parts: list[Part] = []
    ends = [*(link[0].start for link in links[1:]), len(content)]
    for link, end in zip(links, ends, strict=True):
        own = stream if len(links) == 1 else io.BytesIO(content[link[0].start : end])
        # Some messengers mark no last page, or go on after it. Only FFmpeg reads those, or several tracks.
        is_regular = [page for page in link if page.flags & _LAST_PAGE] == link[-1:]
        has_one_track = len({page.track for page in link}) == 1
        parts.append(SndfilePart(own, "ogg") if is_regular and has_one_track else FfmpegPart(own, "ogg"))
    return parts


def _links(content: bytes) -> list[list[Page]]:
    links: list[list[Page]] = []
    for page in _pages(content):
        # The first pages of all a link's tracks come together.
        if not links or (page.flags & _FIRST_PAGE and not links[-1][-1].flags & _FIRST_PAGE):
            links.append([])
        links[-1].append(page)
    return links


def _pages(content: bytes) -> Iterator[Page]:
    start, flags = 0, 0
    while start < len(content):
        if not b"OggS".startswith(content[start : start + 4]):
            if not flags & _LAST_PAGE:
                raise damaged(f"there is no Ogg page at byte {start}")
            start = content.find(b"OggS", start)  # A tag or padding may follow the last page.
            if start < 0:
                return
        table = start + _PAGE_HEADER.size
        if table > len(content):
            raise truncated("it ends within an Ogg page")
        _, flags, time, track, number, checksum, segments = _PAGE_HEADER.unpack_from(content, start)
        end = table + segments + sum(content[table : table + segments])
        if end > len(content):
            raise truncated("it ends within an Ogg page")
        if _checksum(content[start:end]) != checksum:
            raise damaged(f"the Ogg page at byte {start} fails its checksum")
        yield Page(start, flags, time, track, number)
        start = end


def _checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with the bits in reverse order, and without zlib's two inversions."""
    blanked = page[:22] + bytes(4) + page[26:]
    crc = zlib.crc32(blanked.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(crc.to_bytes(4, "little").translate(_REVERSED_BITS))


def _check_link(pages: list[Page], content: bytes) -> None:
    latest: dict[int, Page] = {}
    for page in pages:
        before = latest.get(page.track)
        if before is None:
            follows = bool(page.flags & _FIRST_PAGE)
        else:  # A recording of a broadcast skips from the headers to the moment at which it began.
            follows = page.number == before.number + 1 or before.time == 0
        if not follows:
            raise damaged(f"an Ogg page is missing before byte {page.start}")
        latest[page.track] = page
    if all(page.flags & _LAST_PAGE for page in latest.values()):
        return
    first_audio = next((page for page in pages if page.time > 0), None)
    if first_audio is None or _MARKS_LAST_PAGE.search(content, pages[0].start, first_audio.start):
        raise truncated("its last Ogg page is missing")
