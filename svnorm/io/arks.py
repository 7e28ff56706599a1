"""Kaldi arks and scp files.

The library only expands compressed matrices. It takes an ark that is cut within an id for a whole one, and it would
run a name that ends in `|` as a command, so it gets only open descriptors and entries whose size has been checked.
"""

import gzip
import math
import os
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np

from svnorm import limits
from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.io.spool import output_of, seekable
from svnorm.io.text import GZIP_MAGIC, ark_and_offset, read_lines, read_map

Entries: TypeAlias = Iterator[tuple[str, Floats]]
BINARY = b"\0B"
_LONGEST_ID = 4096
# Each kind of entry has the type of its values, and the layout of its shape for `struct`.
_PLAIN = {b"FV": ("<f4", "<xi"), b"DV": ("<f8", "<xi"), b"FM": ("<f4", "<xixi"), b"DM": ("<f8", "<xixi")}
_COMPRESSED = {b"CM": (1, 8), b"CM2": (2, 0), b"CM3": (1, 0)}  # The bytes for each value, and for each column.
_FOREIGN = {
    b"\x80": "a pickle, which is never loaded. Save it with numpy.savez",
    b"\x93NUMPY": "an .npy array, which has no ids. Save both with numpy.savez",
    b"\x89HDF": "an HDF5 file, not a Kaldi ark",
}


@dataclass(frozen=True)
class ScriptOptions:
    ark_root: Path | None = None
    allow_commands: bool = False


AS_NAMED = ScriptOptions()


def read_kaldi(path: Path, options: ScriptOptions = AS_NAMED) -> Entries:
    """The vectors or matrices of a binary or text ark, or those that an scp file points to."""
    with seekable(path) as file:
        with file.open("rb") as stream:
            head = stream.read(_LONGEST_ID)
        for magic, what in _FOREIGN.items():
            if head.startswith(magic):
                raise InputError(f"{file} is {what}.")
        if is_binary_ark(file):
            yield from _read_binary(file)
        elif _is_text_ark(file):
            yield from _read_text(file)
        else:
            yield from _read_script(file, path, options)


def is_binary_ark(path: Path) -> bool:
    """Gzipped or not."""
    with path.open("rb") as stream:
        try:
            head = (gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == GZIP_MAGIC else stream).read(_LONGEST_ID)
        except (OSError, EOFError, zlib.error):
            return False
    return head.partition(b" ")[2].startswith(BINARY)


def _is_text_ark(path: Path) -> bool:
    first_line = next((line for _, line in read_lines(path)), "")
    return re.match(r"\S+\s+\[", first_line) is not None


def _read_binary(path: Path) -> Entries:
    place = "at its first entry"
    with path.open("rb") as stream:
        while stream.peek(1):
            try:
                key = _read_word(stream).decode()
                value = _read_value(stream)
            except ValueError:
                raise InputError(f"{path} is truncated or damaged {place}") from None
            yield key, value
            place = f"after the entry {key!r}"


def _read_word(stream: BinaryIO) -> bytes:
    word = bytearray()
    while (letter := stream.read(1)) != b" ":
        if not letter or len(word) > _LONGEST_ID:
            raise ValueError
        word += letter
    return bytes(word).strip()


def _read_value(stream: BinaryIO) -> Floats:
    """The vector or matrix that starts here. Raises ValueError if there is no whole one."""
    start = stream.tell()
    if stream.read(2) != BINARY:
        stream.seek(start)
        return _read_text_value(stream)
    return _read_binary_value(stream, start)


def _read_binary_value(stream: BinaryIO, start: int) -> Floats:
    kind = _read_word(stream)
    if kind in _PLAIN:
        dtype, layout = _PLAIN[kind]
        shape = _read_shape(stream, layout)
        content = _read_exactly(stream, math.prod(shape) * np.dtype(dtype).itemsize)
        return np.frombuffer(content, dtype).reshape(shape)
    if kind not in _COMPRESSED:
        raise ValueError
    rows, columns = _read_shape(stream, "<8xii")
    per_value, per_column = _COMPRESSED[kind]
    _read_exactly(stream, columns * (rows * per_value + per_column))
    return _read_compressed(stream, start) if rows * columns else np.empty((0, 0))


def _read_compressed(stream: BinaryIO, start: int) -> Floats:
    import kaldi_native_io

    with open(stream.name, "rb") as own:  # On macOS the library shares the descriptor's position.
        matrix = kaldi_native_io.FloatMatrix.read(f"/dev/fd/{own.fileno()}:{start}")
    return np.array(matrix.numpy())


def _read_shape(stream: BinaryIO, layout: str) -> tuple[int, ...]:
    shape = struct.unpack(layout, _read_exactly(stream, struct.calcsize(layout)))
    if min(shape) < 0:
        raise ValueError
    return shape


def _read_exactly(stream: BinaryIO, size: int) -> bytes:
    """The size is checked first, since a damaged one could ask for all the memory there is."""
    if size > os.fstat(stream.fileno()).st_size - stream.tell():
        raise ValueError
    return stream.read(size)


