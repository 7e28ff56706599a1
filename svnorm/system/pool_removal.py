"""Find a removed speaker's voice in a system's pools, and write the pools without it."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svnorm.errors import some
from svnorm.evaluation.shipped import is_shipped_calibration, shipped_calibration
from svnorm.system.layout import CALIBRATION
from svnorm.system.likeness import median_and_spread, unit_supervectors
from svnorm.system.manifest import Adaptation
from svnorm.system.pools import pool_without, write_pools
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import Speaker, name_digest
from svnorm.system.subsystem import Subsystem
from svnorm.system.voices import VOICE_PREFIX
from svnorm.tables.roster import Roster

MIN_POOL_SIZE = 4
# A stranger who leaves the pool costs little, and a voice that stays is a leak, so these limits are lenient.
OUTLIER_SPREADS = 3  # Above the median of the pool's cosines with the speaker.
CERTAIN_COSINE = 0.6  # A small pool's spread can be too wide to show an outlier.

log = logging.getLogger(__name__)


def remove_from_pools(snapshot: Snapshot, speaker_id: str, speaker: Speaker | None) -> dict[str, Any]:
    """Write new pools as needed, and return the arguments of `revise` that put them in force."""
    labeled_ids = set().union(*_find_matches(snapshot.unadapted, speaker_id, speaker))
    changes = remove_from_labeled_pools(snapshot, labeled_ids)
    removed_ids = labeled_ids if changes else set()
    current, *saved = (
        _remove_from_adaptation(snapshot, state, removed_ids, speaker_id, speaker)
        for state in snapshot.manifest.adaptations
    )
    restore_point = saved[0] if saved else None
    if None in (current, *saved):
        log.warning(
            "an adapted pool would be too small without %r, so it is deleted, with any calibration that was fitted to "
            "it. Run adapt-system and calibrate-system again.",
            speaker_id,
        )
    if current is None:
        current, restore_point = restore_point or Adaptation(CALIBRATION, "", []), None
    elif current.heap != snapshot.manifest.heap and is_shipped_calibration(snapshot.calibration):
        changes["new_calibration"] = shipped_calibration(current.subsystems[0].pool.settings["size"])
    return {**changes, **current.to_manifest_fields(), "restore_point": restore_point}


def remove_from_labeled_pools(snapshot: Snapshot, speaker_ids: Collection[str]) -> dict[str, Any]:
    """Write the unadapted pools without `speaker_ids`, and return the manifest's changes."""
    if not speaker_ids:
        return {}
    if not all(_is_large_enough(subsystem, speaker_ids) for subsystem in snapshot.unadapted):
        log.warning("the pool is too small to do without %s, whose model stays in it", some(sorted(speaker_ids)))
        return {}
    pools = [(subsystem, pool_without(subsystem, speaker_ids)) for subsystem in snapshot.unadapted]
    name, descriptions = write_pools(snapshot.folder, "pool", pools)
    digests = sorted({*snapshot.manifest.removed_from_pool, *map(name_digest, speaker_ids)})
    return {"pool": name, "subsystems": descriptions, "removed_from_pool": digests}


def _remove_from_adaptation(
    snapshot: Snapshot, state: Adaptation, labeled_ids: set[str], speaker_id: str, speaker: Speaker | None
) -> Adaptation | None:
    """Return the adaptation without the speaker, or None if its pool would be too small."""
    subsystems = snapshot.open_subsystems(state.subsystems, state.heap)
    removals = [
        (labeled_ids | {name for name in matches if name.startswith(VOICE_PREFIX)})
        & set(subsystem.pool.roster.speakers_or_ids)
        for subsystem, matches in zip(subsystems, _find_matches(subsystems, speaker_id, speaker), strict=True)
    ]
    if not any(removals):
        return state
    if not all(map(_is_large_enough, subsystems, removals)):
        return None
    pools = [(subsystem, pool_without(subsystem, ids)) for subsystem, ids in zip(subsystems, removals, strict=True)]
    name, descriptions = write_pools(snapshot.folder, "heap", pools)
    return replace(state, heap=name, subsystems=descriptions)


def _find_matches(subsystems: Sequence[Subsystem], speaker_id: str, speaker: Speaker | None) -> list[set[str]]:
    """Return, for each subsystem, the pool's speakers that have this id or this voice."""
    matches = []
    for index, subsystem in enumerate(subsystems):
        pool_ids = subsystem.pool.roster.speakers_or_ids
        is_match = pool_ids == speaker_id
        if speaker and len(pool_ids):
            model = subsystem.models(Roster.of([speaker_id]), [speaker.models[index].parameters])
            (cosines,) = unit_supervectors(model) @ subsystem.pool_vectors.T
            median, spread = median_and_spread(cosines)
            # A small pool's spread can also be, by chance, below that of random directions.
            spread = np.maximum(spread, subsystem.pool_vectors.shape[1] ** -0.5)
            threshold = np.minimum(median + OUTLIER_SPREADS * spread, CERTAIN_COSINE)
            is_unlabeled = np.array([name.startswith(VOICE_PREFIX) for name in pool_ids])
            is_match |= subsystem.own_voices(model)[0] | (is_unlabeled & (cosines >= threshold))
        matches.append(set(pool_ids[is_match]))
    return matches


def _is_large_enough(subsystem: Subsystem, removed_ids: Collection[str]) -> bool:
    size = sum(name not in removed_ids for name in subsystem.pool.roster.speakers_or_ids)
    return size >= max(MIN_POOL_SIZE, 1 + int(subsystem.description.method.settings.get("cohort_size", 0)))
