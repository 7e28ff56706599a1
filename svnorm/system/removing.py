"""Remove a speaker, and all that a system holds of them."""

import logging
import shlex
from pathlib import Path

from svnorm.system.folder import System
from svnorm.system.index import drop_from_index
from svnorm.system.layout import find_backups
from svnorm.system.pool_removal import remove_from_pools
from svnorm.system.revising import revise, settle_speakers
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import Speaker, read_speaker_if_sound, speaker_path

log = logging.getLogger(__name__)


def remove_speaker(system: System, name: str) -> None:
    with system.changing() as snapshot:
        _warn_of_backups(system.folder, name)
        choices_id = snapshot.choices_id
        speaker = commit_removal(snapshot, name)
    after = system.current()
    if after.choices_id != choices_id:
        settle_speakers(system)
    if any(state.heap for state in after.manifest.adaptations):
        remainder = "speech that is unlike the enrollment" if speaker else "any speech"
        log.warning(
            "the adapted pool has no labels, and %s of %r can remain in it. To be certain, run adapt-system and "
            "calibrate-system on recordings without that speaker.",
            remainder,
            name,
        )
    if speaker and speaker.from_recipe:
        log.warning("the experiment from which the system was made still holds the features and model of %r", name)


def commit_removal(snapshot: Snapshot, name: str) -> Speaker | None:
    """Remove the speaker in one commit of the manifest. Returns the speaker, if its file could be read."""
    path = snapshot.find_speaker_path(name)
    speaker = read_speaker_if_sound(path)
    if speaker and speaker.system != snapshot.id:
        speaker = None
    # These steps change no decision, so an interruption before the commit leaves the speaker enrolled as before.
    changes = remove_from_pools(snapshot, speaker.person if speaker else name, speaker)
    snapshot.census.forget([path.name])
    drop_from_index(snapshot, path.name)
    snapshot.census.update_register(removed_file=path.name)
    revise(snapshot, removing=path.name, **changes)
    return speaker


def _warn_of_backups(directory: Path, name: str) -> None:
    """A speaker whom a rebuild left behind is in a backup alone, so this precedes the check of `name`."""
    for backup in find_backups(directory):
        if speaker_path(backup, name).exists():
            command = shlex.join(["svnorm", "remove-speaker", str(backup), name])
            log.warning("the backup %s still holds %r. Delete it, or run: %s", backup, name, command)
