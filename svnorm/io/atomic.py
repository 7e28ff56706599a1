"""Outputs that appear whole or not at all."""

import gzip
import os
import re
import secrets
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from svnorm.errors import InputError

STANDARD_STREAM = Path("-")
PARTIAL_SUFFIX = ".svnorm-partial"

# A test of a finished file, which raises an error if the file must not replace the earlier one.
Approval: TypeAlias = Callable[[Path], None] | None


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which can be read only once and must not be replaced."""
    if path == STANDARD_STREAM or str(path).startswith(("/dev/std", "/dev/fd/")):
        return True
    return path.exists() and stat.S_IFMT(path.stat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR)


def partial_name(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")


def is_partial_name(name: str) -> bool:
    return get_partial_target(name) is not None


def get_partial_target(name: str) -> str | None:
    """Return the name that a temporary file was to get, or None if `name` is not from `partial_name`."""
    if not name.endswith(PARTIAL_SUFFIX):
        return None
    match = re.fullmatch(rf"(?s)\.(.+)\.[0-9a-f]{{8}}{re.escape(PARTIAL_SUFFIX)}", name)
    return match[1] if match else None


@contextmanager
def replacing(path: Path, approve: Approval = None) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` if the block ends well."""
    target = path.resolve()
    partial = partial_name(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if approve:
            approve(partial)
        partial.replace(target)
    except OSError as error:
        if error.filename is not None and Path(os.fsdecode(error.filename)) not in (partial, *target.parents):
            raise
        raise InputError(f"cannot write {path}: {_reason(error)}. Any earlier file there is intact.") from error
    finally:
        if partial.exists():
            partial.unlink()


def _reason(error: OSError) -> str:
    """HDF5 buries the error's number in a long message."""
    in_message = re.search(r"errno = (\d+)", str(error))
    number = int(in_message[1]) if in_message else error.errno
    return os.strerror(number) if number else str(error)


def write_bytes(path: Path, pieces: Iterable[bytes], approve: Approval = None) -> None:
    """Write to a file (compressed if it is named .gz), a pipe, or `-`."""
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    elif is_stream(path):
        with path.open("ab") as stream:
            stream.writelines(pieces)
    else:
        opener = gzip.open if path.suffix == ".gz" else open
        with replacing(path, approve=approve) as partial, opener(partial, "wb") as file:
            file.writelines(pieces)


def write_text(path: Path, pieces: Iterable[str], approve: Approval = None) -> None:
    """As UTF-8, whatever the locale."""
    write_bytes(path, (piece.encode() for piece in pieces), approve)
