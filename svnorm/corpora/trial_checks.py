"""Checks of a trial list against its models and tests."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from svnorm.arrays import Bools, number_names
from svnorm.corpora.overlap import Duplicate
from svnorm.corpora.prepared import describe, enrolments, model_roster
from svnorm.errors import some
from svnorm.io.datadir import DataDir
from svnorm.tables.roster import Roster
from svnorm.tables.trials import Trials

# Published lists of utterance pairs hold a few that pair an utterance with itself, and results are comparable only on
# the whole list. This share of the target trials lowers a miss rate by at most the same share of its value.
MOST_SELF_PAIRS = 0.01

log = logging.getLogger(__name__)


def utterances_in_trials(listed: Trials, present: Roster, speakers: Mapping[str, str], both_sides: bool) -> DataDir:
    """The trials' tests that are `present`. With `both_sides` also their models, each of which is one utterance."""
    tests, models = (side.ids[present.find(side.ids) >= 0].tolist() for side in (listed.tests, listed.models))
    model2utt = {name: [name] for name in models} if both_sides else {}
    return DataDir({name: speakers.get(name, name) for name in [*tests, *model2utt]}, {}, model2utt=model2utt)


def trial_problems(
    path: Path,
    listed: Trials,
    enroll: DataDir | None,
    test: DataDir | None,
    duplicates: list[Duplicate],
    skip_missing: bool,
) -> Iterator[str]:
    """`duplicates` have their first utterance in `enroll`, and their second in `test`."""
    models = model_roster(enroll) if enroll else listed.models
    tests = test.roster() if test else listed.tests
    trials = listed.renumbered(models, tests)
    usable = (trials.model_rows >= 0) & (trials.test_rows >= 0)
    yield from _absent_id_problems(path, listed, trials, can_skip=skip_missing and bool(usable.any()))
    if listed.is_target is None:
        yield f"{path} has no labels. Write lines of 'model test target|nontarget'."
        return
    trials = trials[usable]
    counted = trials if skip_missing and len(trials) else listed
    log.info("%s: %s", path, describe(counted))
    if counted.labels.all() or not counted.labels.any():
        yield f"{path} has {describe(counted)}. An error rate needs both kinds."
    if enroll and test and len(trials):
        for fault, faulty in _wrong_labels(trials, enroll).items():
            if faulty.any():
                yield f"{path}: {faulty.sum()} {fault}, such as {trials.describe(int(faulty.argmax()))}"
        yield from _own_speech_problems(path, trials, enroll, test, duplicates)


def _absent_id_problems(path: Path, listed: Trials, renumbered: Trials, can_skip: bool) -> Iterator[str]:
    """`renumbered` is the list as rows of the models and tests that are present."""
    for what, named, present, rows in (
        ("model", listed.models, renumbered.models, renumbered.model_rows),
        ("test", listed.tests, renumbered.tests, renumbered.test_rows),
    ):
        absent = list(named.ids[present.find(named.ids) < 0])
        if not absent:
            continue
        problem = f"{path}: {(rows < 0).sum()} of {len(rows)} trials name a {what} that is absent: {some(absent)}."
        if can_skip:
            log.warning("%s They will be skipped.", problem)
        else:
            advice = listed.advice_on_absent(renumbered.models, renumbered.tests)
            yield f"{problem} {present.describe_nearest(absent[0])} {advice}"


def _wrong_labels(trials: Trials, enroll: DataDir) -> dict[str, Bools]:
    models, tests = trials.models, trials.tests
    claimed, actual = number_names(models.speakers, tests.speakers)
    same = claimed[trials.model_rows] == actual[trials.test_rows]
    # An utterance that is its own speaker says nothing, and nor do two sets of names with none in common.
    test_known = tests.speakers != tests.ids
    in_tests = np.isin(claimed, actual[test_known])
    model_known = in_tests | (in_tests.any() & (enroll.roster().find(models.speakers) < 0))
    known = model_known[trials.model_rows] & test_known[trials.test_rows]
    return {
        "target trials have different speakers in utt2spk": known & trials.labels & ~same,
        "non-target trials have one speaker in utt2spk": known & ~trials.labels & same,
    }


def _own_speech_problems(
    path: Path, trials: Trials, enroll: DataDir, test: DataDir, duplicates: list[Duplicate]
) -> Iterator[str]:
    # A copy spoils any trial. A mere overlap spoils only a target trial, since two people may speak at once.
    keys = trials.pair_keys()
    copies = [pair for pair in duplicates if pair.is_copy]
    on_copy = np.isin(keys, _pairs_on_own_speech(trials, enroll, copies))
    on_overlap = np.isin(keys, _pairs_on_own_speech(trials, enroll, duplicates))
    faulty = on_copy | (on_overlap & trials.labels)
    if not faulty.any():
        return
    first = int(faulty.argmax())
    model, tested = trials.models.ids[trials.model_rows[first]], trials.tests.ids[trials.test_rows[first]]
    own = enrolments(enroll)
    enrolled = min({pair.first.utterance for pair in duplicates if pair.second.utterance == tested} & set(own[model]))
    problem = (
        f"{path}: {faulty.sum()} trials test on speech that the model is enrolled on, such as "
        f"{trials.describe(first)}, which is the same speech as the enrolment's {enrolled!r}."
    )
    between_utterances = all(own[name] == [name] and name in test.utt2spk for name in own)
    if between_utterances and faulty.sum() <= MOST_SELF_PAIRS * trials.labels.sum():
        log.warning("%s They are few, and are kept so that the list stays whole.", problem)
    else:
        yield f"{problem} That falsifies the results. Remove those trials, or that speech from the enrolment."


def _pairs_on_own_speech(trials: Trials, enroll: DataDir, duplicates: list[Duplicate]) -> list[int]:
    """The pairs whose test is a duplicate of the model's speech, as `Trials.pair_keys` numbers them."""
    own = enrolments(enroll)
    model_rows = defaultdict(list)
    for row, model in enumerate(trials.models.ids):
        for utterance in own[model]:
            model_rows[utterance].append(row)
    test_rows = trials.tests.find(np.array([pair.second.utterance for pair in duplicates], object)).tolist()
    return [
        test_row * len(trials.models) + model_row
        for pair, test_row in zip(duplicates, test_rows, strict=True)
        for model_row in model_rows[pair.first.utterance]
    ]
