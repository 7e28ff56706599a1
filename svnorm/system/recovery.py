"""Complete what a killed writer had committed, and delete what it had not. Every writer does this first."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

from svnorm.io.atomic import get_partial_target, is_partial_name
from svnorm.methods.layout import Folder
from svnorm.system.layout import SPEAKERS, SUPERSEDED_MARKER, is_backup_name, list_siblings
from svnorm.system.manifest import Manifest, commit_manifest
from svnorm.system.replacement import complete_commit
from svnorm.system.staging import delete_abandoned, delete_paths
from svnorm.system.subsystem import pool_files

_REVISION_NAME = re.compile(r"(pool|heap)-[0-9a-f]{12}|calibration-[0-9a-f]{12}\.h5")

log = logging.getLogger(__name__)


def recover_directory(directory: Path) -> None:
    """Do the part of the recovery that needs no valid manifest. The caller holds the lock."""
    if backup := complete_commit(directory):
        log.warning("completed an interrupted rebuild of %s. The earlier system is kept as %s", directory, backup)
    if not is_backup_name(directory.resolve().name):
        delete_paths([directory / SUPERSEDED_MARKER])  # It is there if a backup has been put into use again.
    parents = filter(Path.is_dir, [directory, directory / SPEAKERS])
    partial_paths = [parent / name for parent in parents for name in os.listdir(parent) if is_partial_name(name)]
    # Systems of format version 3 and earlier were staged beside their directory.
    name = directory.resolve().name
    delete_abandoned(
        partial_paths + [path for path in list_siblings(directory) if get_partial_target(path.name) == name]
    )


def complete_revision(directory: Path, manifest: Manifest) -> None:
    """Delete the files that `manifest` no longer uses, including a removed speaker's. The caller holds the lock."""
    delete_paths(find_unused_paths(directory, manifest))
    if manifest.removing:
        delete_paths([directory / SPEAKERS / Path(manifest.removing).name])
        commit_manifest(directory, replace(manifest, removing=""))


def find_unused_paths(directory: Path, manifest: Manifest) -> list[Path]:
    in_use = {manifest.pool, *(name for state in manifest.adaptations for name in (state.heap, state.calibration))}
    unused = [path for path in directory.iterdir() if _REVISION_NAME.fullmatch(path.name) and path.name not in in_use]
    if manifest.pool:
        for subsystem_directory in directory.glob("subsystem*"):
            unused += filter(Path.exists, pool_files(Folder(subsystem_directory)))
    return unused
