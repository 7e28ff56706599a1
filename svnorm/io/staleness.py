"""When an archive is stale: if it is damaged, or its command, options or inputs' contents are not today's.

The files that an scp names are too many to read at every check. Their sizes and times go into the job id, which all
nodes agree on. Their checksums are taken once, and read again only if a file is no longer the very one that it was,
as its inode and change time show. No rename or copy keeps both of those.
"""

import hashlib
import json
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from svnorm import __version__
from svnorm.arrays import spans
from svnorm.errors import InputError
from svnorm.io.archive import Archive, Output, is_intact
from svnorm.io.arks import find_ark
from svnorm.io.atomic import is_stream
from svnorm.io.ownership import checksum
from svnorm.io.text import ark_and_offset, command_words, read_lines
from svnorm.parallel import WHOLE, Shard

READERS = 4


class NamedFiles:
    """The audio files and arks that scp files point to, and for a shell command each word that is a file."""

    def __init__(self, listings: Sequence[Path], root: Path | None, ark_root: Path | None = None) -> None:
        self._moved = cache(lambda name, listing: str(find_ark(name, listing, ark_root)))
        self._root = str(root or "")
        self._found: dict[str, os.stat_result | None] = {}
        self._arks: set[str] = set()
        self._entries: list[tuple[str, list[str]]] = []
        for listing in listings:
            if ".scp" in listing.suffixes and not is_stream(listing):
                for _, line in read_lines(listing):
                    words = line.split(None, 1)
                    self._entries.append((words[0], self._files_in(words[-1], listing)))

    @property
    def statuses(self) -> list[os.stat_result]:
        return [status for status in self._found.values() if status]

    def sizes_and_times(self) -> list[tuple[int, int] | None]:
        return [(status.st_size, status.st_mtime_ns) if status else None for status in self._found.values()]

    def stamp(self) -> str:
        """It stays the same only while every file is the very one that it was."""
        return _short_hash([(status.st_ino, status.st_ctime_ns) for status in self.statuses])

    def contents(self, shard: Shard) -> str:
        """A checksum of only the shard's part of the entries, so that a job reads each file once."""
        entries = sorted(self._entries)[shard.of(len(self._entries))]
        names = list(dict.fromkeys(name for _, own in entries for name in own))
        batches = [names[span] for span in spans(len(names), 64)]

        def checksums_of(batch: list[str]) -> list[Any]:
            return [self._checksum(name) for name in batch]

        with ThreadPoolExecutor(READERS) as readers:
            return _short_hash(list(readers.map(checksums_of, batches)))

    def record(self, shard: Shard) -> str:
        """What an archive keeps of them: a stamp and a checksum for each shard that went into it."""
        return json.dumps([[self.stamp(), self.contents(shard)]]) if self.statuses else ""

    def are_as_in(self, archive: Archive) -> bool:
        if not self.statuses:
            return True
        parts = _sources_of(archive)
        if {stamp for stamp, _ in parts} == {self.stamp()}:
            return True
        if not parts or archive.shard != WHOLE:  # A shard's checksum need not cover all that it has read.
            return False
        return all(
            self.contents(Shard(number, len(parts))) == contents for number, (_, contents) in enumerate(parts, 1)
        )

    def _checksum(self, name: str) -> Any:
        """An scp may take little from a huge ark, so an ark counts as the same only while it is the very same file."""
        status = self._found[name]
        if status and name in self._arks:
            return status.st_ino, status.st_ctime_ns
        try:
            return checksum(os.path.join(self._root, name)) if status else None
        except OSError:
            return None  # The command itself says what is wrong with the file.

    def _files_in(self, value: str, listing: Path) -> list[str]:
        if value.endswith("|"):
            names = command_words(value)
        else:
            names = [value[1:-1] if value[0] == value[-1] == '"' else value]
            ark, offset = ark_and_offset(value)
            if offset is not None and not self._root:
                names = [value] if os.path.exists(value) else [f"{self._moved(ark, listing)}:{offset}"]
        return list(self._existing(names))

    def _existing(self, names: list[str]) -> Iterator[str]:
        for name in names:
            ark, offset = ark_and_offset(name)
            # A file may itself be named like `ark:offset`. The audio reader then takes that file.
            if offset is not None and self._status(ark) and not os.path.exists(os.path.join(self._root, name)):
                self._arks.add(ark)
                yield ark
            elif self._status(name):
                yield name

    def _status(self, name: str) -> os.stat_result | None:
        if name not in self._found:
            try:
                status = os.stat(os.path.join(self._root, name))
                self._found[name] = status if stat.S_ISREG(status.st_mode) else None
            except OSError:
                self._found[name] = None
        return self._found[name]


def job_id(
    command: str,
    options: Mapping[str, Any],
    inputs: Mapping[str, Sequence[Path]],
    archives: Mapping[Path, Archive],
    named: NamedFiles,
) -> str:
    """`inputs` are the files of each parameter, and `archives` those of them that are svnorm's."""
    contents = {
        name: [archives[file].content_id if file in archives else file_hash(file) for file in files]
        for name, files in inputs.items()
    }
    return _short_hash([__version__, command, options, contents, named.sizes_and_times()])


def joint_sources(shards: Sequence[Archive]) -> str:
    """The record of named files for the merger of these shards, which are in order."""
    parts = [_sources_of(shard) for shard in shards]
    return json.dumps([part for own in parts for part in own]) if all(parts) else ""


def is_up_to_date(output: Output, named: NamedFiles) -> bool:
    try:
        archive = Archive(output.path)
    except InputError:
        return False
    if not output.job_id or archive.attributes["job_id"] != output.job_id or archive.shard != output.shard:
        return False
    return named.are_as_in(archive) and is_intact(output.path)


def _sources_of(archive: Archive) -> list[tuple[str, str]]:
    try:
        return [(stamp, contents) for stamp, contents in json.loads(archive.attributes.get("sources", ""))]
    except (ValueError, TypeError):
        return []


def file_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
