"""Give a system a pool from a heap of unlabelled recordings."""

import logging
from dataclasses import replace
from pathlib import Path

from svnorm.arrays import evenly_spaced
from svnorm.corpora.files import find_files
from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.shipped import is_shipped_calibration, shipped_calibration
from svnorm.io.audio import is_audio
from svnorm.system.description import Description, Part
from svnorm.system.extracting import Take, usable_takes
from svnorm.system.folder import System
from svnorm.system.pools import Pool, pool_with, write_pools
from svnorm.system.revising import revise, settle_speakers
from svnorm.system.snapshot import Snapshot
from svnorm.system.subsystem import Subsystem
from svnorm.system.voices import distinct_voices

MOST_RECORDINGS = 2000
FEWEST_VOICES = 5  # A claimant's own voice may be left out, and the rest must still have a spread.
_RESTORE_HINT = "svnorm calibrate-system --restore goes back to the fitted calibration and its pool."

log = logging.getLogger(__name__)


def adapt_system(system: System, audio_dir: Path, channel: int | None = None, threads: int = 1) -> None:
    before = system.read(Snapshot.ready)
    if not before.takes_shipped_calibration and not any(map(_uses_pool, before.subsystems)):
        raise InputError(f"the method of {system.folder}, {before.subsystems[0].method.name}, uses no pool")
    takes = _heap(before, audio_dir, channel, threads)
    with system.changing() as snapshot:
        if snapshot.id != before.id:
            raise InputError(f"{system.folder} was rebuilt meanwhile. Adapt it again.")
        adapt = _replace_pool if snapshot.takes_shipped_calibration else _extend_pools
        adapt(snapshot, takes)
    settle_speakers(system)


def _uses_pool(part: Subsystem) -> bool:
    return part.has_choices or any(name.endswith("_scores") for name in part.method.formula.needs)


def _heap(system: Snapshot, audio_dir: Path, channel: int | None, threads: int) -> list[Take]:
    """Nobody has sorted these recordings, so one that cannot be used is only left out."""
    paths = list(filter(is_audio, find_files(audio_dir)))
    if not paths:
        raise InputError(f"{audio_dir} holds no recordings")
    if len(paths) > MOST_RECORDINGS:
        log.info("using %d of the %d recordings", MOST_RECORDINGS, len(paths))
        paths = evenly_spaced(paths, MOST_RECORDINGS)
    return list(usable_takes(system, paths, channel, threads).values())


def _replace_pool(system: Snapshot, takes: list[Take]) -> None:
    """The shipped calibration holds for any pool."""
    (part,) = system.unadapted
    voices = distinct_voices(part.pool, part.inputs_of([take[0] for take in takes], "heap"), part.extractor.same_voice)
    size = len(voices.roster)
    if size < FEWEST_VOICES:
        log.warning(
            "the recordings hold only about %d voices, and %d would help. Nothing was changed.", size, FEWEST_VOICES
        )
        return
    heap, (description,) = write_pools(system.folder, "heap", [(part, Pool(voices))])
    _commit_adaptation(system, shipped_calibration(size), heap, [replace(description, method=Part("learned"))])
    if not is_shipped_calibration(system.calibration):
        log.warning(
            "the calibration was fitted with another pool, so the shipped one takes its place. %s", _RESTORE_HINT
        )
    log.info("the pool now holds %d voices, from %d recordings", size, len(takes))


def _extend_pools(system: Snapshot, takes: list[Take]) -> None:
    """The calibration was fitted with the system's own pool, so that stays, and the heap joins it."""
    pools = []
    for part, *recordings in zip(system.unadapted, *takes, strict=True):
        inputs = part.inputs_of(recordings, "heap")
        voices = distinct_voices(part.pool, inputs, part.extractor.same_voice)
        pools.append((part, pool_with(part, voices, inputs)))
    heap, descriptions = write_pools(system.folder, "heap", pools)
    _commit_adaptation(system, _with_note(system.calibration), heap, descriptions)
    added = descriptions[0].pool.settings["size"] - len(system.unadapted[0].pool.roster)
    log.info("%d voices, from %d recordings, have joined the pool", added, len(takes))
    log.warning("the calibration was fitted without them. svnorm calibrate-system fits it again. %s", _RESTORE_HINT)


def _commit_adaptation(system: Snapshot, calibration: Calibration, heap: str, descriptions: list[Description]) -> None:
    """Keep the last fitted calibration, with its pools, however many adaptations follow it."""
    restore_point = system.manifest.restore_point
    if restore_point is None and not is_shipped_calibration(system.calibration):
        restore_point = system.manifest.adaptations[0]
    revise(system, calibration, heap=heap, adapted=descriptions, restore_point=restore_point)


def _with_note(calibration: Calibration) -> Calibration:
    expected, note = calibration.expected, ". That was with another pool"
    if expected:
        expected = replace(expected, basis=expected.basis.removesuffix(note) + note)
    return replace(calibration, expected=expected)
