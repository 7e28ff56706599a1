"""The Python interface to systems. Each function checks its arguments, and does what its command does."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import astuple
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from svnorm.errors import InputError
from svnorm.evaluation.metrics import DEFAULT_COSTS, Costs
from svnorm.io.hub import local_file
from svnorm.shipped import DEFAULT_MODEL, MODEL_VARIABLE
from svnorm.system import adapting, comparing, recalibrating, registering, removing, revising, starting
from svnorm.system.decisions import Answer, Batch, Identity, Verdict
from svnorm.system.folder import System
from svnorm.system.listing import list_enrolled_speakers
from svnorm.system.recordings import Recording
from svnorm.system.summary import system_facts
from svnorm.tables.positional import check_whole

Location: TypeAlias = str | os.PathLike[str]

log = logging.getLogger(__name__)


def compare(first: Recording, second: Recording, model: Location | None = None, channel: int | None = None) -> float:
    """The natural log-likelihood ratio that two recordings are one speaker."""
    return comparing.compare(first, second, _model(model), DEFAULT_COSTS.bayes_threshold, _channel(channel)).ratio


def new_system(
    folder: Location,
    model: Location | None = None,
    background: Location | None = None,
    channel: int | None = None,
    threads: int = 1,
) -> System:
    heap = None if background is None else _path(background, "background")
    starting.new_system(_path(folder, "folder"), _model(model), heap, _channel(channel), _threads(threads))
    return System(folder)


def adapt_system(system: System, audio_dir: Location, channel: int | None = None, threads: int = 1) -> None:
    adapting.adapt_system(_system(system), _path(audio_dir, "audio_dir"), _channel(channel), _threads(threads))


def calibrate_system(system: System, audio_dir: Location, channel: int | None = None, threads: int = 1) -> None:
    recalibrating.calibrate_system(_system(system), _path(audio_dir, "audio_dir"), _channel(channel), _threads(threads))


def restore_calibration(system: System) -> None:
    """Go back to the fitted calibration that `adapt_system` replaced, and to the pool that it was fitted with."""
    recalibrating.restore_calibration(_system(system))


def set_threshold(
    system: System,
    threshold: float | None = None,
    *,
    costs: Costs | None = None,
    false_accept_rate: float | None = None,
) -> None:
    if costs is not None:
        values = [_number(value, "a cost") or 0 for value in astuple(costs)] if isinstance(costs, Costs) else [0]
        if min(values) <= 0 or costs.p_target >= 1:
            raise InputError(f"costs is {costs!r}, and must be Costs of positive numbers, with p_target below 1")
    rate = _number(false_accept_rate, "false_accept_rate")
    revising.set_threshold(_system(system), _number(threshold, "threshold"), costs, rate)


def info(system: System) -> dict[str, Any]:
    """What `svnorm info --json` prints."""
    return _system(system).read(system_facts)


def enroll(
    system: System,
    name: str,
    recordings: Sequence[Recording],
    replace: bool = False,
    channel: int | None = None,
    add: bool = False,
) -> None:
    _system(system).current().speaker_path(name)  # This refuses what cannot be a name.
    how = registering.Enrolling(replace, add, _channel(channel))
    if failures := registering.enroll_each(system, {name: recordings}, how):
        raise failures[name]


def enroll_folder(
    system: System,
    audio_dir: Location,
    replace: bool = False,
    channel: int | None = None,
    add: bool = False,
    threads: int = 1,
) -> dict[str, InputError]:
    """Returns the error of each speaker who could not be enrolled."""
    speakers = registering.speakers_in(_path(audio_dir, "audio_dir"))
    how = registering.Enrolling(replace, add, _channel(channel))
    return registering.enroll_each(_system(system), speakers, how, _threads(threads))


def remove_speaker(system: System, name: str) -> None:
    removing.remove_speaker(_system(system), name)


def list_speakers(system: System) -> list[str]:
    """Return the names of the usable speakers. One whose file is missing or damaged is logged as a warning."""
    listing = _system(system).read(list_enrolled_speakers)
    _log_speaker_errors(listing.errors)
    return [listed.speaker for listed in listing.speakers]


def verify_each(
    system: System,
    name: str,
    recordings: Sequence[Recording],
    channel: int | None = None,
    threshold: float | None = None,
    threads: int = 1,
) -> list[Verdict]:
    """What `verify --json` prints. A recording that cannot be used has an `error`."""
    return list(_batch(system, recordings, channel, threshold, threads).verdicts(name))


def verify(system: System, name: str, recordings: Sequence[Recording], channel: int | None = None) -> list[float]:
    """The natural log-likelihood ratio that each recording is this speaker."""
    verdicts = _without_errors(verify_each(system, name, recordings, channel))
    return [verdict.ratio for verdict in verdicts if verdict.ratio is not None]


def identify_each(
    system: System,
    recordings: Sequence[Recording],
    best: int = 5,
    top_clusters: int | None = None,
    channel: int | None = None,
    threshold: float | None = None,
    threads: int = 1,
) -> list[Identity]:
    """What `identify --json` prints. A recording that cannot be used has an `error`."""
    check_whole(best, "best", 1)
    if top_clusters is not None:
        check_whole(top_clusters, "top_clusters", 1)
    return list(_batch(system, recordings, channel, threshold, threads).identities(best, top_clusters))


def identify(
    system: System,
    recordings: Sequence[Recording],
    best: int = 5,
    top_clusters: int | None = None,
    channel: int | None = None,
) -> list[list[tuple[str, float]]]:
    """For each recording, its `best` speakers with their log-likelihood ratios, the highest first."""
    identities = _without_errors(identify_each(system, recordings, best, top_clusters, channel))
    _log_speaker_errors([error for identity in identities for error in identity.speaker_errors])
    return [[(candidate.speaker, candidate.ratio) for candidate in identity.candidates] for identity in identities]


def _log_speaker_errors(errors: list[str]) -> None:
    for error in dict.fromkeys(errors):
        log.warning("%s", error)


def _without_errors(answers: list[Answer]) -> list[Answer]:
    for answer in answers:
        if answer.error:
            raise InputError(answer.error)
    return answers


def _batch(system: System, recordings: Sequence[Recording], channel: Any, threshold: Any, threads: Any) -> Batch:
    return Batch(_system(system), recordings, _channel(channel), _number(threshold, "threshold"), _threads(threads))


def _system(system: Any) -> System:
    if not isinstance(system, System):
        raise InputError(f"system is {system!r}, and must be api.System(folder)")
    return system


def _path(path: Any, name: str) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"{name} is {path!r}, and must be a path")
    return Path(path)


def _model(model: Any) -> Path:
    if model is None:
        model = os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL
    return local_file(model if isinstance(model, str) else str(_path(model, "model")))


def _channel(channel: Any) -> int | None:
    if channel is not None:
        check_whole(channel, "channel", 1)
    return None if channel is None else int(channel)


def _threads(threads: Any) -> int:
    check_whole(threads, "threads", 1)
    return int(threads)


def _number(value: Any, name: str) -> float | None:
    if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
        raise InputError(f"{name} is {value!r}, and must be a finite number")
    return None if value is None else float(value)
