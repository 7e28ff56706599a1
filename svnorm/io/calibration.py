"""Archives of calibrations, and the side information that they can use."""

import math
from pathlib import Path

from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.expected import ExpectedErrors
from svnorm.io.archive import Archive, Output, create_archive
from svnorm.io.text import read_map

_DETAILS = ("prior", "spaces", "uses_duration", "uses_side_info", "terms", "bandwidths")
_ERROR_ARRAYS, _ERROR_DETAILS = ("thresholds", "misses", "false_accepts"), ("nontargets", "basis")


def read_calibration(path: Path) -> Calibration:
    archive, expected = Archive(path, "calibration"), None
    details = {name: archive.details[name] for name in _DETAILS}
    details |= {name: tuple(values) for name, values in details.items() if isinstance(values, list)}
    if "thresholds" in archive:
        expected = ExpectedErrors(*map(archive.read, _ERROR_ARRAYS), *map(archive.details.get, _ERROR_DETAILS))
    return Calibration(archive.read("weights"), float(archive.read("offset")), expected=expected, **details)


def write_calibration(output: Output, calibration: Calibration) -> None:
    with create_archive(output, "calibration") as writer:
        writer.put("weights", calibration.weights)
        writer.put("offset", calibration.offset)
        writer.details.update({name: getattr(calibration, name) for name in _DETAILS})
        if calibration.expected:
            for name in _ERROR_ARRAYS:
                writer.put(name, getattr(calibration.expected, name))
            writer.details.update({name: getattr(calibration.expected, name) for name in _ERROR_DETAILS})


def read_side_info(path: Path | None) -> dict[str, float] | None:
    if path is None:
        return None
    values = {}
    for test, text in read_map(path, "test number").items():
        try:
            values[test] = float(text)
        except ValueError:
            values[test] = math.nan
        if not math.isfinite(values[test]):
            raise InputError(f"{path}: the value of {test!r} is {text!r}, which is not a finite number")
    return values
