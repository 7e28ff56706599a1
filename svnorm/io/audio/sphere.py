"""NIST SPHERE, with the liberties that real headers take."""

import io
import re
from dataclasses import dataclass
from typing import BinaryIO

import soundfile

from svnorm.io.audio.decoders import SndfilePart, read_sndfile
from svnorm.io.audio.sound import (
    BadAudio,
    Header,
    Part,
    Sound,
    check_length,
    damaged,
    read_at,
    size_of,
    truncated,
    undecodable,
)

SPHERE_MAGIC = b"NIST_1A"
_SHORTEN_MAGIC = b"ajkg"
_BLOCK = 1024  # Some files are padded to a whole number of blocks.
_FIELD = re.compile(r"(?m)^[ \t]*(\w+)[ \t]+-(?:i|r|s\d+)[ \t]+([^;\r\n]*)")  # A semicolon starts a comment.
_COMPANDED = {"ulaw": "ULAW", "mulaw": "ULAW", "alaw": "ALAW"}
_PCM_BY_WIDTH = {1: "PCM_S8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}


@dataclass(frozen=True)
class SpherePart:
    stream: BinaryIO
    fields: dict[str, str]
    start: int  # The audio's first byte.
    end: int
    frames: int
    is_shorten: bool

    def header(self) -> Header:
        rate = _number(self.fields, "sample_rate")
        return Header(rate, _number(self.fields, "channel_count"), self.frames / rate)

    def has_audio(self) -> bool:
        return True

    def decode(self) -> list[Sound]:
        header = self.header()
        check_length(self.frames, header.channels, header.rate)
        content = read_at(self.stream, self.start, self.end - self.start)
        if self.is_shorten:
            return self._decode_shorten(content, header)
        endian = "BIG" if self.fields.get("sample_byte_format", "01") in ("10", "210", "3210") else "LITTLE"
        try:
            sound = soundfile.SoundFile(
                io.BytesIO(content), "r", header.rate, header.channels, self._subtype(), endian, "RAW"
            )
        except (soundfile.LibsndfileError, OverflowError):
            raise damaged(f"its header gives {header.channels} channels at {header.rate} Hz") from None
        with sound:
            return [read_sndfile(sound)]

    def _subtype(self) -> str:
        width = _number(self.fields, "sample_n_bytes")
        coding, order = self.fields.get("sample_coding", ""), self.fields.get("sample_byte_format", "01")
        plain_coding = coding.replace("-", "").rstrip(",")
        # Older corpora name mu-law as the byte format.
        companded = _COMPANDED.get(plain_coding) or _COMPANDED.get(order.replace("-", ""))
        if width == 1 and companded:
            return companded
        is_pcm = plain_coding in ("", "pcm") and order in ("1", "01", "10", "012", "210", "0123", "3210")
        if is_pcm and width in _PCM_BY_WIDTH:
            return _PCM_BY_WIDTH[width]
        raise _unsupported(f"the coding {coding or 'pcm'!r} in {width} bytes of the format {order!r}")

    def _decode_shorten(self, content: bytes, header: Header) -> list[Sound]:
        import desphere

        version = int.from_bytes(content[4:5])
        if len(content) > 4 and version != 2:
            raise _unsupported(f"shorten version {version}")
        fields = {
            "sample_count": self.frames,
            "sample_rate": header.rate,
            "channel_count": header.channels,
            "sample_n_bytes": _number(self.fields, "sample_n_bytes"),
            "sample_coding": "pcm,embedded-shorten-v2.00",  # The stream itself says whether it is mu-law.
        }
        wav = io.BytesIO()
        try:
            desphere.transcode(desphere.SphereHeader(fields, self.start), content, wav)
        except desphere.DesphereError as error:
            raise undecodable(str(error)) from None
        return SndfilePart(wav).decode()


def split_sphere(stream: BinaryIO) -> list[Part]:
    parts = [_part(stream, 0)]
    while read_at(stream, parts[-1].end, len(SPHERE_MAGIC)) == SPHERE_MAGIC:
        parts.append(_part(stream, parts[-1].end))
    return list(parts)


def _part(stream: BinaryIO, position: int) -> SpherePart:
    fields, start = _header_fields(stream, position)
    file_end = size_of(stream)
    channels, rate = _number(fields, "channel_count"), _number(fields, "sample_rate")
    frame_bytes = channels * _number(fields, "sample_n_bytes")
    # A program that writes to a pipe leaves the count out.
    stated = _number(fields, "sample_count", least=0) if "sample_count" in fields else 0
    check_length(stated, channels, rate)
    if "shorten" in fields.get("sample_coding", "") or read_at(stream, start, 4) == _SHORTEN_MAGIC:
        return SpherePart(stream, fields, start, file_end, stated, is_shorten=True)

    end = start + stated * frame_bytes
    if end > file_end and "," not in fields.get("sample_coding", "").rstrip(","):
        raise truncated(f"it has {file_end - start} of its {end - start} bytes of audio")
    if file_end - end >= _BLOCK and read_at(stream, end, len(SPHERE_MAGIC)) != SPHERE_MAGIC:
        end = file_end
    return SpherePart(stream, fields, start, end, (end - start) // frame_bytes, is_shorten=False)


def _header_fields(stream: BinaryIO, position: int) -> tuple[dict[str, str], int]:
    """The fields in lower case, and the place where the audio starts."""
    size_line = re.match(rb"NIST_1A\s+(\d+)", read_at(stream, position, 32))
    if not size_line:
        raise damaged("its SPHERE header does not give its own size")
    size = int(size_line[1])
    if position + size > size_of(stream):
        raise truncated("it ends within its SPHERE header")
    text = read_at(stream, position, size).decode("latin-1").lower()
    end = re.search(r"(?m)^[ \t]*end_head", text)
    if not end:
        raise damaged("its SPHERE header has no end_head")
    return {name: value.strip() for name, value in _FIELD.findall(text[: end.start()])}, position + size


def _number(fields: dict[str, str], name: str, least: int = 1) -> int:
    whole = re.fullmatch(r"(\d{1,18})(\.\d*)?", fields.get(name, ""))
    if not whole or int(whole[1]) < least:
        raise damaged(f"the {name} in its SPHERE header is {fields.get(name, 'missing')}")
    return int(whole[1])


def _unsupported(what: str) -> BadAudio:
    return BadAudio(f"is SPHERE with {what}, which svnorm cannot decode. Convert it with sph2pipe or w_decode.")
