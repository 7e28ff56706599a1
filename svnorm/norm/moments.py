"""The mean and deviation of cohort scores, written once for every method.

T-norm asks about a test, over cohort models. Z-norm asks about a model, over impostor utterances. Either way
there is a *subject* and a set of *candidates*, and a method only says which side and which set.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np

from svnorm.arrays import Bools, Floats, Ints, distinct, spans
from svnorm.errors import InputError
from svnorm.norm.leaving_out import central_moments_without
from svnorm.parallel import map_in_order
from svnorm.tables.roster import Roster
from svnorm.tables.scores import BLOCK_CELLS, Scores, absent_score

Axis: TypeAlias = Literal["test", "model"]
NOBODY = -1  # pads the shorter sets
CACHE_CELLS = 1 << 17
MANY_REQUESTS = 16
JARQUE_BERA_LIMIT = 5.991  # the 95th percentile of chi-squared with two degrees of freedom

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Moments:
    mean: Floats
    deviation: Floats
    count: Ints
    is_normal: np.ndarray  # by the Jarque-Bera test at 5%

    def __getitem__(self, rows: Any) -> "Moments":
        return Moments(*(column[rows] for column in vars(self).values()))

    def __setitem__(self, rows: Any, moments: "Moments") -> None:
        for name, column in vars(moments).items():
            getattr(self, name)[rows] = column

    def standardize(self, scores: Floats) -> Floats:
        return np.asarray((scores - self.mean) / self.deviation)


@dataclass(frozen=True, eq=False)
class StoredMoments:
    """Moments that were taken while scoring, so that the cohort matrix never had to be kept."""

    per: Axis
    subjects: Roster
    candidates: Roster
    moments: Moments
    top: int | None
    space: str
    source: str = "the moments"


@dataclass(frozen=True, eq=False)
class CohortTable:
    """A score table seen as subjects by candidates."""

    scores: Scores
    per: Axis
    candidate_moments: Moments | None = None  # each candidate's scores are standardized by these first

    @property
    def subjects(self) -> Roster:
        return self.scores.tests if self.per == "test" else self.scores.models

    @property
    def candidates(self) -> Roster:
        return self.scores.models if self.per == "test" else self.scores.tests

    def block(self, subjects: Ints) -> Floats:
        everyone = np.arange(len(self.candidates))
        cells = self.scores.grid(everyone, subjects) if self.per == "test" else self.scores.grid(subjects, everyone).T
        if self.candidate_moments:
            cells = self.candidate_moments.standardize(cells)
        return np.ascontiguousarray(cells)

    def at(self, subjects: Ints, candidates: Ints) -> Floats:
        return self.scores.at(candidates, subjects) if self.per == "test" else self.scores.at(subjects, candidates)

    def absent(self, subject: int, candidate: int) -> InputError:
        names = self.candidates.ids[candidate], self.subjects.ids[subject]
        return absent_score(self.scores.source, *(names if self.per == "test" else names[::-1]))


def cohort_side(table: Scores | StoredMoments, per: Axis) -> CohortTable | StoredMoments:
    """Either form of a cohort's scores, as something with `subjects` and `candidates`."""
    return table if isinstance(table, StoredMoments) else CohortTable(table, per)


class Sets(Protocol):
    """Sets of candidates, by number. A set may also depend on the subject."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of sets, and the most members that one has."""

    def members(self, subjects: Ints, sets: Ints) -> Ints:
        """A row of candidates for each request, padded with NOBODY, or one row that serves all."""


@dataclass(frozen=True)
class FixedSets:
    rows: Ints  # (sets, members)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows.shape

    def members(self, subjects: Ints, sets: Ints) -> Ints:
        one_serves_all = (sets == sets[0]).all()
        return self.rows[sets[:1] if one_serves_all else sets]


@runtime_checkable
class NearlyWhole(Protocol):
    """Sets that each lack only a few of the members that a subject's sets have in all."""

    @property
    def omitted(self) -> Ints:
        """Of shape (sets, the most that one lacks), padded with NOBODY."""

    @property
    def fewest(self) -> int:
        """A set that is left with fewer members may take others."""

    def whole(self, subjects: Ints) -> Bools:
        """Of shape (subjects, candidates), or one row that serves all."""


@dataclass(frozen=True)
class AllBut(FixedSets):
    """Sets that each hold all the candidates but a few."""

    omitted: Ints
    fewest: int = 0

    def whole(self, subjects: Ints) -> Bools:
        return np.ones((1, self.shape[1]), bool)


