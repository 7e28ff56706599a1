"""Keep an owner's and a group's permissions in a Linux access control list, where a file cannot be assigned to them."""

import errno
import os
import struct
import sys
from pathlib import Path

_ATTRIBUTE, _HEADER, _ENTRY = "system.posix_acl_access", struct.pack("<I", 2), struct.Struct("<HHI")
_NO_ID = 0xFFFFFFFF
_USER, _GROUP = 0x02, 0x08
_OWNER, _OWNING_GROUP, _MASK, _OTHERS = ((tag, _NO_ID) for tag in (0x01, 0x04, 0x10, 0x20))


def delegate_permissions(path: Path, user_id: int, group_id: int) -> None:
    """Give the permissions of the owner and group of `path` to these ids. Raises OSError without ACL support."""
    if sys.platform != "linux":
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))
    status = path.stat()
    entries = {_OWNER: status.st_mode >> 6 & 7, _OWNING_GROUP: status.st_mode >> 3 & 7, _OTHERS: status.st_mode & 7}
    if _ATTRIBUTE in os.listxattr(path):
        stored = _ENTRY.iter_unpack(os.getxattr(path, _ATTRIBUTE)[len(_HEADER) :])
        entries = {(tag, identifier): permissions for tag, permissions, identifier in stored}
    mask = entries.pop(_MASK, 7)
    entries = {key: value if key in (_OWNER, _OTHERS) else value & mask for key, value in entries.items()}
    if user_id != status.st_uid:
        entries[_USER, user_id] = entries[_OWNER]
    if group_id != status.st_gid:
        entries[_GROUP, group_id] = entries[_OWNING_GROUP] | entries.get((_GROUP, group_id), 0)
        entries[_OWNING_GROUP] = entries[_OTHERS]
    entries[_MASK] = 0
    for key, permissions in list(entries.items()):
        entries[_MASK] |= 0 if key in (_OWNER, _OTHERS) else permissions
    packed = (_ENTRY.pack(tag, permissions, identifier) for (tag, identifier), permissions in sorted(entries.items()))
    os.setxattr(path, _ATTRIBUTE, _HEADER + b"".join(packed))
