"""Enroll speakers, or add to their speech."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from svnorm.arrays import spans
from svnorm.errors import InputError
from svnorm.parallel import map_in_order, one_blas_thread, with_progress
from svnorm.system.enrolling import enrolled_model, with_more_speech
from svnorm.system.extracting import Take, checked_take_of
from svnorm.system.folder import System
from svnorm.system.recordings import Recording, enrolment_speech, listen, named
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import Speaker, read_speaker_if_sound
from svnorm.system.staging import warn_on_write_error

SPEAKERS_AT_ONCE = 100  # Other writers wait while these are written.


@dataclass(frozen=True)
class Enrolling:
    replace: bool = False
    add: bool = False
    channel: int | None = None

    def __post_init__(self) -> None:
        if self.replace and self.add:
            raise InputError("give --replace or --add, and not both")

    def takes(self, system: Snapshot, name: str, recordings: Sequence[Recording]) -> list[Take]:
        self.check(system, name)
        if isinstance(recordings, list) and not recordings:
            raise InputError(
                f"the speaker {name!r} has no audio files. Add one or more recordings, or leave the speaker out."
            )
        heard = [listen(*one, self.channel, system.speech_rules) for one in named(recordings)]
        return [checked_take_of(system, one) for one in enrolment_speech(heard, system.speech_rules)]

    def check(self, system: Snapshot, name: str) -> None:
        if system.is_enrolled(name) and not (self.replace or self.add):
            raise InputError(f"the speaker {name!r} is already enrolled. Give --add for more speech, or --replace.")
        if self.add:
            system.find_speaker_path(name)

    def speaker(self, system: Snapshot, name: str, takes: list[Take]) -> Speaker:
        self.check(system, name)
        if not self.add:
            # The name keeps the coding of accents that it has, or a replacement would be a second speaker.
            earlier = read_speaker_if_sound(system.speaker_path(name))
            name = earlier.name if earlier else name
            return new_speaker(system, name, name, takes)
        earlier = system.find_speaker(name)
        chains = zip(system.subsystems, earlier.models, *takes, strict=True)
        models = [with_more_speech(part, earlier, model, own) for part, model, *own in chains]
        return replace(earlier, models=models, from_recipe=False)


def new_speaker(system: Snapshot, name: str, person: str, takes: list[Take]) -> Speaker:
    models = [enrolled_model(part, name, person, own) for part, *own in zip(system.subsystems, *takes, strict=True)]
    return Speaker(name, person, system.id, system.choices_id, models)


def speakers_in(audio_dir: Path) -> dict[str, list[Path]]:
    from svnorm.corpora.speaker_tree import recordings_by_folder  # which other enrolments have no need to import

    found = recordings_by_folder(audio_dir)
    if not any(found.values()):
        raise InputError(f"{audio_dir} has no folders with recordings. Each speaker is a folder directly under it.")
    return found


def enroll_each(
    system: System, recordings_of: Mapping[str, Sequence[Recording]], how: Enrolling, threads: int = 1
) -> dict[str, InputError]:
    """Returns what kept any of the speakers from being enrolled. All the others are."""
    names, failures = list(recordings_of), dict[str, InputError]()
    batches = list(spans(len(names), SPEAKERS_AT_ONCE))
    for batch in with_progress(batches, len(batches), "batch"):
        before = system.read(Snapshot.ready)

        def takes_of(name: str, snapshot: Snapshot = before) -> list[Take] | InputError:
            try:
                return how.takes(snapshot, name, recordings_of[name])
            except InputError as error:
                return error

        with one_blas_thread():
            results = dict(zip(names[batch], map_in_order(takes_of, names[batch], threads), strict=True))
        failures |= {name: result for name, result in results.items() if isinstance(result, InputError)}
        if takes := {name: result for name, result in results.items() if not isinstance(result, InputError)}:
            failures |= _commit(system, before, takes, how)
    return failures


def _commit(system: System, before: Snapshot, takes: dict[str, list[Take]], how: Enrolling) -> dict[str, InputError]:
    speakers, failures = [], {}
    with system.changing() as snapshot:
        if snapshot.id != before.id:
            raise InputError(f"{system.folder} was rebuilt meanwhile. Enrol {next(iter(takes))!r} again.")
        for name, own in takes.items():
            try:
                speakers.append(how.speaker(snapshot, name, own))
            except InputError as error:
                failures[name] = error
        snapshot.census.forget([snapshot.speaker_path(speaker.name).name for speaker in speakers])
        snapshot.write_speakers(speakers)
        with warn_on_write_error(snapshot.census.path):
            snapshot.census.renew()
    return failures
