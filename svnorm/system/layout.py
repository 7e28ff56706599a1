"""File names in a system directory and beside it."""

import os
import re
from pathlib import Path

MANIFEST, CALIBRATION = "system.json", "calibration.h5"
SPEAKERS, REGISTER, PACK, INDEX = "speakers", "speakers.json", "pack.h5", "index.h5"
SUPERSEDED_MARKER = ".svnorm-superseded"  # In a backup whose speakers a later system has taken over.


def is_backup_name(name: str) -> bool:
    return re.search(r"\.old\d+$", name) is not None


def find_backups(system_directory: Path) -> list[Path]:
    """Return the systems named SYSTEM.oldN, from the least to the most recently written."""
    name = system_directory.resolve().name
    backups = [path for path in list_siblings(system_directory) if is_backup_name(path.name) and path.stem == name]
    times = {path: (path / MANIFEST).stat().st_mtime_ns for path in backups if os.path.exists(path / MANIFEST)}
    return sorted(times, key=lambda path: (times[path], len(path.name), path.name))


def list_siblings(system_directory: Path) -> list[Path]:
    """Return the entries of the parent directory, or none if it may not be listed."""
    return list(system_directory.resolve().parent.glob("*"))
