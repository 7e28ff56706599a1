"""From speech to what each of a system's extractors makes of it."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from svnorm.errors import InputError, some
from svnorm.parallel import map_in_order, one_blas_thread, with_progress
from svnorm.system.extractors.base import Extracted
from svnorm.system.recordings import Heard, listen
from svnorm.system.snapshot import Snapshot
from svnorm.system.suitability import check_bandwidth, check_recording

Take: TypeAlias = list[Extracted]  # one recording, for each subsystem

log = logging.getLogger(__name__)


def take_of(system: Snapshot, heard: Heard) -> Take:
    take = []
    for part in system.subsystems:
        try:
            take.append(part.extractor.extract(heard.audio, heard.speech))
        except InputError as error:
            raise InputError(f"{heard.name} cannot be used: {error}") from None
        if part.ubm:
            check_recording(take[-1].rows, part.ubm, heard.name)
    return take


def checked_take_of(system: Snapshot, heard: Heard) -> Take:
    """For a decision, which needs speech that the calibration holds for."""
    take = take_of(system, heard.check_enough())
    check_bandwidth(max(extracted.bandwidth for extracted in take), system.calibrated_bandwidths, heard.name)
    return take


def usable_takes(system: Snapshot, paths: Sequence[Path], channel: int | None, threads: int) -> dict[Path, Take]:
    """A recording that cannot be used is left out, with a warning."""

    def take_or_error(path: Path) -> Take | str:
        try:
            return take_of(system, listen(str(path), path, channel, system.speech_rules).check_enough())
        except InputError as error:
            return str(error)

    with one_blas_thread():
        results = list(with_progress(map_in_order(take_or_error, paths, threads), len(paths), "recording"))
    errors = [result for result in results if isinstance(result, str)]
    if len(errors) == len(paths):
        raise InputError(f"none of the {len(paths)} recordings can be used. The first: {errors[0]}")
    if errors:
        log.warning("left out %d of %d recordings: %s", len(errors), len(paths), some(errors))
    return {path: result for path, result in zip(paths, results, strict=True) if not isinstance(result, str)}


def as_tests(system: Snapshot, takes: Sequence[Take]) -> list[Any]:
    """What each subsystem scores its models on."""
    return [part.inputs_of(own) for part, *own in zip(system.subsystems, *takes, strict=True)]
