"""Audio files, recognized by their content, and read whole or refused.

Decoders stop without a word at a wrong length, a join or a cut. So each format's module first walks the file's
structure and splits it into parts that a library reads to the end. `reading.py` decodes and joins those parts.
"""

from svnorm.io.audio.formats import is_audio
from svnorm.io.audio.reading import Audio, read_audio, read_header
from svnorm.io.audio.sound import Header
from svnorm.io.audio.wav_scp import audio_path, audio_place, is_command, read_source

__all__ = [
    "Audio",
    "Header",
    "audio_path",
    "audio_place",
    "is_audio",
    "is_command",
    "read_audio",
    "read_header",
    "read_source",
]
