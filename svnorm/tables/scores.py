"""Scores, as a full matrix or as a list of pairs. They are looked up by id, never by position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from svnorm import limits
from svnorm.arrays import Floats, Ints, Sliceable, distinct, has_repeats, spans
from svnorm.errors import InputError
from svnorm.tables.roster import Roster
from svnorm.tables.spaces import common_space
from svnorm.tables.trials import Trials

BLOCK_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class DenseScores:
    models: Roster
    tests: Roster
    values: Sliceable  # (tests, models)
    space: str = ""  # the UBM or embedding space that the scores come from, if known
    source: str = "the scores"  # for messages

    def grid(self, model_rows: Ints, test_rows: Ints) -> Floats:
        """The scores of these models on these tests, of shape (tests, models)."""
        if len(model_rows) == 0 or len(test_rows) == 0:
            return np.empty((len(test_rows), len(model_rows)), np.float32)
        columns = slice(int(model_rows.min()), int(model_rows.max()) + 1)
        # One read for each stretch of rows that holds a wanted test.
        stretches = test_rows // max(BLOCK_CELLS // (columns.stop - columns.start), 1)
        order = np.argsort(stretches, kind="stable")
        parts = []
        for chosen in np.split(test_rows[order], np.flatnonzero(np.diff(stretches[order])) + 1):
            block = self.values[chosen.min() : chosen.max() + 1, columns]
            parts.append(_take(_take(block, chosen - chosen.min(), 0), model_rows - columns.start, 1))
        return _take(parts[0] if len(parts) == 1 else np.concatenate(parts), np.argsort(order), 0)

    def at(self, model_rows: Ints, test_rows: Ints) -> Floats:
        found = np.empty(len(model_rows), self.values[0:0].dtype)
        for rows in spans(len(self.tests), 8 * BLOCK_CELLS // max(len(self.models), 1)):
            inside = (test_rows >= rows.start) & (test_rows < rows.stop)
            if inside.any():
                found[inside] = self.values[rows][test_rows[inside] - rows.start, model_rows[inside]]
        return found

    def as_pairs(self) -> "PairScores":
        limits.check_matrix_size(
            len(self.models), len(self.tests), limits.CELLS_IN_MEMORY // 8, "Score only the listed --trials."
        )
        trials = Trials.all_pairs(self.models, self.tests)
        return PairScores(trials, np.ravel(self.values[:]), self.space, self.source)

    def with_rosters(self, models: Roster, tests: Roster) -> "DenseScores":
        return replace(self, models=models, tests=tests)


class ComputedScores(DenseScores):
    """Its values come from a back end that can compute any rows and columns by themselves."""

    values: Any

    def grid(self, model_rows: Ints, test_rows: Ints) -> Floats:
        return np.asarray(self.values[test_rows, model_rows])

    def at(self, model_rows: Ints, test_rows: Ints) -> Floats:
        return np.asarray(self.values.pairs(model_rows, test_rows))


@dataclass(frozen=True, eq=False)
class PairScores:
    trials: Trials
    values: Floats
    space: str = ""
    source: str = "the scores"
    notes: Mapping[str, float] = field(default_factory=dict)  # what a normalization reports of itself
    statistics: Mapping[str, Floats] = field(default_factory=dict)  # of each trial's cohort, for a calibration

    @property
    def models(self) -> Roster:
        return self.trials.models

    @property
    def tests(self) -> Roster:
        return self.trials.tests

    def grid(self, model_rows: Ints, test_rows: Ints) -> Floats:
        """As for dense scores, with NaN where a pair has no score."""
        if self._matrix is not None:
            return self._matrix[test_rows[:, None], model_rows]
        places = self._sparse[test_rows][:, model_rows].toarray()
        return np.where(places > 0, self.values[places - 1], np.nan)

    def at(self, model_rows: Ints, test_rows: Ints) -> Floats:
        """NaN where a pair has no score."""
        if np.array_equal(model_rows, self.trials.model_rows) and np.array_equal(test_rows, self.trials.test_rows):
            return self.values
        if len(model_rows) == 0:
            return self.values[:0]
        if self._matrix is not None:
            return self._matrix[test_rows, model_rows]
        places = self._sparse[test_rows, model_rows]
        return np.where(places > 0, self.values[places - 1], np.nan)

    def as_pairs(self) -> "PairScores":
        return self

    def with_rosters(self, models: Roster, tests: Roster) -> "PairScores":
        if models is self.models and tests is self.tests:
            return self  # with the look-up tables that it has built
        return replace(self, trials=replace(self.trials, models=models, tests=tests))

    def with_values(self, values: Floats) -> "PairScores":
        return replace(self, values=values)

    @cached_property
    def _matrix(self) -> Floats | None:
        """The whole table, unless it would be mostly gaps."""
        if len(self.models) * len(self.tests) > max(3 * len(self.values), BLOCK_CELLS):
            return None
        matrix = np.full((len(self.tests), len(self.models)), np.nan, self.values.dtype)
        matrix[self.trials.test_rows, self.trials.model_rows] = self.values
        return matrix

    @cached_property
    def _sparse(self) -> Sliceable:
        """Each pair's place in `values`, counted from 1 so that a score of zero is no gap."""
        from scipy.sparse import csr_array

        places = np.arange(1, len(self.values) + 1, dtype=np.int32)
        shape = len(self.tests), len(self.models)
        table: Sliceable = csr_array((places, (self.trials.test_rows, self.trials.model_rows)), shape)
        return table


