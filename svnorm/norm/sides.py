"""The moments of each trial, from its two sides: cohort models on its test (T), its model on impostors (Z)."""

from collections.abc import Mapping

import numpy as np

from svnorm.arrays import Ints, number_names
from svnorm.errors import InputError, some
from svnorm.norm.inputs import NormInputs, needed_in_full
from svnorm.norm.moments import (
    Axis,
    CohortTable,
    FixedSets,
    Moments,
    Requests,
    Sets,
    StoredMoments,
    check_top,
    cohort_moments,
)
from svnorm.norm.sets import ByCondition, cohort_models, cohort_speech, top_cluster_sets, whole_pool
from svnorm.norm.stored import look_up
from svnorm.tables.groups import Clusters
from svnorm.tables.roster import Roster
from svnorm.tables.scores import restricted
from svnorm.tables.trials import Trials


def t_moments(trials: Trials, inputs: NormInputs, model_moments: Moments | None = None) -> Moments:
    """Cohort models on each trial's test."""
    if stored := _stored(trials, inputs.t_scores, "test", inputs):
        return stored
    side = CohortTable(needed_in_full(inputs.t_scores, "--t-scores"), "test", model_moments)
    subjects = _subject_rows(side, trials)
    sets: FixedSets
    if inputs.cohorts is None:
        sets, set_of = whole_pool(trials.models, side.candidates)
    else:
        sets, set_of = cohort_models(trials.models, inputs.cohorts, side.candidates, side.scores.source)
    return _per_trial(side, sets, subjects, set_of[trials.model_rows], inputs)


def z_moments(trials: Trials, inputs: NormInputs) -> Moments:
    """Each trial's model on impostor utterances: those of the test's condition, if conditions are given."""
    if stored := _stored(trials, inputs.z_scores, "model", inputs):
        return stored
    side = CohortTable(needed_in_full(inputs.z_scores, "--z-scores"), "model")
    subjects = _subject_rows(side, trials)
    sets: FixedSets
    if inputs.cohorts is None:
        sets, set_of = whole_pool(trials.models, side.candidates)
    else:
        sets, set_of = cohort_speech(trials.models, inputs.cohorts, side.candidates, side.scores.source)
    if inputs.utt2condition is None:
        return _per_trial(side, sets, subjects, set_of[trials.model_rows], inputs)
    of_tests, of_impostors = _conditions(trials.tests, side.candidates, inputs.utt2condition)
    split = ByCondition(sets, of_impostors, int(of_impostors.max()) + 1)
    set_numbers = set_of[trials.model_rows] * split.count + of_tests[trials.test_rows]
    return _per_trial(side, split, subjects, set_numbers, inputs)


def top_cluster_moments(trials: Trials, inputs: NormInputs, clusters: Clusters, ranks: Ints, count: int) -> Moments:
    """The pool models of each test's `count` best clusters, on that test."""
    t_scores = needed_in_full(inputs.t_scores, "--t-scores")
    _subject_rows(CohortTable(t_scores, "test"), trials)  # to name any test that has no scores at all
    sets, set_of = top_cluster_sets(trials.models, clusters, ranks, count, inputs.fewest_models)
    side = CohortTable(restricted(t_scores, clusters.models[clusters.in_pool], trials.tests), "test")
    return _per_trial(side, sets, trials.test_rows, set_of[trials.model_rows], inputs)


def _per_trial(side: CohortTable, sets: Sets, subjects: Ints, set_numbers: Ints, inputs: NormInputs) -> Moments:
    if inputs.is_experiment:
        check_top(inputs.top, sets.shape[1])
    requests = Requests.among(subjects, set_numbers, sets.shape[0])
    return cohort_moments(side, sets, requests, inputs.top, inputs.threads)[requests.of_trial]


def _subject_rows(side: CohortTable, trials: Trials) -> Ints:
    wanted, rows = (trials.tests, trials.test_rows) if side.per == "test" else (trials.models, trials.model_rows)
    swapped = (side.candidates.find(wanted.ids) >= 0).all()
    advice = "Are its models and tests swapped?" if swapped else ""
    return side.subjects.locate(wanted, side.per, side.scores.source, advice)[rows]


def _stored(trials: Trials, given: object, per: Axis, inputs: NormInputs) -> Moments | None:
    plain = inputs.cohorts is None and (per == "test" or inputs.utt2condition is None)
    return look_up(given, trials, per, inputs.top) if isinstance(given, StoredMoments) and plain else None


def _conditions(tests: Roster, impostors: Roster, utt2condition: Mapping[str, str]) -> list[Ints]:
    unlabelled = [name for name in (*tests.ids, *impostors.ids) if name not in utt2condition]
    if unlabelled:
        raise InputError(f"--utt2condition has no line for {some(unlabelled)}")
    labels = [np.array([utt2condition[name] for name in roster.ids], object) for roster in (tests, impostors)]
    if unmatched := sorted(set(labels[0]) - set(labels[1])):
        raise InputError(f"no impostor utterance has the condition {some(unmatched)}, which some tests have")
    return number_names(*labels)
