"""Who is in the cohort. Each function returns sets of candidates, and the number of each claimant's set.

None of them ever holds the claimant's own speaker.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from svnorm import limits
from svnorm.arrays import Bools, Ints, number_names
from svnorm.errors import InputError
from svnorm.norm.moments import NOBODY, AllBut, FixedSets
from svnorm.tables.groups import Clusters, Cohorts
from svnorm.tables.roster import Roster, enrolment_speech

FEWEST_MODELS = 10  # in TC-norm's cohort, unless another number is given


def whole_pool(claimants: Roster, candidates: Roster) -> tuple[AllBut, Ints]:
    """Claimants who are not in the pool all share one set."""
    claimant_speakers, candidate_speakers = number_names(claimants.speakers_or_ids, candidates.speakers_or_ids)
    in_pool = np.isin(claimant_speakers, candidate_speakers)
    left_out, set_of = np.unique(np.where(in_pool, claimant_speakers, -1), return_inverse=True)
    limits.check_matrix_size(len(left_out), len(candidates), limits.CELLS_IN_MEMORY, "Use a smaller cohort.")
    rows = np.where(candidate_speakers != left_out[:, None], np.arange(len(candidates), dtype=np.int32), NOBODY)
    sets, lacking = np.nonzero(rows == NOBODY)
    places = np.arange(len(sets)) - np.searchsorted(sets, sets)
    omitted = np.full((len(rows), places.max(initial=0) + 1), NOBODY)
    omitted[sets, places] = lacking
    return AllBut(rows, omitted), set_of


def cohort_models(claimants: Roster, cohorts: Cohorts, candidates: Roster, source: str) -> tuple[FixedSets, Ints]:
    members = _members_of(claimants, cohorts)
    used = np.unique(members)
    row_of = np.zeros(len(cohorts.pool), np.int32)
    row_of[used] = candidates.locate(cohorts.pool[used], "cohort model", source)
    return _without_own(row_of[members], claimants, candidates)


def cohort_speech(claimants: Roster, cohorts: Cohorts, candidates: Roster, source: str) -> tuple[FixedSets, Ints]:
    """The impostor utterances that the speakers of each claimant's cohort spoke."""
    members = _members_of(claimants, cohorts)
    by_speaker = defaultdict(list)
    for row, speaker in enumerate(candidates.speakers_or_ids):
        by_speaker[speaker].append(row)
    enrolled = enrolment_speech(cohorts.pool, candidates)
    speech = {}
    for member in np.unique(members):
        rows = candidates.find(np.array(enrolled[member], object))
        speech[member] = by_speaker.get(cohorts.pool.speakers_or_ids[member]) or rows[rows >= 0].tolist()
        if not speech[member]:
            raise InputError(
                f"{source} has no utterance of the cohort speaker {cohorts.pool.speakers_or_ids[member]!r}. "
                "Score that speaker's speech, or for text scores give --utt2spk."
            )
    lists = [sorted({row for member in cohort for row in speech[member]}) for cohort in members]
    rows = np.full((len(lists), max(map(len, lists))), NOBODY, np.int32)
    for claimant, own in enumerate(lists):
        rows[claimant, : len(own)] = own
    return _without_own(rows, claimants, candidates)


def _members_of(claimants: Roster, cohorts: Cohorts) -> Ints:
    return cohorts.members[cohorts.claimants.locate(claimants, "model", cohorts.source, "Select cohorts for it.")]


def _without_own(rows: Ints, claimants: Roster, candidates: Roster) -> tuple[FixedSets, Ints]:
    claimant_speakers, candidate_speakers = number_names(claimants.speakers_or_ids, candidates.speakers_or_ids)
    is_own = candidate_speakers[rows] == claimant_speakers[:, None]
    return FixedSets(np.where(is_own, NOBODY, rows)), np.arange(len(claimants))


@dataclass(frozen=True)
class ByCondition:
    """Each of some sets, cut down to each condition. Set `s` in condition `c` has the number `s * count + c`."""

    sets: FixedSets
    conditions: Ints  # of each candidate
    count: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sets.shape[0] * self.count, self.sets.shape[1]

    def members(self, subjects: Ints, sets: Ints) -> Ints:
        rows = self.sets.rows[sets // self.count]
        return np.where(self.conditions[rows] == (sets % self.count)[:, None], rows, NOBODY)


@dataclass(frozen=True)
class TopClusters:
    """TC-norm's sets: those members of a set that are in the test's best clusters."""

    sets: AllBut
    labels: Ints  # the cluster of each candidate
    ranks: Ints  # (subjects, clusters)
    top_clusters: int
    fewest: int  # More clusters are added until a set has this many members.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sets.shape

    @property
    def omitted(self) -> Ints:
        return self.sets.omitted

    def whole(self, subjects: Ints) -> Bools:
        return np.asarray(self._in_best_clusters(subjects, np.arange(self.shape[1])[None]) != NOBODY)

    def members(self, subjects: Ints, sets: Ints) -> Ints:
        return self._in_best_clusters(subjects, self.sets.members(subjects, sets))

    def _in_best_clusters(self, subjects: Ints, rows: Ints) -> Ints:
        # Every set lists the candidates in one order, so that a column is always the same candidate.
        ranks = np.where(rows == NOBODY, self.ranks.shape[1], self.ranks[subjects].take(self.labels, axis=1))
        last_rank = np.full(len(ranks), self.top_clusters - 1)
        short = np.count_nonzero(ranks <= last_rank[:, None], axis=1) < self.fewest
        fewest = min(self.fewest, ranks.shape[1]) - 1
        last_rank[short] = np.partition(ranks[short], fewest, axis=1)[:, fewest]
        return np.where(ranks <= last_rank[:, None], rows, NOBODY)


def top_cluster_sets(
    claimants: Roster, clusters: Clusters, ranks: Ints, top_clusters: int, fewest: int | None
) -> tuple[TopClusters, Ints]:
    """The candidates are the clusters' pool."""
    sets, set_of = whole_pool(claimants, clusters.models[clusters.in_pool])
    fewest = FEWEST_MODELS if fewest is None else max(fewest, 2)  # A deviation needs two scores.
    return TopClusters(sets, clusters.labels[clusters.in_pool], ranks, top_clusters, fewest), set_of
