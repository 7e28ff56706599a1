"""Who is enrolled, without opening a file for each.

The speakers' files are the record. `pack.h5` repeats their names and vectors once there are many, and serves only to
list them and to pick whose files a search opens. Writers take a speaker out of it before they change that speaker.
"""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Floats, Ints, Names
from svnorm.errors import InputError
from svnorm.io.archive import Output, create_archive, read_whole
from svnorm.system.layout import PACK, REGISTER, SPEAKERS
from svnorm.system.register import Register, read_register, write_register
from svnorm.system.replacement import DirectoryState
from svnorm.system.speakers import Speaker, read_speaker_if_sound, speaker_file_names
from svnorm.system.staging import delete_paths, stage_files

FEWEST_PACKED, MOST_LOOSE = 256, 32
LONGEST_VECTOR = 1024  # Models that are larger are always searched in full.
SETTLING_NANOSECONDS = 2 * 10**9  # Within this of a folder's last change, the next may leave its time the same.


@dataclass(frozen=True, eq=False)
class Pack:
    files: Names
    names: Names
    quality: Floats  # as in `SpeakerModel`
    vectors: Floats  # of the first subsystem; without columns if it has no short ones

    def __getitem__(self, rows: Any) -> "Pack":
        return Pack(*(column[rows] for column in vars(self).values()))


_EMPTY = Pack(np.empty(0, object), np.empty(0, object), np.empty((0, 4)), np.empty((0, 0), np.float32))


@dataclass(frozen=True, eq=False)
class Roll:
    """The speakers at one moment."""

    files: list[str]
    pack: Pack

    @cached_property
    def packed(self) -> Ints:
        """The rows of the pack whose speakers are still enrolled."""
        present = set(self.files)
        return np.flatnonzero([name in present for name in self.pack.files])

    @cached_property
    def loose(self) -> list[str]:
        """The files that the pack does not hold."""
        return sorted(set(self.files).difference(self.pack.files))

    def likeliest(self, scores: Floats, count: int) -> list[str]:
        """From one test's scores on the pack: the loose files, and those of the best speakers of each kind."""
        best = [rows[np.argpartition(-scores[rows], min(count, len(rows) - 1))[:count]] for rows in self._kinds]
        return [*self.loose, *(name for rows in best for name in self.pack.files[rows])]

    @cached_property
    def _kinds(self) -> list[Ints]:
        """Raw scores rank fairly only among enrolments of like length and bandwidth."""
        frames, bandwidth = self.pack.quality[self.packed, :2].T
        kinds = 2 * np.digitize(frames, [200, 400, 1200]) + (bandwidth > 6000)
        return [self.packed[kinds == kind] for kind in np.unique(kinds)]


