"""A system as one version of its manifest describes it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from svnorm.backends.registry import BACK_ENDS
from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.metrics import DEFAULT_COSTS
from svnorm.evaluation.shipped import has_shipped_calibration
from svnorm.frontend.speech.rules import Rules, weights_id
from svnorm.io.archive import Archive, is_intact
from svnorm.io.calibration import read_calibration
from svnorm.io.hdf5 import DamageError
from svnorm.methods.catalogue import CATALOGUE
from svnorm.methods.layout import Folder
from svnorm.system import speakers
from svnorm.system.census import Census, Roll
from svnorm.system.description import Description, Part
from svnorm.system.enrolling import chosen_again
from svnorm.system.extractors.registry import EXTRACTORS
from svnorm.system.layout import INDEX, MANIFEST, REGISTER, SPEAKERS
from svnorm.system.manifest import parse_manifest, read_manifest
from svnorm.system.replacement import DirectoryState
from svnorm.system.speakers import Speaker
from svnorm.system.staging import stage_files, warn_on_write_error
from svnorm.system.subsystem import Subsystem
from svnorm.system.transforms import TRANSFORMS
from svnorm.tables.roster import Roster
from svnorm.tables.spaces import without

_POOL_SETTINGS = ("pool", "impostors", "reference-pool", "clusters")


class Snapshot:
    def __init__(self, state: DirectoryState) -> None:
        self.folder, self.state = state.directory, state
        self.manifest = manifest = parse_manifest(state)
        self.id, self.census = manifest.id, Census(state, manifest.id, manifest.removing)
        self.index_path, self.speaker_directory = state.locate(INDEX), state.locate(SPEAKERS)
        for description in (*manifest.subsystems, *manifest.adapted):
            _check_kinds(description, state.locate(MANIFEST))
        self.unadapted = self.subsystems = self.open_subsystems(manifest.subsystems, manifest.pool)
        if manifest.heap:
            self.subsystems = self.open_subsystems(manifest.adapted, manifest.heap)
        for name, content_id in manifest.files.items():
            # An archive may be intact, and still be another system's.
            if Archive(path := state.locate(name)).content_id != content_id:
                raise DamageError(f"{path} does not match its checksum in {MANIFEST}. Make the system again.")

    def open_subsystems(self, descriptions: list[Description], pool_directory_name: str) -> list[Subsystem]:
        names = {f"subsystem{number}": description for number, description in enumerate(descriptions, 1)}
        locate = self.state.locate
        return [
            Subsystem(Folder(locate(name)), description, Folder(locate(Path(pool_directory_name, name))))
            for name, description in names.items()
        ]

    def ready(self) -> "Snapshot":
        """With all read that an extraction needs, so that a damaged file is never blamed on a recording."""
        _ = self.calibration, [(part.ubm, part.extractor) for part in self.subsystems]
        return self

    @property
    def extractors(self) -> list[Part]:
        return [description.extractor for description in self.manifest.subsystems]

    @cached_property
    def calibration(self) -> Calibration:
        calibration = read_calibration(self.state.locate(self.manifest.calibration))
        if not self._has_other_pool:
            return calibration
        return replace(calibration, spaces=tuple(without(space, *_POOL_SETTINGS) for space in calibration.spaces))

    @property
    def _has_other_pool(self) -> bool:
        return bool(self.manifest.pool or self.manifest.heap)

    @cached_property
    def calibrated_bandwidths(self) -> tuple[float, ...]:
        """A fusion of format version 3 recorded only its first subsystem's, so its pools' bandwidths stand in."""
        if self.calibration.bandwidths or len(self.subsystems) == 1:
            return self.calibration.bandwidths
        return tuple({float(value) for part in self.unadapted for value in part.pool.roster.bandwidth if value})

    @cached_property
    def threshold(self) -> float:
        if self.manifest.false_accept_share is None:
            return DEFAULT_COSTS.bayes_threshold if self.manifest.threshold is None else self.manifest.threshold
        if self.calibration.expected is None:
            raise InputError(f"{self.folder} no longer knows its false accepts. Run calibrate-system or set-threshold.")
        return self.calibration.expected.threshold_for(self.manifest.false_accept_share)

    @cached_property
    def takes_shipped_calibration(self) -> bool:
        first, *others = self.subsystems
        is_plain = first.method.is_calibration or not first.method.formula.name
        return not others and is_plain and has_shipped_calibration(first.pool.space)

    @cached_property
    def speech_rules(self) -> Rules:
        """The subsystems share one detector."""
        return Rules(**self.manifest.subsystems[0].detector.settings)

    @cached_property
    def choices_id(self) -> str:
        """Of all that the speakers' cohorts, clusters and impostor scores depend on, beyond the system's id."""
        return "".join(
            part.description.id
            for part in self.subsystems
            if part.has_choices or (self._has_other_pool and not part.pool.can_be_tests)
        )

    def speaker_path(self, name: str) -> Path:
        return speakers.speaker_path(self.speaker_directory.parent, name)

    def speaker_paths(self) -> list[Path]:
        return [self.speaker_directory / name for name in self.census.list_files()]

    def is_enrolled(self, name: str) -> bool:
        path = self.speaker_path(name)
        return path.name != self.manifest.removing and path.exists()

    def find_speaker_path(self, name: str) -> Path:
        """Return the path of an enrolled speaker's file, even if that is missing. Raises InputError for other names."""
        if self.is_enrolled(name):
            return self.speaker_path(name)
        for file_name in speakers.list_possible_file_names(name):
            if file_name in self.census.get_register().names:
                return self.speaker_directory / file_name
        raise self.not_enrolled(name)

    def find_speaker(self, name: str) -> Speaker:
        path = self.find_speaker_path(name)
        if speaker := self.read_speaker(path):
            return speaker
        if path.name in self.census.find_missing(self.census.roll()):
            raise DamageError(self.describe_speaker_error(path.name, f"{path} does not exist."))
        raise self.not_enrolled(name)

    def describe_missing_speakers(self, roll: Roll) -> list[str]:
        return [
            self.describe_speaker_error(file_name, f"{self.speaker_directory / file_name} does not exist.")
            for file_name in self.census.find_missing(roll)
        ]

    def describe_speaker_error(self, file_name: str, cause: object) -> str:
        name = self.census.get_register().names.get(file_name, file_name.rpartition("-")[0])
        return (
            f"the speaker {name!r} cannot be used: {cause} Restore the file, or run enroll --replace or remove-speaker."
        )

    def not_enrolled(self, name: str) -> InputError:
        known = Roster.of(speaker.name for speaker in self.usable_speakers(self.speaker_paths()[:200]))
        return InputError(f"the speaker {name!r} is not enrolled in {self.folder}. {known.describe_nearest(name)}")

    def read_speaker(self, path: Path) -> Speaker | None:
        """None if the speaker is not enrolled, or was removed a moment ago."""
        speaker = None if path.name == self.manifest.removing else speakers.read_speaker_if_present(path)
        if speaker is None:
            return None
        self.check_speaker_system(speaker, path)
        if speaker.chosen_for == self.choices_id:
            return speaker
        if renewed := chosen_again(speaker, self.subsystems, self.choices_id):
            return renewed
        raise _build_other_system_error(path)

    def check_speaker_system(self, speaker: Speaker, path: Path) -> None:
        if speaker.system != self.id:
            raise _build_other_system_error(path)

    def usable_speakers(self, paths: list[Path]) -> list[Speaker]:
        """For questions that one damaged or vanished file must not stop."""
        found = map(speakers.read_speaker_if_sound, paths)
        return [speaker for speaker in found if speaker and speaker.system == self.id]

    def write_speakers(self, new_speakers: Iterable[Speaker]) -> list[str]:
        """Commit each speaker's file, and return their names. The caller holds the lock."""
        if not self.speaker_directory.exists():
            with stage_files(self.folder) as staging:
                (staging / SPEAKERS).mkdir()
        with stage_files(self.folder, SPEAKERS) as staging:
            names = {speakers.write_speaker(staging, speaker): speaker.name for speaker in new_speakers}
        with warn_on_write_error(self.folder / REGISTER):
            self.census.update_register(names)
        return list(names.values())


def _build_other_system_error(path: Path) -> InputError:
    return InputError(f"{path} was enrolled in another system. Enrol the speaker again, with --replace.")


def changed_files(folder: Path) -> list[Path]:
    """Those of a system's shared archives that are gone, or are no longer what was written."""
    recorded = {folder / name: content_id for name, content_id in read_manifest(folder).files.items()}
    return [
        path for path, content_id in recorded.items() if not is_intact(path) or Archive(path).content_id != content_id
    ]


def _check_kinds(description: Description, manifest: Path) -> None:
    parts = [(description.extractor, EXTRACTORS), (description.back_end, BACK_ENDS), (description.method, CATALOGUE)]
    for part, registry in [*parts, *((transform, TRANSFORMS) for transform in description.transforms)]:
        if part.kind not in registry:  # type: ignore[operator]
            raise InputError(f"{manifest} names {part.kind!r}, which this svnorm does not know. Upgrade svnorm.")
    if description.detector.id != weights_id():
        raise InputError(f"{manifest} names a speech detector that this svnorm does not have. Upgrade svnorm.")
