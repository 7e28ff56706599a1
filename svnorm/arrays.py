"""Names for the arrays that pass between modules, and ways to cut and number them."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Samples: TypeAlias = NDArray[np.number[Any]]  # Audio on the scale of 16 bits, as floats or as integers.
Names: TypeAlias = NDArray[np.object_]  # Each item is a str.
Item = TypeVar("Item")


class Sliceable(Protocol):
    """An array that may be on disk, or not computed yet, until it is sliced."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


def spans(stop: int, size: int) -> Iterator[slice]:
    """Consecutive slices of `size` items. The last may be shorter."""
    size = max(size, 1)
    return (slice(first, min(first + size, stop)) for first in range(0, stop, size))


def evenly_spaced(items: Sequence[Item], most: int) -> list[Item]:
    """All of them, or else `most` from all parts of the sequence."""
    count = min(most, len(items))
    return [items[number * len(items) // count] for number in range(count)]


def weighted_spans(weights: Ints, budget: int) -> Iterator[slice]:
    """Consecutive runs that weigh at most `budget`, or are one item long."""
    ends = np.cumsum(weights)
    start = 0
    while start < len(ends):
        weight_before = ends[start] - weights[start]
        stop = max(start + 1, int(np.searchsorted(ends, weight_before + budget, "right")))
        yield slice(start, stop)
        start = stop


def batches_of_groups(members: Ints, counts: Ints, budget: int) -> Iterator[tuple[slice, Ints]]:
    """A few groups at a time, with their members. `members` lists them group after group."""
    bounds = np.append(0, np.cumsum(counts))
    return ((groups, members[bounds[groups.start] : bounds[groups.stop]]) for groups in weighted_spans(counts, budget))


def means_of_runs(rows: Floats, counts: Ints) -> Floats:
    """In float64, of consecutive runs of rows."""
    if len(rows) == len(counts):
        return rows.astype(np.float64)
    sums = [run.sum(axis=0, dtype=np.float64) for run in np.split(rows, np.cumsum(counts)[:-1])]
    return np.asarray(np.array(sums) / counts[:, None])


def distinct(keys: Ints, key_count: int) -> tuple[Ints, Ints]:
    """The sorted distinct keys, all below `key_count`, and the place of each key among them."""
    present = _marks_if_dense(keys, key_count)
    if present is None:
        return np.unique(keys, return_inverse=True)
    return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[keys]


def has_repeats(keys: Ints, key_count: int) -> bool:
    """It may reorder the keys."""
    present = _marks_if_dense(keys, key_count)
    if present is None:
        keys.sort()
        return bool((keys[1:] == keys[:-1]).any())
    return int(np.count_nonzero(present)) < len(keys)


def _marks_if_dense(keys: Ints, key_count: int) -> Bools | None:
    """Where the keys are dense, marking them in a table is quicker than sorting them."""
    if key_count > 4 * len(keys):
        return None
    present = np.zeros(key_count, bool)
    present[keys] = True
    return present


def number_names(*groups: Names) -> list[Ints]:
    """Each group as integers that are equal, and ordered, as the names are."""
    numbers = {name: number for number, name in enumerate(sorted(set().union(*groups)))}
    return [np.fromiter(map(numbers.__getitem__, group), np.int32, len(group)) for group in groups]


def take_rows(matrix: Sliceable, rows: Ints) -> Floats:
    """`matrix[rows]`, read in as few slices as the order of the rows allows."""
    if len(rows) == 0:
        return np.asarray(matrix[0:0])
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    if len(runs) > 1 and isinstance(matrix, np.ndarray):
        return np.asarray(matrix[rows])
    parts = [matrix[run[0] : run[-1] + 1] for run in runs]
    return np.asarray(parts[0]) if len(parts) == 1 else np.concatenate(parts)


class Stacked:
    """Several arrays that read as one along their first axis."""

    def __init__(self, parts: list[Sliceable]) -> None:
        self.parts = parts
        self.starts = np.cumsum([0] + [part.shape[0] for part in parts])
        self.shape = (int(self.starts[-1]), *parts[0].shape[1:])

    def __getitem__(self, rows: slice) -> Floats:
        first, last, _ = rows.indices(self.shape[0])
        pieces = [
            part[max(first - start, 0) : last - start]
            for part, start in zip(self.parts, self.starts, strict=False)
            if start < last and first < start + part.shape[0]
        ]
        return np.asarray(pieces[0]) if len(pieces) == 1 else np.concatenate([self.parts[0][0:0], *pieces])


class SomeRows:
    """Chosen rows of an array that stays on disk."""

    def __init__(self, whole: Sliceable, rows: Ints) -> None:
        self.whole, self.rows = whole, rows
        self.shape = (len(rows), *whole.shape[1:])

    def __getitem__(self, rows: slice) -> Floats:
        return take_rows(self.whole, self.rows[rows])
