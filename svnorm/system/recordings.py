"""From a user's recordings, in whichever form, to their speech."""

import io
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from numpy.typing import ArrayLike

from svnorm.errors import InputError
from svnorm.frontend.speech.rules import Rules
from svnorm.io.atomic import STANDARD_STREAM
from svnorm.io.audio import Audio, read_audio
from svnorm.io.audio.formats import get_suffix
from svnorm.io.audio.reading import audio_of_samples, decode_audio, joined_audio
from svnorm.io.text import name_of

if TYPE_CHECKING:
    from svnorm.frontend.speech.detector import Speech

Recording: TypeAlias = str | os.PathLike[str] | bytes | BinaryIO | tuple[ArrayLike, int]

FEWEST_SPEECH_SECONDS = 0.6

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Heard:
    name: str
    audio: Audio
    speech: "Speech"

    @property
    def is_enough(self) -> bool:
        return self.speech.seconds >= FEWEST_SPEECH_SECONDS

    def check_enough(self) -> "Heard":
        if self.is_enough:
            return self
        seconds = self.audio.seconds
        found = f"{self.speech.seconds:.2f} s" if self.speech.seconds else "no speech was found"
        found = f"it lasts {seconds:.2f} s" if seconds < FEWEST_SPEECH_SECONDS else found
        raise InputError(f"{self.name} has too little speech: {found}, and {FEWEST_SPEECH_SECONDS} s are needed")


def named(recordings: Sequence[Recording]) -> list[tuple[str, Recording]]:
    """Each with its path, or else with its place in the list."""
    is_list = isinstance(recordings, Sequence) and not isinstance(recordings, str | bytes | bytearray | memoryview)
    if not is_list or not recordings or isinstance(recordings[-1], int):
        raise InputError("give a list of one or more recordings")
    return [
        (os.fspath(one) if isinstance(one, str | os.PathLike) else f"recording {number}", one)
        for number, one in enumerate(recordings, 1)
    ]


def listen(name: str, recording: Any, channel: int | None, rules: Rules) -> Heard:
    if isinstance(recording, str | os.PathLike):
        name = name_of(Path(recording))
    return _heard(name, _audio_of(name, recording, channel), rules)


def enrolment_speech(heard: list[Heard], rules: Rules) -> list[Heard]:
    """Clips that are too short by themselves are joined into one recording."""
    enough, short = [one for one in heard if one.is_enough], [one for one in heard if not one.is_enough]
    if not short:
        return enough
    joined = _heard(" with ".join(one.name for one in short), joined_audio([one.audio for one in short]), rules)
    if joined.is_enough or not enough:
        return [*enough, joined.check_enough()]
    log.warning("left out %s, which holds too little speech", joined.name)
    return enough


def _heard(name: str, audio: Audio, rules: Rules) -> Heard:
    from svnorm.frontend.speech.detector import NO_SPEECH, find_speech  # numba is slow to import

    is_too_short = audio.seconds < FEWEST_SPEECH_SECONDS
    return Heard(name, audio, NO_SPEECH if is_too_short else find_speech(audio.decoded, audio.rate, rules))


def _audio_of(name: str, recording: Any, channel: int | None) -> Audio:
    if isinstance(recording, str | os.PathLike):
        return _audio_at(Path(recording), channel)
    if isinstance(recording, tuple | list) and len(recording) == 2:
        return audio_of_samples(recording[0], recording[1], channel, name)
    try:
        content = recording.read() if hasattr(recording, "read") else recording
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {name}: {error}. A file must be open, in binary mode.") from None
    if not isinstance(content, bytes | bytearray | memoryview):
        raise InputError(
            f"{name} is {type(recording).__name__}, and must be a path, (samples, rate), bytes or a binary file"
        )
    return decode_audio(io.BytesIO(content), channel, name, get_suffix(Path(str(getattr(recording, "name", "")))))


def _audio_at(path: Path, channel: int | None) -> Audio:
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is no path. Give the content of a file as bytes.")
    if path != STANDARD_STREAM and not os.path.lexists(path):
        raise InputError(f"{path} does not exist")
    return read_audio(path, channel)
