"""The enrolled speakers. Each is a file of its own, so that enrolments never collide."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.errors import InputError
from svnorm.io.archive import Output, create_archive, read_small_archive
from svnorm.system.extractors.base import Extracted
from svnorm.system.layout import SPEAKERS
from svnorm.tables.roster import Roster, digest

_FILE_NAME = re.compile(r"\w+-[0-9a-f]{16}\.h5")
_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}  # Joiners and wide spaces belong to names in many scripts.


@dataclass(frozen=True, eq=False)
class SpeakerModel:
    """A speaker in one subsystem. What its back end or its method has no use for is None."""

    parameters: Floats
    impostor_scores: Floats | None = None  # where they take long to compute
    speech: Floats | None = None  # the rows that the extractor made of the enrolment, if they were kept
    recordings: Floats | None = None  # for each: its number of those rows, its frames, bandwidth and SNR
    quality: Floats | None = None  # of the whole: its frames, bandwidth, SNR and number of recordings
    cohort: Ints | None = None  # rows of the pool
    cluster: Ints | None = None  # one number
    cohort_model: Floats | None = None  # the parameters of the model that is adapted from the cohort

    @property
    def known_quality(self) -> Floats:
        """With zeros for what is not known."""
        return np.zeros(4) if self.quality is None else self.quality

    def kept(self) -> list[Extracted]:
        """All the recordings of the enrolment, or none."""
        if self.speech is None or self.recordings is None:
            return []
        pieces = np.split(self.speech, np.cumsum(self.recordings[:-1, 0]).astype(int))
        return [
            Extracted(rows, int(frames), bandwidth, snr)
            for rows, (_, frames, bandwidth, snr) in zip(pieces, self.recordings.tolist(), strict=True)
        ]

    def keeping(self, recordings: Sequence[Extracted]) -> "SpeakerModel":
        table = np.array([[len(one.rows), one.frames, one.bandwidth, one.snr] for one in recordings], np.float64)
        return replace(self, speech=np.concatenate([one.rows for one in recordings]), recordings=table)


def quality_of(models: Roster, row: int) -> Floats:
    columns = models.frames, models.bandwidth, models.snr, models.recording_counts
    return np.array([column[row] for column in columns], np.float64)


def roster_of(ids: Sequence[str], people: Sequence[str], models: Sequence[SpeakerModel]) -> Roster:
    """With their quality. The recordings have no ids, so only their number shows."""
    frames, bandwidth, snr, counts = np.array([model.known_quality for model in models]).T
    enrolment = ["\n" * (int(count) - 1) for count in counts]
    return Roster.of(ids, speakers=people, enrolment=enrolment, frames=frames, bandwidth=bandwidth, snr=snr)


# The dataset of each field. The subsystem's number follows it.
_DATASETS = {field.name: field.name for field in fields(SpeakerModel)} | {"parameters": "model"}


@dataclass(frozen=True, eq=False)
class Speaker:
    name: str
    person: str  # the speaker behind the name, who is kept out of its cohort
    system: str  # the id of the system that made the models
    chosen_for: str  # the id of the methods that chose their cohorts and clusters
    models: list[SpeakerModel]  # one for each subsystem
    from_recipe: bool = False

    @property
    def digest(self) -> int:
        return digest(self.models[0].parameters)


_DETAILS = [field.name for field in fields(Speaker) if field.name != "models"]


def name_digest(name: str) -> str:
    """It keeps apart names that a file system would take for the same."""
    return f"{digest(name):016x}"


def name_digest_in(file_name: str) -> str:
    return file_name[-len("0123456789abcdef.h5") : -len(".h5")]


def speaker_path(system_folder: Path, name: str) -> Path:
    paths = [system_folder / SPEAKERS / file_name for file_name in list_possible_file_names(name)]
    return next(filter(os.path.exists, paths), paths[0])


def list_possible_file_names(name: str) -> list[str]:
    """Some file systems code accents otherwise than keyboards do, so either form finds a speaker who is enrolled."""
    if not isinstance(name, str) or not name.strip() or _UNPRINTABLE & set(map(unicodedata.category, name)):
        raise InputError(f"{name!r} cannot be a speaker's name: it must be printable text")
    forms = dict.fromkeys([name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)])
    return list(map(_file_name, forms))


def _file_name(name: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9_]+", "_", name)[:60]
    return f"{readable}-{name_digest(name)}.h5"


def speaker_file_names(system_folder: Path) -> list[str]:
    """Only names that `speaker_path` could give: a file manager's copy is no second speaker."""
    folder = system_folder / SPEAKERS
    return sorted(filter(_FILE_NAME.fullmatch, os.listdir(folder))) if folder.is_dir() else []


def speaker_paths(system_folder: Path) -> list[Path]:
    return [system_folder / SPEAKERS / name for name in speaker_file_names(system_folder)]


def read_speaker(path: Path) -> Speaker:
    details, arrays = read_small_archive(path)
    if "name" not in details or name_digest(details["name"]) != name_digest_in(path.name):
        content = f"the speaker {details['name']!r}" if "name" in details else "no speaker"
        raise InputError(
            f"{path} holds {content}, so it was copied or renamed from another file. Enrol its own speaker again, "
            "with --replace, or delete it."
        )
    models = [
        SpeakerModel(**{field: arrays.get(f"{dataset}{number}") for field, dataset in _DATASETS.items()})  # type: ignore[arg-type]
        for number in range(1, 1 + sum(name.startswith("model") for name in arrays))
    ]
    return Speaker(models=models, **{name: details[name] for name in _DETAILS})


def read_speaker_if_present(path: Path) -> Speaker | None:
    for _ in range(2):  # The speaker may be removed, and enrolled again, in the meantime.
        try:
            return read_speaker(path)
        except InputError as error:
            if not path.exists():
                return None
            problem = error
    raise problem


def read_speaker_if_sound(path: Path) -> Speaker | None:
    try:
        return read_speaker(path)
    except InputError:
        return None


def write_speaker(directory: Path, speaker: Speaker) -> str:
    """Write the speaker's file into `directory`, and return its name."""
    file_name = _file_name(speaker.name)
    with create_archive(Output(directory / file_name), "speaker") as writer:
        writer.details.update({name: getattr(speaker, name) for name in _DETAILS})
        for number, model in enumerate(speaker.models, 1):
            for field, dataset in _DATASETS.items():
                if (values := getattr(model, field)) is not None:
                    writer.put(f"{dataset}{number}", np.ascontiguousarray(values))
    return file_name
