"""What the NIST evaluations share: index files, keys, and audio that is found by its base name."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from svnorm.corpora.files import base_name
from svnorm.corpora.prepared import Utterance
from svnorm.errors import InputError, some
from svnorm.io.audio import is_audio, read_header
from svnorm.io.text import read_lines

GENDER_FOLDERS = {"male": "m", "female": "f"}
_CHANNELS = {"a": 1, "1": 1, "b": 2, "2": 2}


class CallSide(NamedTuple):
    """A segment as a list names it, such as `xqza`, `xqza.sph` or `xqza.sph:B`."""

    segment: str
    channel: int | None = None

    @classmethod
    def parse(cls, text: str) -> "CallSide":
        name, _, side = text.partition(":")
        return cls(base_name(name), channel_number(side))


def get_directory_gender(directory: Path) -> str | None:
    """Return `m` or `f` for a directory named male, males, female or females, in any case."""
    return GENDER_FOLDERS.get(directory.name.lower().removesuffix("s"))


def channel_number(side: str) -> int | None:
    return _CHANNELS.get(side.lower())


def read_columns(path: Path, columns: Sequence[int], form: str) -> Iterator[list[str]]:
    """Some columns of each row, counted from 1, in lower case."""
    for number, line in read_lines(path):
        fields = line.lower().split()
        if len(fields) < max(columns):
            raise InputError(f"{path}, line {number}: expected {form}, found {line[:200]!r}")
        yield [fields[column - 1] for column in columns]


def read_index(path: Path) -> Iterator[tuple[str, CallSide]]:
    """The trials in lines of `segment model model ...`, or of `model m|f segment [side]`."""
    for number, line in read_lines(path):
        first, *others = line.lower().split()
        if not others:
            raise InputError(f"{path}, line {number}: expected a segment and its models, found {line[:200]!r}")
        if others[0] in ("m", "f") and len(others) in (2, 3):
            yield first, CallSide.parse(":".join(others[1:]))
        else:
            yield from ((base_name(model), CallSide.parse(first)) for model in others)


def require(wanted: Iterable[str], present: Iterable[str], what: str, where: object, advice: str) -> None:
    needed, known = set(wanted), set(present)
    if absent := sorted(needed - known):
        example = f"Ids there look like {min(known)!r}." if known else "It holds none."
        raise InputError(
            f"{len(absent)} of {len(needed)} {what} are not in {where}: {some(absent)}. {example} {advice}"
        )


class AudioFiles:
    """The audio among some files, by base name."""

    def __init__(self, files: Iterable[Path], root: Path) -> None:
        self.root = root
        self._copies: dict[str, list[Path]] = defaultdict(list)
        self._channels: dict[str, int] = {}
        for path in filter(is_audio, files):
            self._copies[base_name(path.name)].append(path)

    def require(self, sides: Iterable[CallSide]) -> None:
        segments = (side.segment for side in sides)
        require(segments, self._copies, "audio files", self.root, "Are all the discs there?")

    def path(self, segment: str) -> Path:
        copies = self._copies[segment]
        if not all(filecmp.cmp(copies[0], copy, shallow=False) for copy in copies[1:]):
            raise InputError(f"{some(list(map(str, copies)))} have one name but differ. Move the wrong one away.")
        return copies[0]

    def has_two_channels(self, segment: str) -> bool:
        if segment not in self._channels:
            header = read_header(self.path(segment))
            self._channels[segment] = header.channels if header else 1
        return self._channels[segment] > 1

    def utterance(self, side: CallSide, speaker: str, gender: str) -> Utterance:
        """A list's side names a side of the call. It is a channel only if the file has two.

        The id starts with the speaker, since Kaldi requires utterances to sort as their speakers do.
        """
        channel = side.channel if side.channel and self.has_two_channels(side.segment) else None
        name = f"{side.segment}-{'ab'[channel - 1]}" if channel else side.segment
        utterance_id = f"{speaker}-{name}" if speaker else name
        return Utterance(utterance_id, speaker or name, self.path(side.segment), gender, channel)
