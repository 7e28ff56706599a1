"""What all ways of choosing a cohort share: who is eligible, and the loop over claimants."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from svnorm.arrays import Floats, Ints, number_names, spans
from svnorm.cohorts.speech import SpeechScores
from svnorm.errors import InputError, some
from svnorm.parallel import WHOLE, Shard, map_in_order, with_progress
from svnorm.tables.groups import Clusters, Cohorts
from svnorm.tables.roster import Roster
from svnorm.tables.scores import Scores

# From a claimant, its eligible candidates and a size, to its cohort. All are rows of `Selection.models`.
Chooser: TypeAlias = Callable[[int, Ints, int], Ints]


@dataclass(frozen=True, eq=False)
class Selection:
    """All that a method may draw on. Rosters are sorted by id, so that ties break by id."""

    claimants: Roster
    pool: Roster
    z_scores: Sequence[Scores] = ()  # claimants on impostor utterances
    zt_scores: Sequence[Scores] = ()  # the pool on impostor utterances
    enrol_scores: Sequence[Scores] = ()  # any models on enrolment utterances
    supervectors: Callable[[Roster], Floats] | None = None
    clusters: Clusters | None = None
    same_gender: bool = False
    seed: int = 0
    space: str = ""

    @cached_property
    def models(self) -> Roster:
        """The pool, then the claimants that are not in it."""
        return Roster.union([self.pool, self.claimants], "model")

    @cached_property
    def pool_rows(self) -> Ints:
        return np.arange(len(self.pool))

    @cached_property
    def tables(self) -> list[Scores]:
        return [*self.z_scores, *self.zt_scores, *self.enrol_scores]

    @cached_property
    def speech(self) -> SpeechScores:
        return SpeechScores(self.models, self.tables)

    def select(self, method: str, choose: Chooser, size: int, shard: Shard = WHOLE, threads: int = 1) -> Cohorts:
        claimants = self.claimants[shard.of(len(self.claimants))]
        rows = self.models.find(claimants.ids)
        members = np.empty((len(rows), size), np.int32)

        def fill(batch: slice) -> None:
            members[batch] = [np.sort(choose(int(row), self.eligible(row), size)) for row in rows[batch]]

        batches = list(spans(len(rows), 32))
        list(with_progress(map_in_order(fill, batches, threads), len(batches), "batch"))
        return Cohorts(claimants, self.pool, members, method, self.space, same_gender=self.same_gender, seed=self.seed)

    def eligible(self, claimant: int) -> Ints:
        speakers, genders = self._numbers
        allowed = speakers[: len(self.pool)] != speakers[claimant]
        if self.same_gender:
            allowed &= genders[: len(self.pool)] == genders[claimant]
        return np.flatnonzero(allowed)

    @cached_property
    def largest_size(self) -> int:
        return min(len(self.eligible(row)) for row in self.models.find(self.claimants.ids))

    def check_size(self, size: int) -> None:
        if size < 2:
            raise InputError(f"a cohort of {size} has no deviation. It needs at least 2 models of other speakers.")
        if size > self.largest_size:
            rule = "other speakers of its gender" if self.same_gender else "other speakers"
            raise InputError(
                f"a cohort of {size} is more than the pool can give: for one claimant it has only "
                f"{self.largest_size} models of {rule}. Lower --size."
            )

    @cached_property
    def _numbers(self) -> tuple[Ints, Ints]:
        unknown = self.models.ids[self.models.genders == ""]
        if self.same_gender and len(unknown):
            raise InputError(f"the gender of {some(list(unknown))} is unknown. Give --spk2gender.")
        return number_names(self.models.speakers_or_ids)[0], number_names(self.models.genders)[0]


def closest(candidates: Ints, distances: Floats, count: int) -> Ints:
    """The nearest first, and ties in the order of the candidates."""
    last = min(count, len(distances)) - 1
    near = np.flatnonzero(distances <= np.partition(distances, last)[last])
    return candidates[near[np.argsort(distances[near], kind="stable")[:count]]]