Scores: TypeAlias = DenseScores | PairScores


def _take(block: Floats, indices: Ints, axis: int) -> Floats:
    unchanged = len(indices) == block.shape[axis] and (np.diff(indices) == 1).all()
    return block if unchanged else block.take(indices, axis)


def required_grid(scores: Scores, models: Roster, tests: Roster, own_needed: bool = True) -> Floats:
    """(tests, models), with no gaps. Without `own_needed`, a model on its own speaker's speech may be NaN."""
    limits.check_matrix_size(len(tests), len(models), limits.CELLS_IN_MEMORY, "Use fewer models.")
    rows = scores.models.locate(models, "model", scores.source), scores.tests.locate(tests, "utterance", scores.source)
    cells = scores.grid(*rows)
    test_rows, model_rows = np.divmod(np.flatnonzero(np.isnan(cells)), len(models))
    needed = own_needed | (tests.speakers_or_ids[test_rows] != models.speakers_or_ids[model_rows])
    if needed.any():
        raise absent_score(scores.source, models.ids[model_rows[needed][0]], tests.ids[test_rows[needed][0]])
    return cells


def restricted(scores: Scores, models: Roster, tests: Roster) -> DenseScores:
    """A view of `scores` with just these models and tests, and NaN for any that it lacks."""
    rows = scores.models.align(models, "model", scores.source), scores.tests.align(tests, "utterance", scores.source)
    return DenseScores(models, tests, _View(scores, *rows), scores.space, scores.source)


@dataclass(frozen=True)
class _View:
    scores: Scores
    model_rows: Ints
    test_rows: Ints

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.test_rows), len(self.model_rows)

    def __getitem__(self, key: slice | tuple[slice, slice]) -> Floats:
        down, across = key if isinstance(key, tuple) else (key, slice(None))
        models, tests = self.model_rows[across], self.test_rows[down]
        found = self.scores.grid(models[models >= 0], tests[tests >= 0])
        if found.shape == (len(tests), len(models)):
            return found
        cells = np.full((len(tests), len(models)), np.nan, found.dtype)
        cells[np.ix_(tests >= 0, models >= 0)] = found
        return cells


def absent_score(source: str, model: str, test: str) -> InputError:
    return InputError(
        f"{source} has no score of model {model!r} on {test!r}, which is needed. Score the whole matrix, or "
        "the pairs that svnorm list-pairs gives."
    )


