"""system.json: what a system folder is made of, and who was put into it by whom."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from svnorm.io import older_formats
from svnorm.io.archive import FORMAT_VERSION, Archive, check_format_version
from svnorm.io.hdf5 import DamageError
from svnorm.io.ownership import files_under
from svnorm.system.description import Description
from svnorm.system.layout import CALIBRATION, MANIFEST
from svnorm.system.replacement import DirectoryState, read_directory_state
from svnorm.system.staging import stage_files
from svnorm.tables.roster import digest


@dataclass(frozen=True)
class Adaptation:
    """A calibration, with the adapted pools that it goes with. Without `heap`, those are the system's own pools."""

    calibration: str
    heap: str
    subsystems: list[Description]

    def to_manifest_fields(self) -> dict[str, Any]:
        return {"calibration": self.calibration, "heap": self.heap, "adapted": self.subsystems}


@dataclass(frozen=True)
class Manifest:
    """Speakers are named by the digests in their files' names."""

    id: str  # of all that a speaker's model depends on
    built_from: str  # the id of the calibration, the targets and their cohorts
    subsystems: list[Description]
    files: dict[str, str] = field(default_factory=dict)  # the content id of each archive that all speakers share
    targets: list[str] | None = None  # the speakers who came with the system, if that is known
    removed: list[str] = field(default_factory=list)  # those whom a rebuild must not bring back
    # For each subsystem, the median and the spread among the targets; see suitability.py.
    target_likeness: list[list[float]] | None = None

    # The rest is what the user has changed since the system was built.
    likeness_count: int = 0  # of the speakers behind that likeness, if they are those of a recalibration
    pool: str = ""  # the folder of its own pools, once a speaker has been removed from them
    heap: str = ""  # the folder of the pools that adaptation made
    adapted: list[Description] = field(default_factory=list)  # the subsystems with those pools
    calibration: str = CALIBRATION
    threshold: float | None = None
    false_accept_share: float | None = None  # The threshold follows from this, whatever the calibration.
    restore_point: Adaptation | None = None  # The last fitted calibration, once adapt-system has replaced it.
    removed_from_pool: list[str] = field(default_factory=list)  # Pool speakers whom a rebuild must not bring back.
    removing: str = ""  # The file of a removed speaker. Readers ignore it until a writer has deleted it.

    @property
    def adaptations(self) -> list[Adaptation]:
        """The adaptation in force, and then any restore point."""
        current = Adaptation(self.calibration, self.heap, self.adapted)
        return [current, self.restore_point] if self.restore_point else [current]


def joint_id(archives: Iterable[Path], *more: str) -> str:
    return f"{digest(*(Archive(path).content_id for path in archives), *more):016x}"


def read_content_ids(directory: Path) -> dict[str, str]:
    """Return a manifest's `files` for a directory that holds only archives."""
    return {path.relative_to(directory).as_posix(): Archive(path).content_id for path in files_under(directory)}


def read_manifest(folder: Path) -> Manifest:
    return parse_manifest(read_directory_state(folder))


def parse_manifest(state: DirectoryState) -> Manifest:
    folder, path = state.directory, state.locate(MANIFEST)
    try:
        entries = json.loads(state.manifest_content)
        version = entries.pop("format_version")
        check_format_version(version, path)
        if older_formats.has_manifest_checksum(version) and entries.pop("checksum") != _checksum(entries):
            raise DamageError(f"{path} is damaged: it does not match its checksum. Make the system again.")
        entries = older_formats.upgraded_manifest(version, entries, folder, Archive)
        described = {
            name: list(map(Description.from_json, entries.get(name, []))) for name in ("subsystems", "adapted")
        }
        if point := entries.get("restore_point"):
            subsystems = list(map(Description.from_json, point["subsystems"]))
            entries["restore_point"] = Adaptation(point["calibration"], point["heap"], subsystems)
        return Manifest(**{**entries, **described})
    except (json.JSONDecodeError, UnicodeError, AttributeError, LookupError, TypeError) as error:
        raise DamageError(f"{path} is damaged. Make the system again. ({error})") from None


def commit_manifest(system_directory: Path, manifest: Manifest) -> None:
    """Replace the manifest atomically, and sync it. The caller holds the lock."""
    entries = asdict(manifest)
    content = {"format_version": FORMAT_VERSION, **entries, "checksum": _checksum(entries)}
    with stage_files(system_directory) as staging:
        (staging / MANIFEST).write_text(json.dumps(content, indent=2) + "\n", encoding="ascii")


def _checksum(entries: dict[str, Any]) -> str:
    return f"{digest(json.dumps(entries, sort_keys=True)):016x}"
