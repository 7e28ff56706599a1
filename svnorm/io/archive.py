"""What all HDF5 archives share: a kind, a format version, a content id and a record of how they were made."""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from svnorm import __version__
from svnorm.arrays import Sliceable
from svnorm.errors import InputError
from svnorm.io import older_formats
from svnorm.io.atomic import Approval, is_stream, replacing
from svnorm.io.hdf5 import DamageError, create_hdf5, is_hdf5, open_hdf5, read_flat, reading
from svnorm.io.integrity import CheckedDataset, Checksums, check_content, checked_contents, hash_of
from svnorm.parallel import WHOLE, Shard
from svnorm.tables.roster import Roster

FORMAT_VERSION = 4
CHUNK_BYTES = 1 << 18
_ATTRIBUTES = {"kind", "format_version", "content_id", "svnorm_version", "command", "parents", "job_id", "shard"}


@dataclass(frozen=True)
class Output:
    """Where a result goes, and how it came about."""

    path: Path
    command: str = ""
    parents: Mapping[str, str] = field(default_factory=dict)  # content ids, by path
    job_id: str = ""  # of the command, its options and the contents of its inputs; shards share it
    shard: Shard = WHOLE
    approve: Approval = None
    sources: str = ""  # what shows whether the audio or arks behind it have changed
    by_recipe: bool = False

    @property
    def is_archive(self) -> bool:
        return self.path.suffix.lower() == ".h5"


class Archive:
    """An archive open for reading. It stays open for as long as any of its datasets is in use.

    Opening reads only its record. The details and datasets are tested against their checksums when first asked for.
    """

    def __init__(self, path: Path, *kinds: str) -> None:
        self.path, self.file = path, open_hdf5(path)
        with reading(path):
            self.attributes = dict(self.file.attrs)
            if not _is_svnorms(self.attributes):
                raise InputError(f"{path} is not an svnorm archive. For embeddings, use svnorm import-embeddings.")
            check_format_version(int(self.attributes["format_version"]), path)
            if missing := _ATTRIBUTES - set(self.attributes):
                raise KeyError(*missing)
            self.shard = Shard(*map(int, self.attributes["shard"].split("/")))
        self.kind: str = self.attributes["kind"]
        self.content_id: str = self.attributes["content_id"]
        if kinds and self.kind not in kinds:
            self.dataset_names()  # The kind itself may be what is damaged.
            raise InputError(f"{path} holds {self.kind}, not {' or '.join(kinds)}. Check the order of the arguments.")

    @cached_property
    def _contents(self) -> tuple[dict[str, Any], dict[str, Sliceable]]:
        details, datasets = checked_contents(self.path, self.file, self.attributes)
        return older_formats.upgraded_details(self.attributes["format_version"], self.kind, details, datasets), datasets

    @property
    def details(self) -> dict[str, Any]:
        return self._contents[0]

    def __contains__(self, name: str) -> bool:
        return name in self._contents[1]

    def dataset(self, name: str) -> Sliceable:
        """A dataset. Numbers are left on disk until they are sliced."""
        with reading(self.path):
            return self._contents[1][name]

    def read(self, name: str) -> Any:
        dataset = self.dataset(name)
        return dataset[:] if dataset.shape else dataset[()]

    def is_split_by_shards(self, name: str) -> bool:
        with reading(self.path):
            return bool(self.file[name].attrs.get("split_by_shards"))

    def roster(self, group: str) -> Roster:
        names = [name for name in self.dataset_names() if name.startswith(f"{group}/")]
        with reading(self.path):
            return Roster.of(**{name.partition("/")[2]: self.read(name) for name in names})

    def dataset_names(self) -> list[str]:
        return list(self._contents[1])

    def test_checksums(self) -> None:
        """Read all of it, a piece at a time, and refuse it if anything has changed since it was written."""
        for dataset in self._contents[1].values():
            if isinstance(dataset, CheckedDataset):
                dataset.test_all()


def is_intact(path: Path) -> bool:
    """Whether `path` is an archive that this svnorm reads, and all of it matches its checksums."""
    try:
        Archive(path).test_checksums()
    except InputError:
        return False
    return True


