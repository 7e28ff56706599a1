"""A change of a system's pool, calibration or threshold. New files get new names, and the manifest then names them."""

import math
import secrets
from dataclasses import replace
from typing import Any

import numpy as np

from svnorm.arrays import spans
from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.metrics import Costs
from svnorm.io.archive import Archive, Output
from svnorm.io.calibration import write_calibration
from svnorm.io.ownership import files_under
from svnorm.system.folder import System
from svnorm.system.manifest import commit_manifest
from svnorm.system.recovery import complete_revision, find_unused_paths
from svnorm.system.snapshot import Snapshot
from svnorm.system.staging import stage_files

HIGHEST_FALSE_ACCEPT_SHARE = 0.2


def new_name(kind: str) -> str:
    return f"{kind}-{secrets.token_hex(6)}"


def is_users_work(name: str) -> bool:
    """Whether a name in a manifest's `files` comes from an adaptation or a recalibration, which no rebuild repeats."""
    return name.startswith(("heap-", "calibration-"))


def revise(system: Snapshot, new_calibration: Calibration | None = None, **changes: Any) -> None:
    """Commit `changes` to the manifest's fields, and delete the files that it no longer uses. For a writer."""
    folder, manifest = system.folder, replace(system.manifest, **changes)
    if new_calibration:
        manifest = replace(manifest, calibration=f"{new_name('calibration')}.h5")
        with stage_files(folder) as staging:
            write_calibration(Output(staging / manifest.calibration), new_calibration)
    unused = set(find_unused_paths(folder, manifest))
    files = {
        name: its_id
        for name, its_id in manifest.files.items()
        if not unused & {folder / name, *(folder / name).parents}
    }
    pool_names = filter(None, [manifest.pool, *(state.heap for state in manifest.adaptations)])
    for path in [folder / manifest.calibration, *(path for name in pool_names for path in files_under(folder / name))]:
        if path.suffix == ".h5" and not path.name.startswith("."):
            files.setdefault(path.relative_to(folder).as_posix(), Archive(path).content_id)
    manifest = replace(manifest, files=files)
    commit_manifest(folder, manifest)
    complete_revision(folder, manifest)


def settle_speakers(system: System) -> None:
    """Until a speaker's file is written again, each decision does this work for itself."""
    files = system.read(lambda snapshot: snapshot.census.list_files() if snapshot.choices_id else [])
    for batch in spans(len(files), 100):
        with system.changing() as snapshot:
            speakers = snapshot.usable_speakers([snapshot.speaker_directory / name for name in files[batch]])
            outdated_names = [speaker.name for speaker in speakers if speaker.chosen_for != snapshot.choices_id]
            snapshot.write_speakers(map(snapshot.find_speaker, outdated_names))


def set_threshold(
    system: System, threshold: float | None, costs: Costs | None, false_accept_share: float | None
) -> None:
    if sum(choice is not None for choice in (threshold, costs, false_accept_share)) > 1:
        raise InputError("give only one of a threshold, costs and a false-accept rate")
    # A percentage without its sign must not pass for a share a hundred times as large.
    if false_accept_share is not None and not 0 < false_accept_share < HIGHEST_FALSE_ACCEPT_SHARE:
        raise InputError(
            f"a false-accept rate of {100 * false_accept_share:g}% is not between 0 and "
            f"{HIGHEST_FALSE_ACCEPT_SHARE:.0%}. One in a thousand is 0.001."
        )
    if costs:
        with np.errstate(divide="ignore"):
            threshold = costs.bayes_threshold if costs.miss_weight else math.inf
        if not math.isfinite(threshold):
            raise InputError(f"the costs ({costs}) give a threshold of {threshold}. Give less extreme ones.")
    with system.changing() as snapshot:
        if false_accept_share is not None and snapshot.calibration.expected is None:
            raise InputError(f"{system.folder} does not know its false accepts. Run svnorm calibrate-system first.")
        revise(snapshot, threshold=threshold, false_accept_share=false_accept_share)