def _read_text_value(stream: BinaryIO) -> Floats:
    lines = [stream.readline(limits.LINE_CHARACTERS).strip()]
    if not lines[0].startswith(b"["):
        raise ValueError
    while lines[-1] and not lines[-1].endswith(b"]"):
        lines.append(stream.readline(limits.LINE_CHARACTERS).strip())
    if not lines[-1]:
        raise ValueError
    return np.array([words for line in lines if (words := line.strip(b"[]").split())], np.float64)


def _read_text(path: Path) -> Entries:
    key, rows = None, []
    for number, line in read_lines(path):
        try:
            numbers = line
            if key is None:
                key, rest = line.split(None, 1)
                if not rest.startswith("["):
                    raise ValueError
                numbers = rest[1:]
            if words := numbers.removesuffix("]").split():
                rows.append(np.array(words, np.float64))
            if line.endswith("]"):
                yield key, np.array(rows)
                key, rows = None, []
        except ValueError:
            raise InputError(f"{path}, line {number}: expected 'id [ numbers ]' in rows of one length") from None
    if key is not None:
        raise InputError(f"{path} is truncated: the entry {key!r} has no closing ]")


def find_ark(name: str, script: Path, root: Path | None) -> Path:
    """An scp's paths go stale when its folder is moved. So ever shorter ends of one are tried, under another folder."""
    named = Path(name)
    if root is None and os.path.exists(named):
        return named
    parts = named.parts[bool(named.anchor) :]
    ends = [Path(*parts[start:]) for start in range(len(parts))]
    return next(filter(os.path.isfile, ((root or script.parent) / end for end in ends)), named)


def _read_script(path: Path, script: Path, options: ScriptOptions) -> Entries:
    """`path` is `script`, or a copy of it."""
    lines = read_map(path, "id file.ark:offset", None).items()
    find = cache(lambda name: find_ark(name, script, options.ark_root))
    # Neighbouring entries mostly lie in one ark, which is then opened once.
    for name, entries in groupby(lines, lambda entry: ark_and_offset(entry[1])[0]):
        with ExitStack() as opened:
            ark = None
            for key, place in entries:
                _check_place(path, key, place, options)
                try:
                    if place.endswith("|"):
                        value = _value_from_command(place)
                    else:
                        ark = ark or opened.enter_context(find(name).open("rb"))
                        offset = ark_and_offset(place)[1] or 0
                        has_moved = find(name) != Path(name)
                        value = _value_at(ark, offset, key if offset and has_moved else "")
                except (OSError, ValueError) as error:
                    raise InputError(f"{path}: cannot read {key!r} from {place[:200]}: {_reason(error)}") from None
                yield key, value


def _value_from_command(command: str) -> Floats:
    with output_of(command) as file, file.open("rb") as stream:
        return _read_value(stream)


def _reason(error: OSError | ValueError) -> str:
    if isinstance(error, FileNotFoundError):
        return f"{error.strerror}. If the ark has moved, give --ark-root"
    if isinstance(error, OSError):
        return str(error.strerror)
    return str(error) if isinstance(error, InputError) else "the ark is truncated, or the offset is wrong"


def _check_place(path: Path, key: str, place: str, options: ScriptOptions) -> None:
    if place.endswith("|") and not options.allow_commands:
        raise InputError(f"{path}: {key!r} is a shell command. If you trust this list, give --allow-commands.")
    if place.endswith("]"):
        raise InputError(f"{path}: {key!r} names a range of rows. Write it out with Kaldi's copy-feats first.")


def _value_at(stream: BinaryIO, offset: int, expected_key: str) -> Floats:
    """Kaldi gives the arks of every data set the same names, so one that was searched for must show the same id."""
    head = f"{expected_key} ".encode() if expected_key else b""
    stream.seek(max(offset - len(head), 0))
    if stream.read(len(head)) != head:
        raise InputError(f"{stream.name} has that name, but other entries. Give the right folder as --ark-root")
    return _read_value(stream)


def read_object(path: Path, dimensions: Sequence[int], what: str, tag: str = "") -> list[Floats]:
    """The vectors (1) and matrices (2) of a Kaldi file that has no ids, perhaps between `<tag>` and `</tag>`."""
    with seekable(path) as file, file.open("rb") as stream:
        try:
            if stream.read(2) != BINARY:
                values = _text_object(" ".join(f"{line}\n" for _, line in read_lines(file)), dimensions, tag)
            elif tag and _read_word(stream).decode() != f"<{tag}>":
                raise ValueError
            else:
                values = [_read_binary_value(stream, 0).astype(np.float64) for _ in dimensions]
            has_shapes = [value.ndim for value in values] == list(dimensions)
            if not has_shapes or not all(np.isfinite(value).all() for value in values):
                raise ValueError
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{file} is not {what}, or is damaged") from None
    return values


def _text_object(text: str, dimensions: Sequence[int], tag: str) -> list[Floats]:
    if re.sub(r"\[[^\[\]]*\]", " ", text).split() != ([f"<{tag}>", f"</{tag}>"] if tag else []):
        raise ValueError
    values: list[Floats] = []
    for body, dimension in zip(re.findall(r"\[([^\[\]]*)\]", text), dimensions, strict=True):
        rows = [line.split() for line in body.splitlines() if line.strip()]
        values.append(np.array(body.split() if dimension == 1 else rows, np.float64))
    return values


def as_float32(values: Floats) -> Floats:
    """A value that is too large becomes infinity, for the caller to refuse."""
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, np.float32)