def read_whole(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The details and all the datasets."""
    archive = Archive(path, kind)
    return archive.details, {name: archive.read(name) for name in archive.dataset_names()}


def read_small_archive(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The details and all the datasets, tested, of an archive that holds only arrays of numbers, outside groups.

    It is for thousands of speakers' files, where `Archive` would take several times as long as the reading.
    """
    try:
        attributes, datasets = read_flat(path, ("kind", "content_id", "details"))
    except DamageError:
        Archive(path)  # A missing file, a foreign one or a newer format explains it better.
        raise
    version = attributes["format_version"]
    check_format_version(version, path)
    details = check_content(path, attributes, {name: hash_of(values) for name, values in datasets.items()})
    details = older_formats.upgraded_details(version, attributes["kind"], details, datasets)
    return details, older_formats.upgraded_arrays(version, datasets)


def _is_svnorms(attributes: Container[str]) -> bool:
    """Damage may have struck one of the names, so most of them are enough."""
    return sum(name in attributes for name in _ATTRIBUTES) > len(_ATTRIBUTES) / 2


def check_format_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and svnorm {__version__} reads up to {FORMAT_VERSION}. "
            "Upgrade svnorm."
        )


def kind_of(path: Path) -> str | None:
    """The kind of an svnorm archive, or None for any other file."""
    if not is_hdf5(path):
        return None
    with open_hdf5(path) as file, reading(path):
        return str(file.attrs["kind"]) if _is_svnorms(file.attrs) else None


def check_shards(archives: Sequence[Archive]) -> None:
    """Refuse a set of archives that holds some shards of a job but not each of them once."""
    jobs: dict[tuple[str, int], list[Archive]] = {}
    for archive in archives:
        if archive.shard.count > 1:
            jobs.setdefault((archive.attributes["job_id"], archive.shard.count), []).append(archive)
    for (_, count), shards in sorted(jobs.items(), key=lambda job: len(job[1])):
        for number in range(1, count + 1):
            paths = [str(archive.path) for archive in shards if archive.shard.number == number]
            if len(paths) > 1:
                raise InputError(f"shard {number} of {count} is given twice: {' and '.join(paths)}")
        missing = sorted(set(range(1, count + 1)) - {archive.shard.number for archive in shards})
        if missing:
            foreign = " The other shards come from a job with other inputs or options." if len(jobs) > 1 else ""
            raise InputError(
                f"{shards[0].path} is shard {shards[0].shard.number} of {count}, but shard {missing[0]} of "
                f"{count} of its job is missing.{foreign}"
            )


class ArchiveWriter:
    def __init__(self, file: Any) -> None:
        self.file = file
        self.details: dict[str, Any] = {}
        self.checksums = Checksums()

    def put(self, name: str, values: Any) -> None:
        """A dataset that is the same in every shard."""
        values = np.asarray(values)
        self.file.create_dataset(name, data=values, dtype=_stored_type(values))
        self.checksums.add(name, values)

    def append(self, name: str, rows: Any) -> None:
        """Rows of a dataset that shards divide among them."""
        rows = np.ascontiguousarray(rows)
        if name not in self.file:
            row_shape = rows.shape[1:]
            chunk_rows = max(1, min(CHUNK_BYTES // (rows.itemsize * int(np.prod(row_shape))), len(rows) or CHUNK_BYTES))
            self.file.create_dataset(
                name,
                (0, *row_shape),
                _stored_type(rows),
                maxshape=(None, *row_shape),
                chunks=(chunk_rows, *row_shape),
            ).attrs["split_by_shards"] = True
        dataset = self.file[name]
        start = len(dataset)
        dataset.resize(start + len(rows), axis=0)
        dataset[start:] = rows
        self.checksums.add(name, rows.astype(dataset.dtype, copy=False))

    def put_roster(self, group: str, roster: Roster, split_by_shards: bool = False) -> None:
        """Columns that are wholly unknown are left out."""
        for name, column in roster.columns().items():
            if name == "ids" or column.astype(bool).any():
                (self.append if split_by_shards else self.put)(f"{group}/{name}", column)


def _stored_type(values: Any) -> Any:
    return h5py.string_dtype() if values.dtype == object else values.dtype


@contextmanager
def create_archive(output: Output, kind: str) -> Iterator[ArchiveWriter]:
    if is_stream(output.path):
        raise InputError(f"an archive of {kind} cannot go to a pipe. Name a file that ends in .h5.")
    with replacing(output.path, output.approve) as partial, create_hdf5(partial) as file:
        writer = ArchiveWriter(file)
        yield writer
        writer.checksums.store(file, kind, writer.details)
        file.attrs.update(
            format_version=FORMAT_VERSION,
            svnorm_version=__version__,
            command=output.command,
            parents=json.dumps(output.parents),
            job_id=output.job_id,
            shard=str(output.shard),
            sources=output.sources,
            by_recipe=int(output.by_recipe),
        )
