"""Fit a system's calibration again, on a folder of speakers' folders."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Floats
from svnorm.corpora.folder import labelled_splits
from svnorm.errors import InputError
from svnorm.evaluation.shipped import shipped_calibration
from svnorm.evaluation.training import Training
from svnorm.system.decisions import trial_scores
from svnorm.system.extracting import as_tests, usable_takes
from svnorm.system.folder import System
from svnorm.system.label_checks import check_speaker_labels
from svnorm.system.registering import new_speaker
from svnorm.system.revising import revise, settle_speakers
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import Speaker
from svnorm.system.suitability import measure_likeness
from svnorm.tables.roster import Roster

FEWEST_SPEAKERS = 4


def calibrate_system(system: System, audio_dir: Path, channel: int | None = None, threads: int = 1) -> None:
    """Nobody is enrolled by this, and those who are enrolled take no part in it."""
    before, splits = system.read(Snapshot.ready), labelled_splits(audio_dir, channel, threads)
    _check_enough(len(splits), audio_dir)
    paths = [one.path for split in splits.values() for one in (*split.enrol, *split.tests)]
    takes = usable_takes(before, paths, channel, threads)
    enrolments = {name: [takes[one.path] for one in split.enrol if one.path in takes] for name, split in splits.items()}
    tests = [one for split in splits.values() for one in split.tests if one.path in takes]
    _check_enough(sum(map(bool, enrolments.values())), audio_dir)

    with system.changing() as snapshot:
        if snapshot.id != before.id:
            raise InputError(f"{system.folder} was rebuilt meanwhile. Calibrate it again.")
        speakers = [new_speaker(snapshot, name, name, own) for name, own in enrolments.items() if own]
        inputs = as_tests(snapshot, [takes[one.path] for one in tests])
        scores = trial_scores(snapshot, speakers, inputs, np.ones((len(tests), len(speakers)), bool))
        trials, actual = scores[0].trials, np.array([one.speaker for one in tests], object)
        is_target = trials.models.speakers[trials.model_rows] == actual[trials.test_rows]
        trials = replace(trials, tests=replace(trials.tests, speakers=actual), is_target=is_target)
        scores = [replace(own, trials=trials) for own in scores]
        changes: dict[str, Any] = {"restore_point": None}
        if snapshot.takes_shipped_calibration:
            start = shipped_calibration(len(snapshot.subsystems[0].pool.roster) if scores[0].statistics else 0)
            training = Training(scores, start, adjusts=True)
        else:
            training = Training(scores, snapshot.calibration)
            parameters = [[model.parameters for model in speaker.models] for speaker in speakers]
            changes |= {
                "target_likeness": measure_likeness(snapshot.unadapted, parameters),
                "likeness_count": len(speakers),
            }
        calibration = training.result()
        check_speaker_labels(training, calibration, _compute_raw_scores(snapshot, speakers, inputs), audio_dir)
        revise(snapshot, calibration, **changes)


def _compute_raw_scores(snapshot: Snapshot, speakers: list[Speaker], inputs: list[Any]) -> list[Floats]:
    """Return each subsystem's scores of all speakers on all tests, in the order of `trial_scores`."""
    roster, raw_scores = Roster.of(speaker.name for speaker in speakers), []
    for index, (subsystem, tests) in enumerate(zip(snapshot.subsystems, inputs, strict=True)):
        models = subsystem.models(roster, [speaker.models[index].parameters for speaker in speakers])
        raw_scores.append(np.ravel(subsystem.score_all(models, tests).values[:]))
    return raw_scores


def restore_calibration(system: System) -> None:
    with system.changing() as snapshot:
        restore_point = snapshot.manifest.restore_point
        if restore_point is None:
            raise InputError(f"{system.folder} has no calibration to restore: adapt-system has replaced no fitted one")
        revise(snapshot, restore_point=None, **restore_point.to_manifest_fields())
    settle_speakers(system)


def _check_enough(speakers: int, audio_dir: Path) -> None:
    if speakers < FEWEST_SPEAKERS:
        raise InputError(
            f"{audio_dir} has {speakers} speakers with several usable recordings, and {FEWEST_SPEAKERS} are needed. "
            "Each speaker is a folder directly under it."
        )
