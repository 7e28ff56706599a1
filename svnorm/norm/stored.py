"""Moments taken straight from a back end, for cohort matrices too large to keep."""

import numpy as np

from svnorm.errors import InputError, some
from svnorm.norm.moments import (
    Axis,
    CohortTable,
    FixedSets,
    Moments,
    Requests,
    StoredMoments,
    check_top,
    cohort_moments,
)
from svnorm.norm.sets import whole_pool
from svnorm.parallel import WHOLE, Shard
from svnorm.tables.scores import Scores
from svnorm.tables.trials import Trials


def take_moments(scores: Scores, per: Axis, top: int | None, shard: Shard = WHOLE, threads: int = 1) -> StoredMoments:
    side = CohortTable(scores, per)
    check_top(top, len(side.candidates))
    subjects = np.arange(len(side.subjects))
    sets: FixedSets
    if per == "model":
        sets, set_of = whole_pool(side.subjects, side.candidates)
    else:  # who will claim a test is not known yet
        sets, set_of = FixedSets(np.arange(len(side.candidates))[None]), np.zeros_like(subjects)
    own = shard.of(len(subjects))
    moments = cohort_moments(side, sets, Requests(subjects[own], set_of[own], subjects[own]), top, threads)
    return StoredMoments(per, side.subjects[own], side.candidates, moments, top, scores.space)


def look_up(stored: StoredMoments, trials: Trials, per: Axis, top: int | None) -> Moments:
    if stored.top != top:
        raise InputError(f"{stored.source} was made with --top {stored.top or 'unset'}, not {top or 'unset'}")
    wanted, rows = (trials.tests, trials.test_rows) if per == "test" else (trials.models, trials.model_rows)
    # An embedding is the same as a model and as a test, which its digest shows, so one pass serves both sides.
    if stored.per != per and not (stored.per == "test" and wanted.digests.all()):
        raise InputError(f"{stored.source} holds moments per {stored.per}, and here they are needed per {per}")
    found = stored.subjects.locate(wanted, per, stored.source)
    cohort_speakers = set(stored.candidates.speakers_or_ids) if stored.per == "test" else set()
    if cohort_speakers and (shared := cohort_speakers.intersection(trials.models.speakers_or_ids)):
        raise InputError(
            f"the cohort behind {stored.source} holds the claimant {some(sorted(shared))}, whom moments cannot "
            "leave out. Take that speaker out of the cohort, or give the scores themselves."
        )
    return stored.moments[found[rows]]
