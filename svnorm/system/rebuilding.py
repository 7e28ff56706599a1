"""A new system in the place of an earlier one: nobody is lost, and nobody who was removed comes back."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from svnorm.errors import InputError, some
from svnorm.io.archive import is_intact
from svnorm.io.atomic import is_partial_name
from svnorm.io.hdf5 import DamageError
from svnorm.io.ownership import files_under
from svnorm.system.enrolling import chosen_again, enrolled_model, settled
from svnorm.system.folder import System
from svnorm.system.layout import INDEX, MANIFEST, PACK, REGISTER, SPEAKERS, SUPERSEDED_MARKER, find_backups
from svnorm.system.manifest import Manifest, commit_manifest, read_manifest
from svnorm.system.pool_removal import remove_from_labeled_pools
from svnorm.system.recovery import complete_revision, recover_directory
from svnorm.system.register import read_register
from svnorm.system.removing import commit_removal
from svnorm.system.replacement import StagedSystem, is_occupied
from svnorm.system.revising import is_users_work, revise, settle_speakers
from svnorm.system.snapshot import Snapshot, changed_files
from svnorm.system.speakers import (
    Speaker,
    SpeakerModel,
    name_digest,
    name_digest_in,
    read_speaker,
    read_speaker_if_sound,
    speaker_paths,
)
from svnorm.system.staging import lock_directory
from svnorm.system.subsystem import Subsystem

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Enrolled:
    """A speaker's file in an earlier system."""

    path: Path
    name: str
    from_recipe: bool


def enrolled_in(folder: Path) -> list[Enrolled]:
    """Without the files that cannot be read, or that hold another speaker than their name says."""
    speakers = ((path, read_speaker_if_sound(path)) for path in speaker_paths(folder))
    return [Enrolled(path, one.name, one.from_recipe) for path, one in speakers if one]


def earlier_manifest(folder: Path) -> Manifest | None:
    """None if it is damaged, which a rebuild repairs. Any other folder than a system's is refused."""
    try:
        return read_manifest(folder)
    except DamageError:
        return None


@contextmanager
def lock_and_recover(directory: Path) -> Iterator[Manifest | None]:
    """Lock a system that may be absent or damaged, and yield its manifest if it has a valid one."""
    with lock_directory(directory):
        recover_directory(directory)
        manifest = earlier_manifest(directory) if is_occupied(directory) else None
        if manifest:
            complete_revision(directory, manifest)
        yield manifest


def take_over(staged: StagedSystem, manifest: Manifest, targets: list[str]) -> None:
    """Commit `staged` with the previous system's speakers, removals, threshold and access rights.

    The previous system is the one at that path, or else its latest backup. It is deleted only if nothing would be lost.
    """
    directory = staged.directory
    with lock_and_recover(directory):
        is_rebuild = is_occupied(directory)
        previous = directory if is_rebuild else next(reversed(find_backups(directory)), None)
        if previous is None:
            commit_manifest(staged.path, manifest)
            System(staged.path).current().census.renew()
            staged.commit(directory)
            return
        # Speakers of a superseded backup may have been removed since, so only its removals still hold.
        is_continued = is_rebuild or not (previous / SUPERSEDED_MARKER).exists()
        with nullcontext() if is_rebuild else lock_and_recover(previous):
            _migrate(previous, staged.path, manifest, targets, is_continued)
        loss = _describe_loss(previous, staged.path) if is_continued else None
        if is_rebuild:
            if backup := staged.commit(directory, back_up=loss is not None):
                log.warning("the earlier system is kept as %s, since %s", backup, loss)
            return
        staged.commit(previous if is_continued else directory)
        _report_backup(previous, is_continued, loss)


def _find_added_speakers(directory: Path) -> list[Enrolled]:
    return [speaker for speaker in enrolled_in(directory) if not speaker.from_recipe]


def _report_backup(backup: Path, is_continued: bool, loss: str | None) -> None:
    names = [speaker.name for speaker in _find_added_speakers(backup)]
    content = f"the threshold and {len(names)} added speakers" + (f" ({some(names, 10)})" if names else "")
    if not is_continued:
        log.warning("did not take %s from %s, which a later system superseded", content, backup)
        return
    with suppress(OSError):
        (backup / SUPERSEDED_MARKER).touch(0o600)
    log.warning("took %s from %s, which stays%s", content, backup, f". But {loss}" if loss else "")