def merge_scores(tables: Sequence[Scores], one_space: bool = True) -> Scores:
    """Several tables as one. Only final scores, on their way to the metrics, may mix UBMs."""
    if len(tables) == 1:
        return tables[0]
    space = common_space(tables) if one_space else ""
    if not one_space:
        tables = [table.with_rosters(table.models.drop_digests(), table.tests.drop_digests()) for table in tables]
    source = " and ".join(table.source for table in tables)
    parts = [table.as_pairs() for table in tables]
    trials = Trials.concatenate([part.trials for part in parts])
    trials = replace(trials, rejected=merge_rejected([part.trials for part in parts]))
    values = np.concatenate([part.values for part in parts])
    first = first_occurrences(trials)
    if first is None:
        return PairScores(trials, values, space, source)
    # A pair that was scored in two runs may differ by rounding.
    clashes = np.flatnonzero(~np.isclose(values, values[first], rtol=1e-5, atol=1e-5))
    if len(clashes):
        raise InputError(f"{source} give different scores for {trials.describe(clashes[0])}. Keep one.")
    kept = first == np.arange(len(first))
    return PairScores(trials[kept], values[kept], space, source)


def merge_rejected(parts: Sequence[Trials]) -> Trials | None:
    """Return each rejected trial of `parts` once. Every shard of a job holds all of that job's."""
    lists = [part.rejected for part in parts if part.rejected is not None]
    if not lists:
        return None
    rejected = Trials.concatenate(lists)
    first = first_occurrences(rejected)
    return rejected if first is None else rejected[first == np.arange(len(first))]


def include_rejections(scores: PairScores) -> PairScores:
    """Append the rejected trials with the score -inf, which no threshold accepts. Only the metrics take the result."""
    if scores.trials.rejected is None:
        return scores
    trials = scores.trials.include_rejected()
    if (first := first_occurrences(trials)) is not None:
        trial = trials.describe(int(np.argmax(first != np.arange(len(first)))))
        raise InputError(f"{scores.source}: one file scores {trial}, and another finds no speech there. Keep one.")
    values = np.pad(scores.values, (0, len(scores.trials.rejected)), constant_values=-np.inf)
    return replace(scores, trials=trials, values=values)


def first_occurrences(trials: Trials) -> Ints | None:
    """For a list still being built: where each pair first comes, or None if none is repeated."""
    keys = trials.pair_keys()
    if not has_repeats(keys, len(trials.models) * len(trials.tests)):
        return None
    pairs, places = distinct(trials.pair_keys(), len(trials.models) * len(trials.tests))
    first = np.empty(len(pairs), np.int64)
    first[places[::-1]] = np.arange(len(trials))[::-1]
    return first[places]


def select_trials(scores: Scores, trials: Trials, skip_missing: bool = False) -> PairScores:
    """The score of each listed trial, in the list's order and with its labels."""
    rejected = scores.trials.rejected if isinstance(scores, PairScores) else None
    unscored = (Roster.of([]), Roster.of([])) if rejected is None else (rejected.models, rejected.tests)
    listed = trials.resolve(scores.models, scores.tests, *unscored, skip_missing)
    values = scores.at(listed.model_rows, listed.test_rows)
    absent = np.isnan(values)
    count = int(absent.sum())
    if count and (not skip_missing or count == len(listed)):
        raise InputError(
            f"{count} of {len(listed)} trials have no score in {scores.source}, such as "
            f"{listed.describe(int(absent.argmax()))}. Score them, or give --skip-missing."
        )
    if count:
        listed, values = replace(listed[~absent], skipped=listed.skipped + count), values[~absent]
    return PairScores(listed, values, scores.space, scores.source)


def transposed(scores: Scores) -> PairScores:
    pairs = scores.as_pairs()
    return replace(pairs, trials=Trials(pairs.tests, pairs.models, pairs.trials.test_rows, pairs.trials.model_rows))


def with_speakers(scores: Scores, model2spk: Mapping[str, str], utt2spk: Mapping[str, str]) -> Scores:
    return scores.with_rosters(scores.models.with_speakers(model2spk), scores.tests.with_speakers(utt2spk))
