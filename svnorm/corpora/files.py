"""Finding a corpus's files."""

import logging
import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from svnorm.errors import InputError, some

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")

log = logging.getLogger(__name__)


def find_files(root: Path, skip: Iterable[Path] = ()) -> list[Path]:
    """Every file under `root` that is not hidden, sorted. Links are followed, and no folder is read twice."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    seen = {folder.resolve() for folder in (*root.resolve().parents, *skip)} - {root.resolve()}
    waiting = deque([root])
    files, broken = [], []
    while waiting:
        folder = waiting.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if _is_hidden(entry.name):
                continue
            if entry.is_symlink() and not os.path.exists(entry):
                broken.append(entry.path)
            elif entry.is_dir() and entry.is_symlink():
                # Links wait until last, so that a folder is found under its own name if it has one here.
                waiting.append(folder / entry.name)
            elif entry.is_dir():
                waiting.appendleft(folder / entry.name)
            elif entry.is_file():
                files.append(folder / entry.name)
    if broken:
        log.warning("left out %d links that lead nowhere: %s", len(broken), some(sorted(broken)))
    return sorted(files, key=str)


def list_subdirectories(root: Path, skip: Iterable[Path] = ()) -> list[Path]:
    """Return the visible directories directly under `root`, except those that are or contain one of `skip`."""
    skipped = {directory for path in skip for directory in (path.resolve(), *path.resolve().parents)}
    visible = (path for path in sorted(root.iterdir()) if path.is_dir() and not _is_hidden(path.name))
    return [path for path in visible if path.resolve() not in skipped]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def base_name(name: str) -> str:
    """`SI1042.WAV.wav` as `si1042`."""
    return name.rpartition("/")[2].partition(".")[0].lower()
