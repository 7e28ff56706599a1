"""Tables from bare arrays, whose rows and columns are known only by number."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svnorm.arrays import Bools, Floats, Ints
from svnorm.errors import InputError
from svnorm.tables.groups import GIVEN, Clusters, Cohorts
from svnorm.tables.roster import Roster
from svnorm.tables.scores import DenseScores, PairScores
from svnorm.tables.trials import Trials


def finite_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
        array = array if array.dtype == np.float32 else array.astype(np.float64, copy=False, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of real numbers, with rows of one length") from None
    if array.size == 0 or not np.isfinite([array.min(), array.max()]).all():
        raise InputError(f"{name} is empty, or holds NaN or infinity")
    return array


def as_rows(values: ArrayLike, name: str) -> Floats:
    """A matrix, where a vector stands for one column."""
    array = finite_numbers(values, name)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} must be a vector or a matrix, and has the shape {array.shape}")
    return array.reshape(len(array), -1)


def check_whole(value: object, name: str, lowest: int) -> None:
    if not isinstance(value, int | np.integer) or value < lowest:
        raise InputError(f"{name} is {value!r}, and must be a whole number from {lowest} up")


def as_labels(is_target: ArrayLike, shape: tuple[int, ...]) -> Bools:
    labels = np.asarray(is_target)
    if labels.shape != shape or not (labels.dtype == bool or np.isin(labels, (0, 1)).all()):
        raise InputError(f"is_target must be true or false (or 1 or 0), in the shape {shape}; it has {labels.shape}")
    return labels.astype(bool, copy=False)


def as_members(values: ArrayLike, pool_size: int, name: str) -> Ints:
    """Cohorts as a row of pool numbers for each model."""
    try:
        members = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have rows of one length") from None
    if members.ndim != 2 or members.dtype.kind not in "iu" or members.size == 0:
        raise InputError(f"{name} must be whole numbers, in a row for each model")
    if members.min() < 0 or members.max() >= pool_size:
        raise InputError(f"{name} must be pool numbers, from 0 to {pool_size - 1}")
    members = np.sort(members, axis=1).astype(np.int32)
    if (members[:, 1:] == members[:, :-1]).any():
        raise InputError(f"{name} has a pool model twice in one cohort")
    return members


class Numbering:
    """Gives ids to the items of each side, such as "pool", and checks that arrays agree on how many there are."""

    def __init__(self, **speakers: Sequence[Any] | None) -> None:
        self._rosters: dict[str, Roster] = {}
        for side, names in speakers.items():
            if names is not None:
                self._roster(side, len(names), f"{side}_speakers", speakers=list(map(str, names)))

    def __getitem__(self, side: str) -> Roster:
        if side not in self._rosters:
            raise InputError(f"no array says how many there are on the {side} side. Give scores or vectors.")
        return self._rosters[side]

    def expect(self, cohorts: Cohorts | None = None, clusters: Clusters | None = None) -> None:
        """Numbers mean the same models only if there are as many as when these were made."""
        if cohorts is not None:
            self._roster("model", len(cohorts.claimants), "cohorts")
            self._roster("pool", len(cohorts.pool), "cohorts")
        if clusters is not None:
            self._roster("model", int((~clusters.in_pool).sum()), "clusters")
            self._roster("pool", int(clusters.in_pool.sum()), "clusters")

    def per_model(self, values: ArrayLike, name: str) -> Floats:
        array = finite_numbers(values, name)
        if array.shape != (len(self["model"]),):
            raise InputError(f"{name} must have a number for each of the {len(self['model'])} models")
        return array

    def cohorts(self, members: ArrayLike) -> Cohorts:
        rows = as_members(members, len(self["pool"]), "cohorts")
        return Cohorts(self._roster("model", len(rows), "cohorts"), self["pool"], rows, GIVEN)

    def with_speakers(self, roster: Roster) -> Roster:
        return roster.with_speakers_from(self._rosters.values())

    def matrix(self, values: ArrayLike, name: str, down: str, across: str) -> DenseScores:
        array = finite_numbers(values, name)
        if array.ndim != 2:
            raise InputError(f"{name} must be a matrix of ({down}, {across}), and has the shape {array.shape}")
        models, tests = self._roster(down, array.shape[0], name), self._roster(across, array.shape[1], name)
        return DenseScores(models, tests, array.T, source=name)

    def table(self, values: ArrayLike | None, name: str, down: str, across: str) -> DenseScores | None:
        return None if values is None else self.matrix(values, name, down, across)

    def listed(self, values: ArrayLike, models: ArrayLike, test_numbers: ArrayLike, tests: str = "test") -> PairScores:
        scores, rosters, rows = finite_numbers(values, "scores"), [], [np.asarray(models), np.asarray(test_numbers)]
        for side, numbers in zip(("model", tests), rows, strict=True):
            if numbers.shape != (scores.size,) or scores.ndim != 1 or numbers.dtype.kind not in "iu":
                raise InputError(f"each of the {scores.size} scores needs one whole {side} number")
            rosters.append(self._rosters.get(side) or self._roster(side, int(numbers.max()) + 1, "pairs"))
            if numbers.min() < 0 or numbers.max() >= len(rosters[-1]):
                raise InputError(f"{side} numbers must be from 0 to {len(rosters[-1]) - 1}")
        return PairScores(Trials(rosters[0], rosters[1], rows[0].astype(np.int32), rows[1].astype(np.int32)), scores)

    def vectors(self, of_models: ArrayLike, of_pool: ArrayLike) -> Callable[[Roster], Floats]:
        parts = [as_rows(part, "vectors") for part in (of_models, of_pool)]
        if parts[0].shape[1] != parts[1].shape[1]:
            raise InputError(f"the models' vectors have {parts[0].shape[1]} columns, the pool's {parts[1].shape[1]}")
        rosters = [
            self._roster(side, len(part), "vectors") for side, part in zip(("model", "pool"), parts, strict=True)
        ]
        everyone, stacked = Roster.joined(rosters, "model"), np.concatenate(parts)
        return lambda wanted: stacked[everyone.find(wanted.ids)]

    def _roster(self, side: str, count: int, name: str, **known: Any) -> Roster:
        if side not in self._rosters:
            ids = [f"{side} {number:0{len(str(count))}}" for number in range(count)]  # padded, to sort by number
            self._rosters[side] = Roster.of(ids, enrolment=ids, **known)  # a model's speech has the model's id
        if len(self._rosters[side]) != count:
            raise InputError(f"{name} has {count} on its {side} side, and another array has {len(self._rosters[side])}")
        return self._rosters[side]
