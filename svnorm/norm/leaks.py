"""Refusing cohort statistics that the trials themselves would enter.

The sets leave out a claimant's own speaker, but only as far as the speakers are known. These checks find what that
cannot: a test among the impostor utterances, and a cohort member that the labels or the scores show to be the claimant.
"""

import logging
from collections import defaultdict

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.errors import InputError, some
from svnorm.norm.inputs import NormInputs
from svnorm.norm.moments import Axis, CohortTable, StoredMoments, cohort_side
from svnorm.tables.groups import Cohorts
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores, Scores

FEWEST_EQUAL_SCORES = 3  # that show two ids to be one model or one utterance
MOST_SUSPECTS = 200

_OTHER_SPEECH = "Score the models on speech of other speakers, which is in no trial."
_NAME_THE_SPEAKERS = (
    "Take that speaker out of the pool, or say who the speakers are with --model2spk "
    "(in Python, model_speakers and pool_speakers)."
)

log = logging.getLogger(__name__)


def check_for_leaks(raw: PairScores, inputs: NormInputs) -> None:
    """The speakers of `raw` and `inputs` must have been shared already."""
    if inputs.z_scores is not None:
        if isinstance(inputs.z_scores, StoredMoments) and inputs.z_scores.per == "test":
            _check_pool(raw, inputs.z_scores, None)  # trials between utterances, whose two sides share a pool
        else:
            uses_every_impostor = inputs.zt_scores is not None
            _check_impostors(raw, inputs.z_scores, None if uses_every_impostor else inputs.cohorts)
    if inputs.t_scores is not None:
        _check_pool(raw, inputs.t_scores, inputs.cohorts)


def _check_impostors(raw: PairScores, table: Scores | StoredMoments, cohorts: Cohorts | None) -> None:
    impostors = cohort_side(table, "model").candidates
    if cohorts is not None:
        speakers = {"", *cohorts.pool.speakers_or_ids}
        impostors = impostors[np.array([speaker in speakers for speaker in impostors.speakers], bool)]
    same_name = raw.tests.ids[impostors.find(raw.tests.ids) >= 0]
    other_recordings = set(impostors.namesakes_among(raw.tests))
    if tested := [name for name in same_name if name not in other_recordings]:
        raise InputError(
            f"the impostor utterances of {table.source} include the tests {some(tested)} of {raw.source}, so the "
            f"trials would be normalized by their own scores. {_OTHER_SPEECH} If these are other recordings, "
            "give them other ids."
        )
    if copy := _renamed_copy(raw, table, "model", impostors):
        raise InputError(
            f"{copy[1]!r} in {table.source} has the very scores of {copy[0]!r} in {raw.source}, so the trials "
            f"would be normalized by their own scores. {_OTHER_SPEECH}"
        )
    if own := _own_speech(raw, table, impostors):
        raise InputError(
            f"the labels show that the impostor utterance {own[1]!r} of {table.source} is speech of the claimant "
            f"{own[0]!r}. {_OTHER_SPEECH} Or say who the speakers are, with --model2spk and --utt2spk."
        )


def _own_speech(raw: PairScores, table: Scores | StoredMoments, impostors: Roster) -> tuple[str, str] | None:
    """A claimant and an impostor utterance that a label joins, though their speakers differ."""
    tests, models = _target_trials(table)
    used = (impostors.find(tests.ids) >= 0) & (raw.models.find(models.ids) >= 0)
    pairs = [(models[used], tests[used])]
    if impostors.digests.any() and np.isin(raw.tests.digests, impostors.digests).any():
        tests, models = _target_trials(raw)
        row_of_digest = {digest: row for row, digest in enumerate(impostors.digests.tolist()) if digest}
        rows = np.array([row_of_digest.get(digest, -1) for digest in tests.digests.tolist()], np.int64)
        pairs.append((models[rows >= 0], impostors[rows[rows >= 0]]))
    for models, utterances in pairs:
        not_left_out = models.speakers_or_ids != utterances.speakers_or_ids
        if not_left_out.any():
            return models.ids[not_left_out][0], utterances.ids[not_left_out][0]
    return None


def _check_pool(raw: PairScores, table: Scores | StoredMoments, cohorts: Cohorts | None) -> None:
    """A closed set, whose pool holds the claimants, is allowed as long as each can be left out of its own cohort."""
    pool = cohort_side(table, "test").candidates
    if cohorts is not None:
        pool = pool[cohorts.pool.find(pool.ids) >= 0]
    rows = pool.find(raw.tests.ids)
    named_alike, digests = raw.tests[rows >= 0], pool.digests[rows[rows >= 0]]
    tested = list(named_alike.ids[(digests != 0) & (digests == named_alike.digests)])
    # A table whose models and tests are swapped gets a better message later.
    scored = cohort_side(table, "test").subjects
    if tested and (scored.find(named_alike.ids) >= 0).any():
        raise InputError(
            f"the pool of {table.source} includes the tests {some(tested)} of {raw.source}, so each would be "
            "normalized by its score on itself. Use a pool of other speakers."
        )
    if own := _renamed_copy(raw, table, "test", pool) or _own_model(raw, table, pool):
        raise InputError(
            f"{own[1]!r} in the pool of {table.source} is the same speaker as the claimant {own[0]!r}, so that "
            f"speaker's target trials would enter the cohort. {_NAME_THE_SPEAKERS}"
        )
    unknown = raw.models.ids[(pool.find(raw.models.ids) >= 0) & (raw.models.speakers == "")]
    if len(unknown) and not isinstance(table, StoredMoments):
        log.warning(
            "the pool of %s holds the claimants %s. Such a closed set flatters the results. Each model is taken for "
            "a speaker of its own: if a speaker has several, give --model2spk",
            table.source,
            some(list(unknown)),
        )


