"""The fingerprints of recordings. Each is decoded once, in threads, and a cache spares the next run."""

import logging
import os
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from svnorm.corpora.same_speech import VERSION, Fingerprint, fingerprint
from svnorm.corpora.sources import Sources
from svnorm.errors import InputError
from svnorm.io.atomic import replacing
from svnorm.io.audio import audio_place, is_command, read_source
from svnorm.io.text import command_words
from svnorm.parallel import map_in_order, with_progress
from svnorm.tables.roster import digest

log = logging.getLogger(__name__)


class Recording(NamedTuple):
    source: str  # A value of wav.scp.
    channel: int | None


class CacheEntry(NamedTuple):
    stamp: int
    fingerprint: Fingerprint


Fingerprints: TypeAlias = Mapping[Recording, Fingerprint | InputError]


@dataclass(frozen=True)
class Fingerprinter:
    sources: Sources
    threads: int = 1
    cache_dir: Path | None = None

    def decode(self, recordings: Iterable[Recording]) -> Fingerprints:
        """Each recording's fingerprint, or why it cannot be read."""
        stamps = {recording: self._stamp(recording) for recording in dict.fromkeys(recordings)}
        path = self.cache_dir / f"fingerprints.v{VERSION}.npz" if self.cache_dir else None
        cache = _read_cache(path) if path else {}
        known: dict[int, Fingerprint | InputError] = {entry.stamp: entry.fingerprint for entry in cache.values()}
        new = {stamp: recording for recording, stamp in stamps.items() if stamp not in known}
        if new:
            log.info("decoding %d of %d recordings, to find speech that comes twice", len(new), len(stamps))
        decoded = map_in_order(self._decode, new.values(), self.threads)
        known.update(zip(new, with_progress(decoded, len(new), "recording"), strict=True))
        # An entry is filed under its recording's name, so that a changed file replaces it.
        entries = {}
        for recording, stamp in stamps.items():
            found = known[stamp]
            if stamp in new and isinstance(found, Fingerprint):
                entries[digest(ascii(tuple(recording)))] = CacheEntry(stamp, found)
        if path and entries:
            _write_cache(path, cache | entries)
        return {recording: known[stamp] for recording, stamp in stamps.items()}

    def without_decoding(self, recordings: Iterable[Recording]) -> Fingerprints:
        """Fingerprints that are equal only for one channel of one file, under any name or link."""
        return {
            recording: Fingerprint(self._stamp(Recording(recording.source, recording.channel or 1)), np.inf)
            for recording in dict.fromkeys(recordings)
        }

    def _decode(self, recording: Recording) -> Fingerprint | InputError:
        sources = self.sources
        try:
            return fingerprint(read_source(recording.source, sources.root, recording.channel, sources.allow_commands))
        except InputError as error:
            return error

    def _stamp(self, recording: Recording) -> int:
        """A number that changes whenever the audio may have."""
        source, root = recording.source, self.sources.root
        if is_command(source):
            words = [audio_place(word, root)[0] for word in command_words(source)]
            files = [_status(path) for path in words if os.path.isfile(path)]
            return digest(ascii([source, os.path.abspath(root or ""), files, recording.channel]))
        path, offset = audio_place(source, root)
        return digest(ascii([_status(path), offset, recording.channel]))


def _status(path: Path) -> object:
    """The inode and the time of its last change tell apart swapped files of equal size and modification time."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino or path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return path


def _read_cache(path: Path) -> dict[int, CacheEntry]:
    """A cache that is missing or damaged is an empty one."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            frames = np.split(arrays["frames"], np.cumsum(arrays["lengths"])[:-1])
            fingerprints = map(Fingerprint, arrays["digests"].tolist(), arrays["seconds"].tolist(), frames)
            entries = map(CacheEntry, arrays["stamps"].tolist(), fingerprints)
            return dict(zip(arrays["names"].tolist(), entries, strict=True))
    except (OSError, EOFError, KeyError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return {}


def _write_cache(path: Path, cache: Mapping[int, CacheEntry]) -> None:
    fingerprints = [entry.fingerprint for entry in cache.values()]
    try:
        with replacing(path) as partial, partial.open("wb") as stream:
            np.savez(
                stream,
                names=np.array(list(cache), np.uint64),
                stamps=np.array([entry.stamp for entry in cache.values()], np.uint64),
                digests=np.array([one.digest for one in fingerprints], np.uint64),
                seconds=np.array([one.seconds for one in fingerprints]),
                lengths=np.array([len(one.frames) for one in fingerprints]),
                frames=np.concatenate([one.frames for one in fingerprints]),
            )
    except (InputError, OSError) as error:
        log.warning("the next run will decode the recordings again: %s", error)
