"""Replace the whole content of a system directory in one atomic commit.

No portable call swaps two directories. So the commit is one rename of the new system to `.svnorm-commit` inside the
system directory. From then on readers use its entries, while this writer or the next one moves them up.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from svnorm.errors import InputError
from svnorm.io.atomic import is_partial_name
from svnorm.io.ownership import free_old_name
from svnorm.system.access import PRIVATE_DIRECTORY, inherit_access
from svnorm.system.layout import MANIFEST, SUPERSEDED_MARKER
from svnorm.system.staging import (
    StagingDirectory,
    create_staging_directory,
    delete_paths,
    lock_directory,
    move_entries,
    sync_path,
)

_COMMIT = ".svnorm-commit"
# One of these, within the commit, receives the previous entries. It exists until they are all out of the way.
_TO_BACK_UP, _TO_DELETE = ".back-up", ".delete"


@dataclass(frozen=True)
class DirectoryState:
    """What a reader needs to find a system's files. Any commit, and any step that completes one, changes it."""

    directory: Path
    pending_names: frozenset[str]  # The entries of a commit that is not completed.
    manifest_content: bytes = b""
    manifest_stamp: tuple[int, int] = (0, 0)

    def locate(self, relative_path: str | Path) -> Path:
        names = self.pending_names
        is_pending = names and not names.isdisjoint([Path(relative_path).parts[0], _TO_BACK_UP, _TO_DELETE])
        return self.directory / _COMMIT / relative_path if is_pending else self.directory / relative_path


def read_directory_state(directory: Path) -> DirectoryState:
    while True:
        pending_names = _list_pending(directory)
        try:
            with DirectoryState(directory, pending_names).locate(MANIFEST).open("rb") as file:
                status = os.fstat(file.fileno())
                return DirectoryState(directory, pending_names, file.read(), (status.st_ino, status.st_mtime_ns))
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
            if _list_pending(directory) == pending_names:
                raise InputError(
                    f"{directory} is not a system folder: it has no {MANIFEST}. svnorm new-system makes one."
                ) from None
        except OSError as error:
            raise InputError(f"cannot read {directory / MANIFEST}: {error.strerror}") from None


def _list_pending(directory: Path) -> frozenset[str]:
    try:
        return frozenset(os.listdir(directory / _COMMIT))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return frozenset()
    except OSError as error:
        raise InputError(f"cannot read {directory}: {error.strerror}") from None


def is_occupied(directory: Path) -> bool:
    """Return whether `directory` is a file, or holds anything but temporary files."""
    return directory.exists() and (not directory.is_dir() or not all(map(is_partial_name, os.listdir(directory))))


class StagedSystem:
    """A whole system under construction at `path`, which is to replace the content of `directory`."""

    def __init__(self, staging: StagingDirectory, directory: Path) -> None:
        self._staging, self.directory, self.path = staging, directory, staging.path / "system"
        self.path.mkdir()

    def commit(self, predecessor: Path, back_up: bool = False) -> Path | None:
        """Commit with the access rights of the system at `predecessor`, or privately if there is none.

        The caller holds the lock. With `back_up`, returns the SYSTEM.oldN that holds the previous content.
        """
        previous = self.path / (_TO_BACK_UP if back_up else _TO_DELETE)
        previous.mkdir()
        if back_up:
            if not os.access(self.directory.resolve().parent, os.W_OK):
                raise InputError(f"the previous system must be kept beside {self.directory}, whose parent is read-only")
            (previous / SUPERSEDED_MARKER).touch()
            shutil.copyfile(self.directory / MANIFEST, previous / MANIFEST)
        self._staging.prepare_commit(self.path, Path(), predecessor)
        is_rebuild = predecessor == self.directory and (predecessor / MANIFEST).exists()
        inherit_access(self.path, Path(), predecessor)
        if not is_rebuild:
            inherit_access(self.directory, Path(), predecessor)
        sync_path(self.path)
        self.path.rename(self.directory / _COMMIT)
        sync_path(self.directory)
        return complete_commit(self.directory)


@contextmanager
def stage_system(directory: Path) -> Iterator[StagedSystem]:
    """Yield a private staging area inside `directory`, which is created if need be. The lock is not held meanwhile."""
    with ExitStack() as stack:
        try:
            with suppress(FileExistsError):
                directory.resolve().mkdir(PRIVATE_DIRECTORY, parents=True)
                stack.callback(_remove_if_empty, directory.resolve())
                sync_path(directory.resolve().parent)
            with lock_directory(directory):
                staging = stack.enter_context(create_staging_directory(directory))
            yield StagedSystem(staging, directory)
        except OSError as error:
            raise InputError(f"cannot write {directory}: {error.strerror}. No speaker was lost.") from error


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


def complete_commit(directory: Path) -> Path | None:
    """Move a committed system's entries up, and return any backup that was made. Each step can be repeated."""
    commit, backup = directory / _COMMIT, None
    if not commit.exists():
        return None
    for previous in filter(Path.exists, [commit / _TO_BACK_UP, commit / _TO_DELETE]):
        for name in os.listdir(directory):
            if name not in (_COMMIT, MANIFEST) and not is_partial_name(name):
                (directory / name).replace(previous / name)
        sync_path(previous)
        sync_path(directory)
        if previous.name == _TO_BACK_UP:
            backup = Path(shutil.move(previous, free_old_name(directory.resolve())))
            sync_path(backup.parent)
            sync_path(commit)
        else:
            delete_paths([previous])
    move_entries(commit, directory)
    delete_paths([commit])
    return backup
