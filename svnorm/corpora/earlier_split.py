"""What an earlier split of a tree left in the output folder, so that a rerun keeps its ids and roles."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from svnorm.io.atomic import write_text
from svnorm.io.datadir import DataDir, list_file, read_data_dir

OPTIONS_FILE = ".split-options"


@dataclass(frozen=True)
class EarlierSplit:
    speaker_ids: dict[str, str] = field(default_factory=dict)  # The key is the speaker's folder.
    file_ids: dict[str, str] = field(default_factory=dict)  # By `path_from_speaker`, without the speaker's part.
    targets: set[str] = field(default_factory=set)
    pool: set[str] = field(default_factory=set)  # Only those who had enough recordings to be targets.


def path_from_speaker(recording_id: str, path: Path) -> str:
    """A file's path from its speaker's folder on. It has as many parts as the id, wherever the tree has moved."""
    return "/".join(path.parts[-1 - recording_id.count("/") :])


def read_earlier_split(folder: Path, options: str) -> EarlierSplit:
    """Other options ask for other roles. A folder that does not record its options is taken to have had these."""
    background, test, enroll = (_read(folder / role) for role in ("background", "test", "enroll"))
    speaker_ids, file_ids = {}, {}
    for data in (background, test, enroll):
        for utterance, speaker in data.utt2spk.items():
            recording = data.segment(utterance).recording
            if "/" in recording and recording in data.wav_scp:
                short_path = path_from_speaker(recording, Path(data.wav_scp[recording]))
                speaker_ids[short_path.partition("/")[0]] = speaker
                file_ids[short_path] = recording.partition("/")[2]
    record = folder / OPTIONS_FILE
    if record.exists() and record.read_text(errors="replace").strip() != options:
        return EarlierSplit(speaker_ids, file_ids)
    recording_counts = Counter(background.utt2spk.values())
    pool = {speaker for speaker, count in recording_counts.items() if count > 1}
    return EarlierSplit(speaker_ids, file_ids, set(enroll.utt2spk.values()), pool)


def _read(directory: Path) -> DataDir:
    return read_data_dir(directory, problems=[]) if list_file(directory, "wav.scp") else DataDir({}, {})


def record_options(folder: Path, options: str) -> None:
    write_text(folder / OPTIONS_FILE, [options, "\n"])
