"""Write a system's files in a private staging directory, then sync them and rename them into the system."""

import errno
import fcntl
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from svnorm.errors import InputError
from svnorm.io.atomic import get_partial_target, partial_name
from svnorm.system.access import PRIVATE_DIRECTORY, inherit_access
from svnorm.system.layout import MANIFEST

log = logging.getLogger(__name__)


@contextmanager
def lock_directory(directory: Path, blocking: bool = True) -> Iterator[int]:
    """Lock the directory itself, so that the lock leaves no file and ends with its process. Yields the descriptor."""
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if blocking else fcntl.LOCK_NB))
        yield descriptor
    finally:
        os.close(descriptor)


class StagingDirectory:
    """A hidden directory, private to its owner, that `delete_abandoned` leaves alone while it is locked."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self.path, self._descriptor = path, descriptor

    def prepare_commit(self, root: Path, destination: Path, system_directory: Path) -> None:
        """Set the access of all under `root`, as for `destination` within `system_directory`, and sync it."""
        for parent, directory_names, file_names in os.walk(root, topdown=False):
            for path in (Path(parent, name) for name in (*file_names, *directory_names)):
                inherit_access(path, destination / path.relative_to(root), system_directory)
                sync_path(path)
        # Locks may not hold between machines, so a writer on another one may have taken this for a leftover.
        if not os.path.samestat(os.fstat(self._descriptor), self.path.stat()):
            raise OSError(errno.ESTALE, "another writer deleted the staged files", str(self.path))


@contextmanager
def create_staging_directory(parent: Path) -> Iterator[StagingDirectory]:
    """Enter this while holding the system's lock. The directory is deleted on exit."""
    path = partial_name(parent / "staging")
    try:
        path.mkdir(PRIVATE_DIRECTORY)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(parent)) from None
    with lock_directory(path) as descriptor:
        try:
            yield StagingDirectory(path, descriptor)
        finally:
            shutil.rmtree(path, ignore_errors=True)


@contextmanager
def stage_files(system_directory: Path, subdirectory: str = "") -> Iterator[Path]:
    """Yield a directory whose entries are renamed into the system on success. The caller holds the system's lock.

    Each rename is atomic. A manifest goes last, and only once all that it names is on disk.
    """
    destination = system_directory / subdirectory
    with create_staging_directory(destination) as staging:
        yield staging.path
        staging.prepare_commit(staging.path, Path(subdirectory), system_directory)
        move_entries(staging.path, destination)


@contextmanager
def warn_on_write_error(path: Path) -> Iterator[None]:
    """Guard the update of a derived file after a commit, whose success a full disk must not hide."""
    try:
        yield
    except (OSError, InputError) as error:
        log.warning("the change is committed, but %s waits for the next one to be updated: %s", path, error)


def move_entries(source: Path, destination: Path) -> None:
    names = sorted(os.listdir(source))
    for group in ([name for name in names if name != MANIFEST], [name for name in names if name == MANIFEST]):
        for name in group:
            (source / name).replace(destination / name)
        if group:
            sync_path(destination)


def sync_path(path: Path) -> None:
    """Flush a file's content, or a directory's entries, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems cannot sync a directory.
            raise
    finally:
        os.close(descriptor)


def delete_paths(paths: list[Path]) -> None:
    """Delete those files and directory trees that exist, and sync their parents."""
    existing_paths = [path for path in paths if os.path.lexists(path)]
    for path in existing_paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    for parent in {path.parent for path in existing_paths}:
        sync_path(parent)


def delete_abandoned(partial_paths: list[Path]) -> None:
    """Delete the temporary files and directories of killed writers. One that belongs to another user is named."""
    for path in partial_paths:
        try:
            with suppress(BlockingIOError, FileNotFoundError), lock_directory(path, blocking=False):
                # After the rename, a live writer on another machine fails its commit instead of losing part of it.
                target = path.with_name(get_partial_target(path.name) or "")
                renamed_path = path.rename(partial_name(target))
                delete_paths([renamed_path])
        except OSError as error:
            log.warning("cannot delete %s, which may hold speakers' data: %s", path, error.strerror)