class Census:
    def __init__(self, state: DirectoryState, system_id: str, removed_file: str) -> None:
        self.folder, self.system_id, self._removed_file = state.directory, system_id, removed_file
        self.path, self._register_path, self._speaker_directory = map(state.locate, (PACK, REGISTER, SPEAKERS))
        self._register: tuple[object, Register] = (None, Register({}, {}))
        self._missing: tuple[object, list[str]] = (None, [])
        self._roll: tuple[object, Roll] | None = None
        self._pack: tuple[object, Pack] = (None, _EMPTY)

    def list_files(self) -> list[str]:
        """Return the names of the speakers' files, without reading the pack."""
        return [name for name in speaker_file_names(self._speaker_directory.parent) if name != self._removed_file]

    def roll(self) -> Roll:
        listing_stamp, pack_stamp = _stamp(self._speaker_directory), _stamp(self.path)
        if (cached := self._roll) and cached[0] == (listing_stamp, pack_stamp):
            return cached[1]
        is_settled = listing_stamp and time.time_ns() - listing_stamp[0] > SETTLING_NANOSECONDS
        stamp, pack = self._pack
        if stamp != pack_stamp:
            pack = self._read_pack()
            self._pack = pack_stamp, pack
        roll = Roll(self.list_files(), pack)
        self._roll = ((listing_stamp, pack_stamp), roll) if is_settled else None
        return roll

    def get_register(self) -> Register:
        stamp, (cached_stamp, register) = _stamp(self._register_path), self._register
        if stamp != cached_stamp:
            register = read_register(self._register_path)
            self._register = stamp, register
        return register

    def find_missing(self, roll: Roll) -> list[str]:
        """Return the files that the register lists and that do not exist."""
        while True:
            stamp, (cached_key, missing) = _stamp(self._register_path), self._missing
            if cached_key == (roll, stamp):
                return missing
            unlisted = self.get_register().names.keys() - roll.files
            missing = sorted(name for name in unlisted if not (self._speaker_directory / name).exists())
            if _stamp(self._register_path) == stamp:  # Otherwise a writer may just have removed one of them.
                self._missing = (roll, stamp), missing
                return missing

    def find_resized(self, files: list[str]) -> list[str]:
        """Return those of `files` whose size differs from the register's. This is far quicker than opening them."""
        sizes, prefix, resized = self.get_register().sizes, f"{self._speaker_directory}{os.sep}", []
        for name in files:
            with suppress(FileNotFoundError):
                if name in sizes and os.stat(prefix + name).st_size != sizes[name]:
                    resized.append(name)
        return resized

    def update_register(self, written_names: Mapping[str, str] = {}, removed_file: str = "") -> None:
        """For a writer, after it has written speakers' files, or before it deletes one. Names are by file name."""
        register, roll = self.get_register(), self.roll()
        names = dict(written_names)
        if unregistered := set(roll.files).difference(register.names, names):
            packed_names = dict(zip(roll.pack.files, roll.pack.names, strict=True))
            names |= {file: packed_names.get(file) or self._read_name(file) for file in sorted(unregistered)}
        sizes = {file: (self._speaker_directory / file).lstat().st_size for file in names}
        updated = Register(register.names | names, register.sizes | sizes)
        updated.names.pop(removed_file, None)
        if updated != register:
            with stage_files(self.folder) as staging:
                write_register(staging / REGISTER, updated)
            self._register = _stamp(self._register_path), updated

    def _read_name(self, file: str) -> str:
        speaker = read_speaker_if_sound(self._speaker_directory / file)
        return speaker.name if speaker else file.rpartition("-")[0]

    def forget(self, files: Collection[str]) -> None:
        """For a writer, before it changes or removes these files."""
        if not self.path.exists():
            return
        pack, unwanted = self.roll().pack, set(files)
        is_kept = np.array([name not in unwanted for name in pack.files], bool)
        if not is_kept.all() or len(is_kept) == 0:
            self._write(pack[is_kept])

    def renew(self) -> None:
        """For a writer, after it has changed the speakers."""
        roll = self.roll()
        if len(roll.files) < FEWEST_PACKED:
            self._write(_EMPTY)
        elif len(roll.loose) > MOST_LOOSE or len(roll.packed) < len(roll.pack.files):
            speakers = ((name, read_speaker_if_sound(self._speaker_directory / name)) for name in roll.loose)
            packs = [
                _packed(name, speaker) for name, speaker in speakers if speaker and speaker.system == self.system_id
            ]
            packs += [roll.pack[roll.packed]] if len(roll.packed) else []
            self._write(_joined(packs) if packs else _EMPTY)

    def _read_pack(self) -> Pack:
        """One that is absent, damaged or another system's only makes a search slower."""
        try:
            details, arrays = read_whole(self.path, "speaker-pack")
        except InputError:
            return _EMPTY
        return Pack(**arrays) if details["system"] == self.system_id else _EMPTY

    def _write(self, pack: Pack) -> None:
        if len(pack.files) == 0:
            delete_paths([self.path])
            return
        with stage_files(self.folder) as staging, create_archive(Output(staging / PACK), "speaker-pack") as writer:
            writer.details["system"] = self.system_id
            for name, column in vars(pack).items():
                writer.put(name, column)


def _joined(packs: list[Pack]) -> Pack:
    columns = {name: np.concatenate([getattr(pack, name) for pack in packs]) for name in vars(_EMPTY)}
    return Pack(**columns)


def _packed(file: str, speaker: Speaker) -> Pack:
    model = speaker.models[0]
    is_short = model.parameters.ndim == 1 and len(model.parameters) <= LONGEST_VECTOR
    vector = model.parameters if is_short else np.empty(0, np.float32)
    return Pack(np.array([file], object), np.array([speaker.name], object), model.known_quality[None], vector[None])


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_ino, status.st_size
