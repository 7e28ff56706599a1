"""Whether an archive still holds what was written: no value leaves it without having matched a checksum.

The content id covers the kind, the details and every dataset, and is tested before anything is read. A large dataset
enters that test by its recorded hash, and its blocks are tested as they are read, so that a shard reads only its own
part. Frames enter the content id by their utterances' digests, which serve as their blocks where there are no others.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from svnorm.arrays import Ints, Sliceable, spans
from svnorm.io import older_formats
from svnorm.io.hdf5 import DamageError, reading
from svnorm.tables.roster import digest

BLOCKS = "checksums"  # For each large dataset, this group has the end row and the CRC-32 of every block.
BLOCK_BYTES = 1 << 18
LARGE_BYTES = 1 << 20


def content_id(kind: str, details: Any, hashes: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps([kind, details, hashes], sort_keys=True).encode()).hexdigest()[:16]


def check_content(path: Path, attributes: Mapping[str, Any], hashes: Mapping[str, str]) -> dict[str, Any]:
    """The archive's details, if they and the datasets' hashes give the content id that it was written with."""
    try:
        details: dict[str, Any] = json.loads(attributes["details"])
    except (KeyError, ValueError):
        raise _mismatch(path, "its details do") from None
    if content_id(attributes["kind"], details, hashes) != attributes["content_id"]:
        raise _mismatch(path, "its contents do")
    return details


def hash_of(values: Any) -> str:
    return hashlib.sha256(_bytes_of(values)).hexdigest()


class Checksums:
    """The checksums of an archive that is being written."""

    def __init__(self) -> None:
        self._hashers: dict[str, Any] = {}
        self._blocks: dict[str, list[tuple[int, int]]] = {}

    def add(self, name: str, rows: Any) -> None:
        if not _is_frames(name, rows):
            self._hashers.setdefault(name, hashlib.sha256()).update(_bytes_of(rows))
        if rows.dtype != object and rows.ndim > 0:
            blocks = self._blocks.setdefault(name, [])
            start = blocks[-1][0] if blocks else 0
            blocks += [(start + span.stop, _crc(rows[span])) for span in spans(len(rows), _block_rows(rows))]

    def store(self, file: Any, kind: str, details: Mapping[str, Any]) -> None:
        hashes = {name: hasher.hexdigest() for name, hasher in self._hashers.items()}
        for name, blocks in self._blocks.items():
            if file[name].nbytes > LARGE_BYTES:
                table = file.create_dataset(f"{BLOCKS}/{name}", data=np.array(blocks, np.int64))
                table.attrs["sha256"] = hashes.get(name, "")
        file.attrs.update(kind=kind, details=json.dumps(details), content_id=content_id(kind, details, hashes))


class CheckedDataset:
    """A dataset on disk. Each block is tested the first time that a row of it is read."""

    def __init__(self, path: Path, values: Any, ends: Ints, checksums: Ints, checksum: Callable[[Any], int]) -> None:
        self.path, self.values, self.shape = path, values, tuple(values.shape)
        self.bounds, self.checksums, self.checksum = np.append(0, ends), checksums, checksum
        self.is_tested = np.zeros(len(ends), bool)
        if len(ends) and (ends[-1] != self.shape[0] or (np.diff(self.bounds) < 0).any()):
            raise _mismatch(path, f"the rows of {values.name[1:]} do")

    def __getitem__(self, key: Any) -> Any:
        with reading(self.path):
            found = self.values[key]
        rows = key[0] if isinstance(key, tuple) and key else key
        if not isinstance(rows, slice) or rows.step is not None:
            self.test_all()
        elif len(self.is_tested):
            first, last, _ = rows.indices(self.shape[0])
            self._test(first, last, found if rows is key else None)
        return found

    def test_all(self) -> None:
        if self.is_tested.all():
            return
        for rows in spans(self.shape[0], 16 * _block_rows(self.values)):
            if not self.is_tested[self._blocks_of(rows.start, rows.stop)].all():
                self[rows]  # Reading them tests them.

    def _blocks_of(self, first: int, last: int) -> slice:
        return slice(int(self.bounds.searchsorted(first, "right")) - 1, int(self.bounds.searchsorted(last)))

    def _test(self, first: int, last: int, rows: Any) -> None:
        """`rows`, if given, were read from `first` to `last`. A block that they do not hold is read by itself."""
        blocks = self._blocks_of(first, last)
        for block in np.flatnonzero(~self.is_tested[blocks]) + blocks.start:
            start, end = self.bounds[block : block + 2].tolist()
            if rows is not None and first <= start and end <= last:
                values = rows[start - first : end - first]
            else:
                with reading(self.path):
                    values = self.values[start:end]
            if self.checksum(_bytes_of(values)) != self.checksums[block]:
                raise _mismatch(self.path, f"rows {start} to {end - 1} of {self.values.name[1:]} do")
            self.is_tested[block] = True


def checked_contents(
    path: Path, file: Any, attributes: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Sliceable]]:
    """The details and the datasets of an open archive. Text is then in memory, and numbers stay on disk."""
    with reading(path):
        stored = _datasets_in(file, path)
        tables = {name: stored.pop(f"{BLOCKS}/{name}") for name in list(stored) if f"{BLOCKS}/{name}" in stored}
        texts = {name: _read_text(path, dataset) for name, dataset in stored.items() if dataset.dtype == object}
        details = _checked_details(path, attributes, stored | texts, tables)
        datasets = {
            name: texts[name] if name in texts else _checked_dataset(path, name, stored, tables) for name in stored
        }
    return details, datasets


def _checked_details(
    path: Path, attributes: Mapping[str, Any], stored: Mapping[str, Any], tables: Mapping[str, Any]
) -> dict[str, Any]:
    """Test the content id. `tables` holds the block checksums of the large datasets, with their recorded hashes."""
    hashes = {}
    for name, dataset in stored.items():
        if not _is_frames(name, dataset):
            hashes[name] = tables[name].attrs["sha256"] if name in tables else _hash(dataset)
    try:
        return check_content(path, attributes, hashes)
    except DamageError:
        if "frames" not in stored or "frames" in hashes or not older_formats.may_hash_frames(attributes):
            raise
        return check_content(path, attributes, {**hashes, "frames": _hash(stored["frames"])})


def _checked_dataset(path: Path, name: str, stored: Mapping[str, Any], tables: Mapping[str, Any]) -> CheckedDataset:
    dataset = stored[name]
    if name in tables:
        ends, crcs = tables[name][()].T
        return CheckedDataset(path, dataset, ends, crcs, zlib.crc32)
    if _is_frames(name, dataset) and len(dataset):
        ends = np.cumsum(stored["utterances/frames"][()])
        return CheckedDataset(path, dataset, ends, stored["utterances/digests"][()], digest)
    # The content id has already tested all of this dataset.
    no_blocks = np.empty(0, np.int64)
    return CheckedDataset(path, dataset, no_blocks, no_blocks, zlib.crc32)


def _datasets_in(file: Any, path: Path) -> dict[str, Any]:
    names: list[str] = []
    file.visit(names.append)
    datasets = {name: item for name in names if isinstance(item := file[name], h5py.Dataset)}
    size = file.id.get_filesize()
    for name, dataset in datasets.items():
        if dataset.nbytes > size:  # Reading a damaged shape could ask for all the memory there is.
            raise _mismatch(path, f"the rows of {name} do")
    return datasets


def _read_text(path: Path, dataset: Any) -> Any:
    try:
        return dataset.asstr()[()]
    except UnicodeDecodeError:
        raise _mismatch(path, f"the names in {dataset.name[1:]} do") from None


def _hash(dataset: Any) -> str:
    """A large dataset may lack a recorded hash, so this reads a piece at a time."""
    if dataset.ndim == 0 or dataset.dtype == object:
        return hash_of(np.asarray(dataset[()]))
    hasher = hashlib.sha256()
    for rows in spans(len(dataset), 16 * _block_rows(dataset)):
        hasher.update(_bytes_of(dataset[rows]))
    return hasher.hexdigest()


def _bytes_of(values: Any) -> Any:
    """Numbers are taken in this machine's byte order, so that damage to the recorded order shows too."""
    if values.dtype == object:
        return "\0".join([*values.ravel().tolist(), ""]).encode()
    return np.ascontiguousarray(values, values.dtype.newbyteorder("=")).ravel().data


def _crc(rows: Any) -> int:
    return zlib.crc32(_bytes_of(rows))


def _is_frames(name: str, values: Any) -> bool:
    return name == "frames" and values.ndim == 2


def _block_rows(values: Any) -> int:
    row_bytes: int = values.dtype.itemsize * math.prod(values.shape[1:])
    return max(1, BLOCK_BYTES // max(1, row_bytes))


def _mismatch(path: Path, what: str) -> DamageError:
    return DamageError(f"{path} is damaged: {what} not match the checksum. Make it again, or restore it from a copy.")