def _migrate(previous: Path, staged: Path, manifest: Manifest, targets: list[str], is_continued: bool) -> None:
    previous_manifest, added_speakers = earlier_manifest(previous), _find_added_speakers(previous)
    if previous_manifest is None:
        log.warning("%s is damaged, so a threshold that was set is lost. Run set-threshold again.", previous / MANIFEST)
    elif is_continued:
        threshold, rate = previous_manifest.threshold, previous_manifest.false_accept_share
        manifest = replace(manifest, threshold=threshold, false_accept_share=rate)
    commit_manifest(staged, manifest)
    system = System(staged)
    snapshot, previous_snapshot = system.current(), _opened(previous)
    paths_to_move = [speaker.path for speaker in added_speakers] if is_continued else []
    moved = (_moved(read_speaker(path), previous_snapshot, snapshot) for path in paths_to_move)
    moved_names = snapshot.write_speakers(filter(None, moved))

    target_digests = set(manifest.targets or [])
    removed = _find_absent_targets(previous, previous_manifest, target_digests)
    # A name that was given to another voice must not go back to the first one.
    removed |= {name_digest(speaker.name) for speaker in added_speakers} & target_digests
    removed -= set(map(name_digest, moved_names))
    pool_digests = set(previous_manifest.removed_from_pool if previous_manifest else [])
    pool_ids = {name for subsystem in snapshot.unadapted for name in subsystem.pool.roster.speakers_or_ids}
    changes = remove_from_labeled_pools(snapshot, {name for name in pool_ids if name_digest(name) in pool_digests})
    revise(snapshot, **{**changes, "removed": sorted(removed), "removed_from_pool": sorted(pool_digests)})
    _leave_out([name for name in targets if name_digest(name) in removed], system)
    settle_speakers(system)
    system.current().census.renew()


def _find_absent_targets(previous: Path, manifest: Manifest | None, target_digests: set[str]) -> set[str]:
    """Return the name digests of the targets that the user has taken out of the system at `previous`."""
    # Without a list, a target that is new cannot be told from one that was removed. Leaving it out is the safe error.
    if manifest and manifest.targets is not None:
        target_digests = {*manifest.targets, *manifest.removed}
    return target_digests - {name_digest_in(path.name) for path in speaker_paths(previous)}


def _leave_out(names: list[str], system: System) -> None:
    for name in names:
        commit_removal(system.current(), name)
    if names:
        log.warning(
            "left out %d targets that the earlier system did not hold: %s. svnorm enroll adds them.",
            len(names),
            some(names),
        )


def _describe_loss(previous: Path, staged: Path) -> str | None:
    """Return what the system at `previous` holds and the staged one lacks, as a clause, or None."""
    enrolled = enrolled_in(previous)
    names = read_register(previous / REGISTER).names | {speaker.path.name: speaker.name for speaker in enrolled}
    if left_behind := sorted(name for file, name in names.items() if not (staged / SPEAKERS / file).exists()):
        return f"{len(left_behind)} speakers must be enrolled again, if they are still wanted: {some(left_behind)}"
    known = _unchanged_parts(previous) | {speaker.path for speaker in enrolled}
    paths = [path.relative_to(previous) for path in files_under(previous) if path not in known]
    others = [path.as_posix() for path in paths if not is_partial_name(path.parts[0])]
    if any(map(is_users_work, others)):
        return "it was adapted or calibrated again, and the new one is not"
    return f"it also holds {some(others)}" if others else None


def _opened(folder: Path) -> Snapshot | None:
    try:
        return System(folder).current()
    except InputError:
        return None


def _moved(speaker: Speaker, before: Snapshot | None, system: Snapshot) -> Speaker | None:
    """A speaker who was enrolled by hand, in the new system. None if that needs audio."""
    if speaker.system != system.id:
        moved = _enrolled_again(speaker, before, system) if before and speaker.system == before.id else None
    elif speaker.chosen_for != system.choices_id:
        moved = chosen_again(speaker, system.subsystems, system.choices_id)
    else:
        moved = speaker
    if moved is None:
        return None
    lacks_quality = system.calibration.terms and moved.models[0].quality is None
    return None if lacks_quality else moved


def _enrolled_again(speaker: Speaker, before: Snapshot, system: Snapshot) -> Speaker | None:
    models = []
    for part in system.subsystems:
        model = _model_in(part, speaker, before)
        if model is None:
            return None
        models.append(model)
    return replace(speaker, system=system.id, chosen_for=system.choices_id, models=models)


def _model_in(part: Subsystem, speaker: Speaker, before: Snapshot) -> SpeakerModel | None:
    """From what the same extractor made of the speech or, if that was not kept, from a model of the same space."""
    chains = zip(before.subsystems, speaker.models, strict=True)
    alike = [(its, model) for its, model in chains if its.description.extractor == part.description.extractor]
    for _, model in alike:
        if kept := model.kept():
            return enrolled_model(part, speaker.name, speaker.person, kept)
    for its, model in alike:
        if part.pool.can_be_tests and its.pool.space == part.pool.space:
            return settled(part, speaker.name, speaker.person, model)
    return None


def _unchanged_parts(folder: Path) -> set[Path]:
    """A system's manifest is its record of what svnorm wrote. Speakers' files carry their own checksums."""
    manifest = earlier_manifest(folder)
    if manifest is None:
        return set()
    recorded = {folder / name for name in manifest.files if not is_users_work(name)} - set(changed_files(folder))
    bookkeeping = {folder / name for name in (MANIFEST, REGISTER, SUPERSEDED_MARKER)}
    return {*bookkeeping, *recorded, *filter(is_intact, [folder / INDEX, folder / PACK])}
