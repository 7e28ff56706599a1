"""Detect a file's format. Reading a recording and searching a directory for recordings share this one rule."""

import gzip
import io
from pathlib import Path
from typing import BinaryIO

from svnorm.errors import InputError
from svnorm.io.audio.boxes import ASF_MAGIC, MP4_FIRST_BOXES, WEBM_MAGIC, split_asf, split_mp4, split_webm
from svnorm.io.audio.chunks import LAYOUTS, is_chunked_audio, split_avi, split_chunked
from svnorm.io.audio.decoders import FfmpegPart, RawEncoding, SndfilePart
from svnorm.io.audio.flac import split_flac
from svnorm.io.audio.mpeg import LONGEST_FRAME, split_mpeg, starts_with_frames
from svnorm.io.audio.ogg import split_ogg
from svnorm.io.audio.sound import BadAudio, Part, id3_length, read_at, truncated
from svnorm.io.audio.sphere import SPHERE_MAGIC, split_sphere
from svnorm.io.audio.transport_stream import is_transport_stream, split_transport_stream
from svnorm.io.spool import open_decompressed

# Headerless telephony formats, by the suffixes that Asterisk and SoX give them.
_RAW_ENCODINGS = {
    **dict.fromkeys([".ulaw", ".ulw", ".ul"], RawEncoding("ULAW", 8000)),
    **dict.fromkeys([".alaw", ".alw", ".al"], RawEncoding("ALAW", 8000)),
    **dict.fromkeys([".sln", ".slin"], RawEncoding("PCM_16", 8000)),
    **{f".sln{rate // 1000}": RawEncoding("PCM_16", rate) for rate in (12000, 16000, 24000, 32000, 44100, 48000)},
    ".gsm": RawEncoding("GSM610", 8000),
    ".vox": RawEncoding("VOX_ADPCM", 8000),
}
_RAW_FFMPEG_FORMATS = {".g722": "g722", ".g729": "g729"}
# A file with one of these suffixes is audio whatever its content, so that a damaged one is an error.
_AUDIO_SUFFIXES = {
    *(".wav", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph", ".flac", ".ogg", ".oga", ".opus"),
    *(".mp2", ".mp3", ".aac", ".m4a", ".mp4", ".3gp", ".amr", ".wma", ".webm", ".mka"),
    *_RAW_ENCODINGS,
    *_RAW_FFMPEG_FORMATS,
}
_SPLITTERS = {
    SPHERE_MAGIC[:4]: split_sphere,
    b"fLaC": split_flac,
    b"OggS": split_ogg,
    WEBM_MAGIC: split_webm,
    ASF_MAGIC: split_asf,
}
_HEAD_LENGTH = 8 * LONGEST_FRAME
_UTF16_MARK = b"\xff\xfe"  # libsndfile takes it for the start of an MPEG frame.


def is_audio(path: Path) -> bool:
    """Return whether `path` has an audio suffix, or content that `split_file` recognizes as audio."""
    suffix = get_suffix(path)
    if suffix in _AUDIO_SUFFIXES:
        return True
    try:
        with open_decompressed(path) as stream:
            head = stream.read(_HEAD_LENGTH)
            if not head or head.startswith(_UTF16_MARK):
                return False
            # Seeking to the end of a gzipped file would decompress all of it.
            parts = split_file(io.BytesIO(head) if isinstance(stream, gzip.GzipFile) else stream, suffix)
            return any(part.has_audio() for part in parts)
    except BadAudio:
        return True  # The format was recognized, and reading the file will name its damage.
    except (InputError, OSError):
        return False


def get_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def split_file(stream: BinaryIO, suffix: str) -> list[Part]:
    """Check the container, and return the parts to decode. A signature overrides `suffix`."""
    start = 0
    while tag_length := id3_length(read_at(stream, start, 10)):
        start += tag_length
    head = read_at(stream, start, 12)
    if not head:
        raise truncated("it has a tag and no audio") if start else BadAudio("is empty")
    if split := split_chunked if is_chunked_audio(head) else _SPLITTERS.get(head[:4]):
        return split(io.BytesIO(read_at(stream, start)) if start else stream)
    if head[:4] in LAYOUTS and head[8:] == b"AVI ":
        return split_avi(stream)
    if head[4:8] in MP4_FIRST_BOXES:
        return split_mp4(stream)
    if head.startswith(b"#!AMR"):
        return [FfmpegPart(stream, "amr")]
    # Headerless samples can resemble the sync words that the last two checks look for.
    if suffix in _RAW_ENCODINGS:
        return [SndfilePart(stream, raw_encoding=_RAW_ENCODINGS[suffix])]
    if suffix in _RAW_FFMPEG_FORMATS:
        return [FfmpegPart(stream, _RAW_FFMPEG_FORMATS[suffix])]
    head = read_at(stream, start, _HEAD_LENGTH)
    if is_transport_stream(head):
        return split_transport_stream(stream)
    if starts_with_frames(head.lstrip(b"\0")):
        return split_mpeg(stream)
    return [SndfilePart(stream)]
