"""All that svnorm knows of older format versions. Each function gives what today's version would hold."""

from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.io.hdf5 import DamageError
from svnorm.tables.roster import digest

# What these versions had in their code, and did not store.
_SUPERVECTOR_SETTINGS = {"top_components": 8, "relevance": 2.0}
_TOP_C = 5
_DETECTOR = {
    "kind": "network",
    "id": "12467665f3163a6e",
    "settings": {
        "likely": 0.5,
        "sure_speech": 0.97,
        "fewest_speech_frames": 3,
        "sure_other": 0.9,
        "fewest_other_frames": 2,
        "possible": 0.1,
        "fewest_possible_frames": 6,
        "brief_frames": 80,
        "margin_frames": 8,
        "guard_frames": 1,
    },
}
_OWN_VOICE = {"kind": "cosine", "settings": {"certain": 0.8, "lowest": 0.3, "spreads": 8}}
# Version 3 stored the shipped calibration without a space, so it is recognized by its description.
_SHIPPED_BASIS = "45 conditions of read speech"
_SHIPPED_SPACE = "cosine-3f4e5f7861e0f039{method} center=false compensate=true"


def upgraded_details(version: int, kind: str, details: dict[str, Any], datasets: Container[str]) -> dict[str, Any]:
    if version == 1:
        details = _version_2_details(kind, details, datasets)
    if version <= 2 and kind == "calibration":
        details = {**details, "terms": [], "bandwidths": []}
    if version == 3 and kind == "calibration" and details.get("basis", "").startswith(_SHIPPED_BASIS):
        details = {
            **details,
            "spaces": [_SHIPPED_SPACE.format(method="+learned" if "z_mean" in details["terms"] else "")],
        }
    return details


def upgraded_arrays(version: int, arrays: dict[str, Any]) -> dict[str, Any]:
    """Of a speaker. Version 1 kept the speech for the first subsystem alone."""
    arrays = {"speech1" if version == 1 and name == "speech" else name: values for name, values in arrays.items()}
    # Versions 1 and 2 kept only frames, and all the recordings' as one.
    for name in [name for name in arrays if version <= 2 and name.startswith("speech")]:
        number, frames = name.removeprefix("speech"), len(arrays[name])
        arrays[f"recordings{number}"] = np.array([[frames, frames, 0, 0]], np.float64)
        arrays[f"quality{number}"] = np.array([frames, 0, 0, 0], np.float64)
    return arrays


def upgraded_manifest(
    version: int, entries: dict[str, Any], folder: Path, open_archive: Callable[[Path], Any]
) -> dict[str, Any]:
    if version == 1:
        entries = _version_2_manifest(entries, folder, open_archive)
    if version <= 2:
        subsystems = [{**own, "detector": _DETECTOR, "own_voice": _OWN_VOICE} for own in entries["subsystems"]]
        entries = {**entries, "subsystems": subsystems}
    if version <= 3 and entries.get("target_likeness"):  # It was measured on the first subsystem alone.
        entries = {**entries, "target_likeness": [entries["target_likeness"]]}
    return entries


def has_manifest_checksum(version: int) -> bool:
    return version > 1


def may_hash_frames(attributes: Mapping[str, Any]) -> bool:
    """The first archives of version 1 put the frames into their content id, as well as the frames' digests."""
    return bool(attributes["format_version"] == 1)


def is_by_recipe(attributes: Mapping[str, Any], written_as: Path) -> bool:
    """Version 1 has no mark for it. Its archives are known by the full paths that recipes gave them."""
    return bool(attributes.get("by_recipe", written_as.is_absolute()))


def _version_2_details(kind: str, details: dict[str, Any], datasets: Container[str]) -> dict[str, Any]:
    """None stands for what version 1 did not record, and goes with any value."""
    details = dict(details)
    if "feature_settings" in details and not details["feature_settings"].get("imported"):
        details["feature_settings"] = {**details["feature_settings"], "speech_detector": None}
    if kind in ("models", "speaker-index"):
        is_cosine = "vectors" in datasets
        details |= {"back_end": "cosine"} if is_cosine else {"back_end": "gmm", "relevance": None, "reference_pool": ""}
    if kind == "whitening":
        details |= _SUPERVECTOR_SETTINGS
    if kind == "cohorts":
        details |= {"same_gender": False, "seed": 0}
    if kind == "speaker":
        details["chosen_for"] = ""
    return details


def _version_2_manifest(entries: dict[str, Any], folder: Path, open_archive: Callable[[Path], Any]) -> dict[str, Any]:
    """Version 1 told a subsystem's kind by its files, and had one checksum for them all."""
    subsystems = []
    files: dict[str, str] = {}
    for number, settings in enumerate(entries["subsystems"], 1):
        own = f"subsystem{number}"
        has_whitening = (folder / own / "whitening.h5").exists()
        names = ("whitening.h5", "pool.h5") if has_whitening else ("ubm.h5", "feats_cohort.h5", "pool.h5")
        if absent := [name for name in names if not (folder / own / name).exists()]:
            raise DamageError(f"{folder / own / absent[0]} does not exist. Make the system again.")
        archives = [open_archive(folder / own / name) for name in names]
        files |= {f"{own}/{name}": archive.content_id for name, archive in zip(names, archives, strict=True)}
        subsystems.append(_description(settings, archives[0].details, has_whitening))
    if f"{digest(*files.values(), repr(entries['subsystems'][0]['relevance'])):016x}" != entries["id"]:
        raise DamageError(
            f"{', '.join(str(folder / name) for name in files)} do not match the checksum in system.json: one of them "
            "was damaged or replaced. Make the system again."
        )
    files["calibration.h5"] = open_archive(folder / "calibration.h5").content_id
    return {**entries, "subsystems": subsystems, "files": files}


def _description(settings: dict[str, Any], details: dict[str, Any], has_whitening: bool) -> dict[str, Any]:
    def part(kind: str, **its_settings: Any) -> dict[str, Any]:
        return {"kind": kind, "settings": its_settings}

    features = {**details["feature_settings"], "speech_detector": True}
    return {
        "extractor": part("cepstra", **features),
        "transforms": [part("whitening")] if has_whitening else [],
        "back_end": part("cosine") if has_whitening else part("gmm", relevance=settings["relevance"], top_c=_TOP_C),
        "pool": part("models"),
        "method": part(settings["method"], top=settings["top"]),
    }
