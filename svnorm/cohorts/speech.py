"""Scores on whole enrolments, from which the distances between models follow."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from svnorm import limits
from svnorm.arrays import Floats, Ints, weighted_spans
from svnorm.errors import InputError
from svnorm.tables.roster import Roster, enrolment_speech
from svnorm.tables.scores import BLOCK_CELLS, Scores

ADVICE = "Give scores on enrolment utterances as --enroll-scores."
MOST_KEPT_CELLS = 200_000_000  # Parts of a larger matrix are read, or computed, each time that they are needed.


def _part(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    return matrix[rows[:, None], columns]


class SpeechScores:
    """s(b, X_a) for the models of one roster, gathered from any number of tables and read as it is asked for."""

    def __init__(self, models: Roster, tables: Sequence[Scores]) -> None:
        if not tables:
            raise InputError(f"this method needs scores. {ADVICE}")
        self.models = models
        utterances = Roster.union([table.tests for table in tables], "utterance")
        speech = enrolment_speech(models, utterances)
        # The models' utterances stand end to end. A model that has none gets a blank id, which no table holds.
        speech = [own or [""] for own in speech]
        self.ids = np.array([name for own in speech for name in own], object)
        self.counts = np.array([len(own) for own in speech])
        self.starts = np.cumsum(self.counts) - self.counts
        self.weights = self._weights(utterances.frames[utterances.find(self.ids)])
        self.tables = [
            (table, table.models.align(models, "model", table.source), table.tests.find(self.ids)) for table in tables
        ]

    def on(self, speech: Ints, models: Ints, own_needed: bool = True) -> Floats:
        """Of shape (speech, models). Without `own_needed`, a model's score on its own speech may be NaN."""
        limits.check_matrix_size(len(speech), len(models), limits.CELLS_IN_MEMORY, "Use a smaller pool.")
        scores = np.empty((len(speech), len(models)), np.float32)
        for batch in weighted_spans(self.counts[speech], BLOCK_CELLS // max(len(models), 1)):
            rows, starts = self._utterances(speech[batch])
            cells = self._utterance_scores(rows, models)
            has_one_each = len(rows) == len(starts)
            scores[batch] = cells if has_one_each else np.add.reduceat(cells * self.weights[rows, None], starts)
        for row, column in zip(*np.divmod(np.flatnonzero(np.isnan(scores)), len(models)), strict=True):
            if own_needed or speech[row] != models[column]:
                raise self._missing_score_error(int(models[column]), int(speech[row]))
        return scores

    def own(self, models: Ints) -> Floats:
        """Each model's score on its own enrolment speech."""
        rows, starts = self._utterances(models)
        model_of_row = np.repeat(models, self.counts[models])
        cells = np.full(len(rows), np.nan)
        for table, model_rows, test_rows in self.tables:
            wanted = np.flatnonzero((model_rows[model_of_row] >= 0) & (test_rows[rows] >= 0) & np.isnan(cells))
            if len(wanted):
                cells[wanted] = table.at(model_rows[model_of_row[wanted]], test_rows[rows[wanted]])
        if np.isnan(cells).any():
            model = model_of_row[np.isnan(cells).argmax()]
            raise self._missing_score_error(model, model)
        return np.add.reduceat(cells * self.weights[rows], starts)

    def look_up(
        self, speech: Ints, models: Ints, own_needed: bool = True, take: Callable[[Floats, Ints, Ints], Floats] = _part
    ) -> Callable[[Ints, Ints], Floats]:
        """A function that gives parts of `on`, by places among `speech` and `models`."""
        if len(speech) * len(models) > MOST_KEPT_CELLS:
            return lambda rows, columns: self.on(speech[rows], models[columns], own_needed)
        return partial(take, self.on(speech, models, own_needed))

    def _weights(self, frames: Ints) -> Floats:
        """Each utterance's share in its enrolment's score.

        Scores are averages over frames, so the shares follow the frames. If any count is unknown, they are equal.
        """
        all_counted = np.logical_and.reduceat(frames > 0, self.starts)
        weights = np.where(np.repeat(all_counted, self.counts), frames, 1.0)
        return np.asarray(weights / np.repeat(np.add.reduceat(weights, self.starts), self.counts))

    def _utterance_scores(self, rows: Ints, models: Ints) -> Floats:
        """Of shape (rows of `ids`, models), from the last table that has each score, or else NaN."""
        cells, is_empty = np.full((len(rows), len(models)), np.nan, np.float32), True
        for table, model_rows, test_rows in reversed(self.tables):
            held_rows = np.flatnonzero(test_rows[rows] >= 0)
            held_columns = np.flatnonzero(model_rows[models] >= 0)
            found = table.grid(model_rows[models[held_columns]], test_rows[rows[held_rows]])
            if found.shape == cells.shape and is_empty and not np.isnan(found).any():
                return found
            is_empty &= found.size == 0
            place = held_rows if len(held_columns) == len(models) else np.ix_(held_rows, held_columns)
            cells[place] = np.where(np.isnan(cells[place]), found, cells[place])
        return cells

    def _utterances(self, models: Ints) -> tuple[Ints, Ints]:
        """The rows of `ids` that belong to some models, and where each model's start among them."""
        counts = self.counts[models]
        starts = np.cumsum(counts) - counts
        return np.arange(counts.sum()) + np.repeat(self.starts[models] - starts, counts), starts

    def _missing_score_error(self, model: int, speech: int) -> InputError:
        first = self.ids[self.starts[speech]]
        hint = f"which begins with {first!r}" if first else "and no utterance is known to be its speaker's (--utt2spk)"
        return InputError(
            f"the score of model {self.models.ids[model]!r} on the enrolment speech of {self.models.ids[speech]!r} "
            f"is needed, {hint}. {ADVICE}"
        )
