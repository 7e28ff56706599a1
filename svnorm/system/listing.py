"""List the enrolled speakers, and those whose files are missing or damaged."""

from dataclasses import dataclass

from svnorm.errors import InputError
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import read_speaker_if_present


@dataclass(frozen=True)
class Listed:
    """What older systems did not record is None."""

    speaker: str
    seconds: float | None  # of speech
    recordings: int | None


@dataclass(frozen=True)
class SpeakerListing:
    speakers: list[Listed]
    errors: list[str]  # One message for each speaker who cannot be used.


def list_enrolled_speakers(snapshot: Snapshot) -> SpeakerListing:
    """Open the files that the pack lacks, or whose size has changed, and take the other speakers from the pack."""
    roll, frame_seconds = snapshot.census.roll(), snapshot.subsystems[0].frame_seconds
    pack = roll.pack[roll.packed]
    entries = dict(zip(pack.files, zip(pack.names, pack.quality.tolist(), strict=True), strict=True))
    errors = snapshot.describe_missing_speakers(roll)
    for file in [*roll.loose, *snapshot.census.find_resized(list(entries))]:
        entries.pop(file, None)
        path = snapshot.speaker_directory / file
        try:
            if speaker := read_speaker_if_present(path):
                snapshot.check_speaker_system(speaker, path)
                entries[file] = speaker.name, speaker.models[0].known_quality.tolist()
        except InputError as error:
            errors.append(snapshot.describe_speaker_error(file, error))
    speakers = [
        Listed(name, round(frames * frame_seconds, 2) or None, int(recordings) or None)
        for name, (frames, _, _, recordings) in sorted(entries.values())
    ]
    return SpeakerListing(speakers, errors)
