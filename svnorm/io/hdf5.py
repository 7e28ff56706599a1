"""Opening HDF5 files. One never changes once it has its name, so it needs no lock, which NFS often lacks."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from svnorm.errors import InputError
from svnorm.io.atomic import is_stream

HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
_TEXT = h5py.string_dtype()
# Whether to lock, and whether to go on where locks are disabled. svnorm's own way comes first.
_LOCKINGS = ((False, False), (True, True), (True, False), (False, True))
# $HDF5_USE_FILE_LOCKING overrides those settings. HDF5 distinguishes a lock failure from damage only in its message.
_LOCK_MESSAGES = ("unable to lock file", "already open for write", "file locking")


class DamageError(InputError):
    """A stored file is no longer what was written."""


class LockError(OSError):
    """HDF5 cannot lock a file. It is no `InputError`, which callers take for a verdict on the file's content."""


def is_hdf5(path: Path) -> bool:
    """The signature is at the start or, after a user block such as MATLAB's, at 512 bytes times a power of two."""
    if is_stream(path) or not path.is_file():
        return False
    size, offset = path.stat().st_size, 0
    with path.open("rb", buffering=0) as stream:
        while offset < size:
            stream.seek(offset)
            if stream.read(len(HDF5_MAGIC)) == HDF5_MAGIC:
                return True
            offset = max(512, 2 * offset)
    return False


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """h5py reports a damaged file in many ways. They all become one message."""
    try:
        yield
    except (InputError, LockError):
        raise
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        if isinstance(error, OSError) and any(message in str(error) for message in _LOCK_MESSAGES):
            reason = (
                "cannot be locked: it is open for writing elsewhere, or its file system has no locks. Close it there, "
                "or unset HDF5_USE_FILE_LOCKING, since svnorm needs no lock."
            )
            raise LockError(error.errno, reason, str(path)) from None
        raise DamageError(f"{path} is truncated or damaged. Make it again. ({error})") from None


def open_hdf5(path: Path) -> Any:
    if is_stream(path):
        raise InputError(f"an archive cannot be read from the pipe {path}. Name its file.")
    if not is_hdf5(path):
        raise InputError(f"{path} is not an HDF5 archive" if path.exists() else f"{path} does not exist")
    with reading(path):
        return h5py.File(_open(path))


@contextmanager
def create_hdf5(path: Path) -> Iterator[Any]:
    file = h5py.File(h5py.h5f.create(bytes(path), fapl=_access(writing=True)))
    try:
        yield file
        file.close()
    except BaseException as error:
        with suppress(Exception):  # On a full disk closing fails too, which would hide the cause.
            file.close()
        if isinstance(error, RuntimeError) and "errno" in str(error):
            raise OSError(str(error)) from error
        raise


def read_flat(path: Path, texts: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The format version with some text attributes, and the arrays outside groups. It avoids h5py's slow objects."""
    with reading(path):
        file = _open(path)
        attributes: dict[str, Any] = {"format_version": _read_attribute(file, "format_version", np.int64)}
        for name in texts:
            attributes[name] = _read_attribute(file, name, _TEXT).decode(errors="replace")
        return attributes, _read_top_arrays(file)


def _read_attribute(file: Any, name: str, dtype: Any) -> Any:
    attribute = h5py.h5a.open(file, name.encode())
    if attribute.shape != ():
        raise ValueError(f"{name!r} is not one value")
    value = np.empty((), dtype)
    attribute.read(value)
    return value.item()


def _read_top_arrays(file: Any) -> dict[str, Any]:
    file_size = file.get_filesize()
    root = h5py.h5g.open(file, b"/")
    names: list[bytes] = []
    root.links.iterate(names.append)
    arrays = {}
    for name in names:
        dataset = h5py.h5o.open(root, name)
        if not isinstance(dataset, h5py.h5d.DatasetID):
            continue
        shape = dataset.shape
        if math.prod(shape) > file_size:
            raise ValueError(f"{name!r} is larger than the file")
        is_float32 = dataset.get_type().equal(h5py.h5t.NATIVE_FLOAT)  # Naming the usual type is quicker.
        values = np.empty(shape, np.float32 if is_float32 else dataset.dtype)
        dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values, h5py.h5t.NATIVE_FLOAT if is_float32 else None)
        arrays[name.decode()] = values
    return arrays


def _open(path: Path) -> Any:
    """A file that this process has open already can be opened again only with the same way of locking."""
    for locking in _LOCKINGS[:-1]:
        try:
            return h5py.h5f.open(bytes(path), h5py.h5f.ACC_RDONLY, _access(locking))
        except OSError as error:
            if "locking" not in str(error):
                raise
    return h5py.h5f.open(bytes(path), h5py.h5f.ACC_RDONLY, _access(_LOCKINGS[-1]))


@cache
def _access(locking: tuple[bool, bool] = _LOCKINGS[0], writing: bool = False) -> Any:
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST)
    access.set_file_locking(*locking)
    access.set_cache(0, 1, 0, 0.0)  # Chunks are not cached.
    if writing:  # A buffer would be written only when its dataset is freed, and there a full disk crashes HDF5.
        access.set_sieve_buf_size(0)
    return access
