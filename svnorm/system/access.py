"""Give new files the access rights of the system that they join, whatever the writer's umask."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from svnorm.system.acl import delegate_permissions
from svnorm.system.layout import MANIFEST, SPEAKERS

PRIVATE_DIRECTORY, PRIVATE_FILE = 0o700, 0o600


def inherit_access(path: Path, relative_path: Path, system_directory: Path) -> None:
    """Give `path` the access of `relative_path` in `system_directory`, or that of a new entry there.

    A new directory follows the system directory. A new file follows the manifest, but is no more open than the
    speakers' directory. Without a manifest the system is new, and `path` becomes private to its owner.
    """
    replaced, manifest, speakers = (system_directory / name for name in (relative_path, MANIFEST, SPEAKERS))
    with suppress(PermissionError):  # exFAT and some network file systems have fixed permissions.
        if not manifest.exists():
            path.chmod(PRIVATE_DIRECTORY if path.is_dir() else PRIVATE_FILE)
        elif replaced.exists():
            _copy_access(replaced, path)
        elif path.is_dir():
            _copy_access(system_directory, path)
        else:
            _copy_access(manifest, path, speakers.stat().st_mode if speakers.exists() else 0o777)


def _copy_access(source: Path, path: Path, allowed_mode: int = 0o777) -> None:
    status = source.stat()
    with suppress(OSError):  # Only a member of the group may assign it, and only root may assign the owner.
        os.chown(path, -1, status.st_gid)
        os.chown(path, status.st_uid, -1)
    shutil.copystat(source, path)  # This includes access control lists.
    os.utime(path)  # Caches detect a replaced file by its modification time.
    mode = stat.S_IMODE(status.st_mode) & (allowed_mode | 0o7000)
    path.chmod(mode)
    actual = path.stat()
    if (actual.st_uid, actual.st_gid) != (status.st_uid, status.st_gid):
        try:
            delegate_permissions(path, status.st_uid, status.st_gid)
        except OSError:
            if actual.st_gid != status.st_gid:  # The writer's own group gets no more than others.
                others_as_group_bits = (mode & stat.S_IRWXO) << 3
                excess_group_bits = mode & stat.S_IRWXG & ~others_as_group_bits
                path.chmod(mode & ~excess_group_bits)