def _own_model(raw: PairScores, table: Scores | StoredMoments, pool: Roster) -> tuple[str, str] | None:
    """A claimant and a pool model that are both targets of one test, though their speakers differ."""
    claimants_in_pool = (pool.find(raw.models.ids) >= 0).any()
    labelled = [_target_trials(table), _target_trials(raw)] if claimants_in_pool else [_target_trials(table)]
    members_of_test: dict[str, dict[str, str]] = defaultdict(dict)  # a pool model of each speaker
    for tests, models in labelled:
        for test, row in zip(tests.ids, pool.find(models.ids), strict=True):
            if row >= 0:
                members_of_test[test][pool.speakers_or_ids[row]] = pool.ids[row]
    if not members_of_test:
        return None
    for tests, models in (_target_trials(raw), _target_trials(table)):
        for test, row in zip(tests.ids, raw.models.find(models.ids), strict=True):
            for speaker, member in members_of_test[test].items():
                if row >= 0 and speaker != raw.models.speakers_or_ids[row]:
                    return raw.models.ids[row], member
    return None


def _target_trials(table: Scores | StoredMoments) -> tuple[Roster, Roster]:
    """The test and the model of each trial that is labelled a target."""
    if not isinstance(table, PairScores) or table.trials.is_target is None:
        return Roster.of([]), Roster.of([])
    targets = table.trials[table.trials.is_target]
    return table.tests[targets.test_rows], table.models[targets.model_rows]


def _renamed_copy(raw: PairScores, table: Scores | StoredMoments, per: Axis, cohort: Roster) -> tuple[str, str] | None:
    """The ids of a test and an impostor (per model), or a claimant and a pool model (per test), with equal scores.

    Text and bare arrays have no digests, so only their scores can show that two ids stand for one thing. The scores
    of one subject give the suspects, and each suspect's other trials decide.
    """
    tried = CohortTable(raw, per)
    if isinstance(table, StoredMoments) or (tried.candidates.digests.all() and cohort.digests.all()):
        return None
    side = CohortTable(table, per)
    subjects, others = raw.trials.model_rows, raw.trials.test_rows
    if per == "test":
        subjects, others = others, subjects
    subject_rows = side.subjects.find(tried.subjects.ids)
    busiest = int(np.where(subject_rows >= 0, np.bincount(subjects, minlength=len(subject_rows)), 0).argmax())
    if subject_rows[busiest] < 0:
        return None
    members = side.candidates.find(cohort.ids)
    cohort_scores = side.block(subject_rows[[busiest]])[0, members]
    its_trials = np.flatnonzero(subjects == busiest)
    trial_places, member_places = _equal_places(raw.values[its_trials], cohort_scores)
    suspects, lookalikes = others[its_trials[trial_places]], members[member_places]
    if per == "test":
        not_left_out = tried.candidates.speakers_or_ids[suspects] != side.candidates.speakers_or_ids[lookalikes]
        suspects, lookalikes = suspects[not_left_out], lookalikes[not_left_out]
    if len(suspects) == 0:
        return None

    lookalike_of = np.full(len(tried.candidates), -1)
    lookalike_of[suspects[:MOST_SUSPECTS]] = lookalikes[:MOST_SUSPECTS]
    trials = np.flatnonzero((lookalike_of >= 0)[others] & (subject_rows >= 0)[subjects])
    ours = raw.values[trials].astype(np.float32)
    theirs = side.at(subject_rows[subjects[trials]], lookalike_of[others[trials]]).astype(np.float32)
    equal = np.bincount(others[trials], (ours == theirs) & _is_precise(ours))
    unequal = np.bincount(others[trials], (ours != theirs) & ~np.isnan(theirs))
    for copied in np.flatnonzero((equal >= FEWEST_EQUAL_SCORES) & (unequal == 0)):
        return tried.candidates.ids[copied], side.candidates.ids[lookalike_of[copied]]
    return None


def _equal_places(ours: Floats, theirs: Floats) -> tuple[Ints, Ints]:
    """Where the same precise score stands in each."""
    common, our_places, their_places = np.intersect1d(
        ours.astype(np.float32), theirs.astype(np.float32), return_indices=True
    )
    precise = _is_precise(common)
    return our_places[precise], their_places[precise]


def _is_precise(scores: Floats) -> np.ndarray:
    """Scores of three decimals or fewer are often equal by chance."""
    return np.asarray(scores != scores.astype(np.float64).round(3).astype(np.float32))