@dataclass(frozen=True)
class Requests:
    """The distinct (subject, set) pairs among some trials, sorted by subject."""

    subjects: Ints
    sets: Ints
    of_trial: Ints

    @classmethod
    def among(cls, subjects: Ints, sets: Ints, set_count: int) -> "Requests":
        keys, of_trial = distinct(subjects.astype(np.int64) * set_count + sets, (int(subjects.max()) + 1) * set_count)
        return cls(keys // set_count, keys % set_count, of_trial)


def check_top(top: int | None, cohort_size: int) -> None:
    if top is not None and top < 2:
        raise InputError(f"--top is {top}, and a deviation needs at least 2 scores")
    if top is not None and top > cohort_size:
        log.warning("--top %d is more than the cohort's %d, so the whole cohort is used", top, cohort_size)


def cohort_moments(
    side: CohortTable, sets: Sets, requests: Requests, top: int | None = None, threads: int = 1
) -> Moments:
    """For each request, over its set or over the `top` highest scores in it."""
    size = len(requests.subjects)
    result = Moments(np.empty(size), np.empty(size), np.empty(size, np.int32), np.empty(size, bool))
    subjects, firsts, places = np.unique(requests.subjects, return_index=True, return_inverse=True)
    firsts = np.append(firsts, size)
    span_cells = CACHE_CELLS if top is None else 4 * CACHE_CELLS  # most passes then see only the top
    # Where many requests share each subject, as in a closed set, one pass over its row serves them all.
    shared = sets if isinstance(sets, NearlyWhole) and size > MANY_REQUESTS * len(subjects) else None

    def measure(block: slice) -> None:
        table = side.block(subjects[block])
        pending = np.arange(firsts[block.start], firsts[block.stop])
        if shared is not None:
            is_member = np.broadcast_to(shared.whole(subjects[block]), table.shape)
            omitted = shared.omitted[requests.sets[pending]]
            found = _from_whole_rows(table, is_member, places[pending] - block.start, omitted, top)
            result[pending] = found
            pending = pending[np.isnan(found.deviation) | (found.count < shared.fewest)]
        for span in spans(len(pending), span_cells // sets.shape[1]):
            rows = pending[span]
            members = sets.members(requests.subjects[rows], requests.sets[rows])
            table_rows = places[rows] - block.start
            found = _moments_of(_gather(table, table_rows, members), top)
            if np.isnan(found.mean).any():
                row, column = np.argwhere(np.isnan(_gather(table, table_rows, members)))[0]
                raise side.absent(requests.subjects[rows][row], members[row % len(members), column])
            result[rows] = found

    block_cells = BLOCK_CELLS if shared is None else CACHE_CELLS
    block_size = min(block_cells // len(side.candidates), -(-len(subjects) // threads))
    list(map_in_order(measure, spans(len(subjects), block_size), threads))
    _check_usable(result, lambda request: f"the {side.per} {side.subjects.ids[requests.subjects[request]]!r}")
    return result


def _from_whole_rows(table: Floats, is_member: Bools, rows: Ints, omitted: Ints, top: int | None) -> Moments:
    """The deviation is NaN for each request that needs a pass of its own after all."""
    is_omitted = (omitted != NOBODY) & is_member[rows[:, None], omitted]
    scores = table[rows[:, None], omitted]
    if top is None or top >= table.shape[1]:
        count = is_member.sum(axis=1)[rows] - is_omitted.sum(axis=1)
        mean, variance, skewness, kurtosis = central_moments_without(table, is_member, rows, scores, is_omitted)
        return Moments(mean, np.sqrt(variance), count, _is_normal(count, skewness, kurtosis))
    members = np.where(is_member, table, -np.inf)
    lowest_kept = np.partition(members, -top, axis=1)[rows, -top]
    found = _moments_of(members, top)[rows]
    found.deviation[((scores >= lowest_kept[:, None]) & is_omitted).any(axis=1)] = np.nan
    return found


def _is_normal(count: Floats, skewness: Floats, kurtosis: Floats) -> np.ndarray:
    return np.asarray(count / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4) < JARQUE_BERA_LIMIT)


def _gather(table: Floats, rows: Ints, members: Ints) -> Floats:
    """A copy of each request's scores, with minus infinity for nobody."""
    cells: Floats
    in_order = np.arange(table.shape[1], dtype=np.int32)
    # Whole rows are much quicker to copy than single cells.
    if members.shape[1] == table.shape[1] and ((members == in_order) | (members == NOBODY)).all():
        cells = table.take(rows, axis=0)
    else:
        cells = table.take(rows[:, None] * table.shape[1] + members, mode="clip")
    if members.min() == NOBODY:
        np.copyto(cells, -np.inf, where=members == NOBODY)
    return cells


def _moments_of(cells: Floats, top: int | None) -> Moments:
    """Along each row, leaving out minus infinity. A NaN makes its row's mean NaN. It overwrites `cells`."""
    if top is not None and top < cells.shape[1]:
        cells.partition(-top, axis=1)
        cells = cells[:, -top:].copy()
    present = (cells > -np.inf).astype(cells.dtype)
    count = np.vecdot(present, present)
    divisor = np.maximum(count, 1).astype(np.float64)
    # Measured from the row's highest score, equal scores are exactly zero and an offset costs no precision.
    origin = np.maximum(cells.max(axis=1), np.finfo(cells.dtype).min)
    cells -= origin[:, None]
    np.maximum(cells, np.finfo(cells.dtype).min, out=cells)
    shift = np.vecdot(cells, present) / divisor
    cells *= present
    cells -= shift.astype(cells.dtype)[:, None] * present
    variance = np.vecdot(cells, cells) / divisor
    with np.errstate(all="ignore"):
        squares = np.multiply(cells, cells, out=present)
        skewness = np.vecdot(squares, cells) / divisor / (variance * np.sqrt(variance))
        is_normal = _is_normal(count, skewness, np.vecdot(squares, squares) / divisor / variance**2)
    return Moments(origin + shift, np.sqrt(variance), count.astype(np.int32), is_normal)


def _check_usable(moments: Moments, subject_of: Callable[[int], str]) -> None:
    if (moments.count < 2).any():
        raise InputError(
            f"the cohort for {subject_of(int(moments.count.argmin()))} has {moments.count.min()} scores once the "
            "claimant's own speaker is left out, and at least 2 are needed"
        )
    flat = moments.deviation <= 1e-14 * np.abs(moments.mean)
    if flat.any():
        raise InputError(
            f"the cohort scores for {subject_of(int(flat.argmax()))} are all equal, so they have no spread"
        )
