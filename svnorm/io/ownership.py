"""What svnorm may replace or delete in a folder: only what it wrote there, and nobody has changed.

Each folder keeps the checksums of those files in a small record. A recipe's archives need no entry, since they carry
their own. Any other file is left alone or, where it is in the way, renamed.
"""

import json
import logging
import os
import shlex
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from svnorm.errors import InputError, some
from svnorm.io.atomic import replacing, write_text

RECORD = ".svnorm-files"
RECIPE_FOLDER = "SVNORM_RECIPE_DIR"  # the environment variable in which a recipe names its experiment folder
_IN_THE_WAY = "files that are not on record as svnorm's own were in the way, and are kept as %s"

log = logging.getLogger(__name__)


def checksum(path: str | Path) -> str:
    size = crc = 0
    with open(path, "rb", buffering=0) as stream:
        while block := stream.read(1 << 18):
            size, crc = size + len(block), zlib.crc32(block, crc)
    return f"{size}:{crc:08x}"


class Records:
    """The records of any folders, each read once.

    An entry is a file's name, its checksum and, if a user asked for that very file, the command that did.
    """

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, tuple[str, str]]] = {}

    def command_of(self, path: Path) -> str | None:
        """None for a file that is not on record, or has changed."""
        entry = self._entries(path.parent).get(path.name)
        return entry[1] if entry and path.is_file() and checksum(path) == entry[0] else None

    def is_own(self, path: Path) -> bool:
        """A link never is, since writing through it would change a file elsewhere."""
        if path.is_symlink() or not path.is_file():
            return False
        if path.name in self._entries(path.parent):
            return self.command_of(path) == ""
        return path.suffix == ".h5" and _is_recipes_archive(path)

    def add(self, path: Path, command: str = "") -> None:
        """Lines are appended, so that the jobs of an array can share a folder."""
        entry, entries = (checksum(path), command), self._entries(path.parent)
        if entries.get(path.name) != entry:
            entries[path.name] = entry
            with (path.parent / RECORD).open("a", encoding="ascii") as record:
                record.write(_line(path.name, entry))

    def tidy(self) -> None:
        """Leave in each record one line for each file that is still there."""
        for folder, entries in self._folders.items():
            record = folder / RECORD
            lines = [_line(name, entries[name]) for name in sorted(entries) if (folder / name).exists()]
            if not lines:
                record.unlink(missing_ok=True)
            elif record.read_bytes() != "".join(lines).encode():
                write_text(record, lines)

    def _entries(self, folder: Path) -> dict[str, tuple[str, str]]:
        if folder not in self._folders:
            entries = self._folders[folder] = {}
            lines = (folder / RECORD).read_bytes().splitlines() if (folder / RECORD).is_file() else []
            for line in lines:
                with suppress(ValueError, TypeError):  # A damaged line only makes its file count as the user's.
                    name, recorded, command = map(str, json.loads(line))
                    entries[name] = recorded, command
        return self._folders[folder]


def _line(name: str, entry: tuple[str, str]) -> str:
    return json.dumps([name, *entry]) + "\n"


def _is_recipes_archive(path: Path) -> bool:
    from svnorm.io import older_formats
    from svnorm.io.archive import Archive, is_intact

    try:
        attributes = Archive(path).attributes
        written_as = Path(shlex.split(attributes["command"])[-1])
    except (InputError, IndexError, ValueError):
        return False
    return older_formats.is_by_recipe(attributes, written_as) and written_as.name == path.name and is_intact(path)


def is_in_recipe(path: Path) -> bool:
    """Whether a recipe is running this command, and `path` lies in its experiment folder."""
    folder = os.environ.get(RECIPE_FOLDER)
    return bool(folder and Path(os.path.abspath(path)).is_relative_to(folder))


def files_under(folder: Path) -> list[Path]:
    """Files and links at any depth, without the records and the notes of macOS's Finder."""
    found = [
        Path(parent, name)
        for parent, folders, files in os.walk(folder)
        for name in files + [name for name in folders if os.path.islink(Path(parent, name))]
    ]
    return sorted(path for path in found if path.name not in (RECORD, ".DS_Store"))


def record_files(paths: Iterable[Path]) -> None:
    """Note that svnorm has just written these. The notes stay true when their folder is moved or copied."""
    records = Records()
    for path in paths:
        records.add(path)
    records.tidy()


def free_old_name(path: Path) -> Path:
    """NAME.old1, or the next number that is not taken."""
    names = (path.with_name(f"{path.name}.old{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def set_aside(paths: Iterable[Path], warning: str = _IN_THE_WAY) -> None:
    """Rename each NAME to NAME.old1, or to the next free number, with one warning for them all."""
    new_names = []
    for path in paths:
        new_name = path.rename(free_old_name(path))
        new_names.append(str(new_name))
    if new_names:
        log.warning(warning, some(new_names))


def make_way(path: Path) -> None:
    """Before `path` is written: svnorm's own file stays until it is replaced, and any other is set aside."""
    if path.exists() and not Records().is_own(path):
        set_aside([path])


def remove_own(paths: Iterable[Path]) -> list[Path]:
    """Delete those that are svnorm's own, and return those that remain."""
    records, others = Records(), []
    for path in paths:
        if records.is_own(path):
            path.unlink()
        elif os.path.lexists(path):
            others.append(path)
    records.tidy()
    return others


def remove_own_under(folder: Path) -> None:
    """Delete svnorm's own files at any depth, and the folders that this leaves empty."""
    remove_own(files_under(folder))
    for parent, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(parent)


def write_files(contents: Mapping[Path, bytes | None], command: str = "") -> None:
    """Give each path its content, where None means that there must be no such file.

    A file that has its content already is not touched, since a new time would mark what is made from it as stale.
    With a `command`, what a user's earlier command wrote counts as svnorm's own too.
    """
    records = Records()
    differing = {path: content for path, content in contents.items() if not _holds(path, content)}

    def is_replaceable(path: Path) -> bool:
        return records.is_own(path) or bool(command and not path.is_symlink() and records.command_of(path))

    set_aside([path for path in differing if os.path.lexists(path) and not is_replaceable(path)])
    for path, content in contents.items():
        if content is None:
            path.unlink(missing_ok=True)
            continue
        if path in differing:
            with replacing(path) as partial:
                partial.write_bytes(content)
        records.add(path, command)
    records.tidy()


def _holds(path: Path, content: bytes | None) -> bool:
    return (
        content is not None and path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    )
