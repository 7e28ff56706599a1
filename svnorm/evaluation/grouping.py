"""Which group each trial is in, from a table of speakers, of recordings or of trials."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from svnorm.arrays import Bools, Ints, Names
from svnorm.errors import InputError, some
from svnorm.tables.roster import Roster
from svnorm.tables.trials import Trials

SIDES = ("model", "test", "both")
MIXED = "(mixed)"
NO_PARTITION = -1


class KeyEntry(NamedTuple):
    """What a NIST key says of one trial."""

    group: str
    nist_partition: int
    is_same_number: bool  # whether the enrollment and the test come from one phone number


@dataclass(frozen=True)
class Groups:
    names: Names
    of_trial: Ints
    nist_partitions: Ints | None = None  # These two come from a NIST key, with a value for each trial.
    is_same_number: Bools | None = None


@dataclass(frozen=True)
class Grouping:
    by_id: Sequence[Mapping[str, str]]  # for each column that may hold the ids: the group of each of its values
    source: str
    side: str | None = None
    by_trial: Mapping[tuple[str, str], KeyEntry] = field(default_factory=dict)

    def of(self, trials: Trials) -> Groups:
        trials = trials.compact()
        if self.by_trial and not self.side:
            return self._of_each_trial(trials)
        models, tests = (self._best_groups(roster) for roster in (trials.models, trials.tests))
        side = self.side or ("test" if None in models else "model")
        if (side != "test" and None in models) or (side != "model" and None in tests):
            raise self._incomplete(trials, models, tests)
        names = np.array(sorted({*models, *tests, MIXED} - {None}), object)  # type: ignore[type-var]
        number_of = {None: -1, **{name: number for number, name in enumerate(names)}}
        claimed, actual = (np.array([number_of[name] for name in own]) for own in (models, tests))
        claimed, actual = claimed[trials.model_rows], actual[trials.test_rows]
        numbers = {"model": claimed, "test": actual, "both": np.where(claimed == actual, claimed, number_of[MIXED])}
        used, of_trial = np.unique(numbers[side], return_inverse=True)
        return Groups(names[used], of_trial)

    def _best_groups(self, roster: Roster) -> list[str | None]:
        """By the column that lists most of them."""
        aliases = list(map(_aliases, roster.ids, roster.speakers_or_ids))
        found = [[next(filter(None, map(column.get, own)), None) for own in aliases] for column in self.by_id]
        return min(found, key=lambda groups: groups.count(None), default=[None] * len(roster))

    def _of_each_trial(self, trials: Trials) -> Groups:
        pairs = zip(trials.models.ids[trials.model_rows], trials.tests.ids[trials.test_rows], strict=True)
        index_of: dict[KeyEntry | None, int] = defaultdict(count().__next__)
        indices = np.fromiter(map(index_of.__getitem__, map(self.by_trial.get, pairs)), np.int64, len(trials))
        if None in index_of:
            raise InputError(
                f"{self.source} has no row for {trials.describe(int(np.argmax(indices == index_of[None])))}"
            )
        groups, partitions, is_same_number = zip(*filter(None, index_of), strict=True)
        names, numbers = np.unique(np.array(groups, object), return_inverse=True)
        return Groups(names, numbers[indices], np.array(partitions)[indices], np.array(is_same_number)[indices])

    def _incomplete(self, trials: Trials, models: list[str | None], tests: list[str | None]) -> InputError:
        sides = (("models", trials.models, models), ("tests", trials.tests, tests))
        absent = {what: list(roster.ids[[group is None for group in groups]]) for what, roster, groups in sides}
        lacking = ", and the ".join(f"{what} {some(names)}" for what, names in absent.items() if names)
        wanted = {None: "every model or every test", "both": "every model and test"}.get(
            self.side, f"every {self.side}"
        )
        return InputError(f"{self.source} must list {wanted}, by id or by speaker. It lacks the {lacking}.")


def _aliases(name: str, speaker: str) -> tuple[str, ...]:
    """VoxCeleb's id10001/abc/00001.wav, which Kaldi writes as id10001-abc-00001, starts with its speaker."""
    return name, speaker, name.rpartition(".")[0], name.partition("/")[0], name.partition("-")[0]
