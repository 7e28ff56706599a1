"""Recognize the default model by what it computes, since exports of one checkpoint differ in their graphs and bytes."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from svnorm.arrays import Floats
from svnorm.frontend.neural.filterbank import BANDS
from svnorm.shipped import DEFAULT_MODEL_SHA256

REFERENCE_FILE = files("svnorm.frontend.neural") / "campplus_outputs.json"  # from fitting/reference_outputs.py
# The amplitude of each probe, by frame count: whole pooling segments, a partial one, and the length and range of the
# largest real input.
PROBE_AMPLITUDES = {200: 1, 50: 1, 2999: 6}
EQUIVALENCE_TOLERANCE = 2e-5  # float32 rounding moves an output by about 1e-6 of its norm.


def is_known_export(onnx: bytes) -> bool:
    """Whether these bytes are the default model's file on the hub, or the export that gave the reference outputs."""
    return hashlib.sha256(onnx).hexdigest() in (DEFAULT_MODEL_SHA256, _load_reference()["sha256"])


def is_equivalent_to_default(run_probe: Callable[[int], Floats]) -> bool:
    """Whether a float32 graph reproduces every reference output. A different model fails at the first, short probe."""
    return all(measure_probe_error(run_probe(count), count) < EQUIVALENCE_TOLERANCE for count in PROBE_AMPLITUDES)


def measure_probe_error(actual: Floats, frame_count: int) -> float:
    """Return the distance of a probe's output from the default model's, relative to the norm of the latter."""
    expected = _load_reference()["outputs"][str(frame_count)]
    if len(actual) != len(expected):
        return np.inf
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def build_probe_input(frame_count: int) -> Floats:
    time, band = np.ogrid[:frame_count, :BANDS]
    pattern = 2 * np.sin(time / 7 + band / 5) + np.cos(time * band / 90)
    return np.asarray(PROBE_AMPLITUDES[frame_count] * pattern, np.float32)


@cache
def _load_reference() -> Any:
    return json.loads(REFERENCE_FILE.read_text(encoding="utf-8"))
