"""An ONNX network from a filter bank to an embedding: which front end it expects, and which model it is."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.frontend.neural.filterbank import BANDS, RATE
from svnorm.frontend.neural.recognition import (
    build_probe_input,
    is_equivalent_to_default,
    is_known_export,
    measure_probe_error,
)


@dataclass(frozen=True)
class Family:
    window: str
    gain: float  # from samples on the scale of 16-bit audio to those that its models were trained on


FAMILIES = {"3d-speaker": Family("povey", 1 / 32768), "wespeaker": Family("hamming", 1.0)}

CAMPPLUS = "campplus-zh-en"
INTEGERS, FLOATS = "int8", "float32"
# Rounding moves the output for a made-up input further than that for speech.
_TOLERANCES = {INTEGERS: 0.5, FLOATS: 4e-3}
_RUNTIME_PROBES = (200, 50)  # Some runtimes get only the first frame count right.


class Network:
    """Any number of threads may call one network. Each call works in a single thread."""

    def __init__(
        self,
        onnx: bytes,
        source: str,
        front_end: str | None = None,
        precision: str = INTEGERS,
        is_default: bool | None = None,
    ) -> None:
        """Only the default model can run on integers. Any other runs as it was exported.

        `is_default` says whether the graph computes the default model, if the caller knows. Otherwise it is probed.
        """
        self.onnx, self.source = onnx, source
        if is_default is None and is_known_export(onnx):
            is_default = True
        rebuilt = _with_integers(onnx) if is_default and precision == INTEGERS else None
        self._session = _open(rebuilt or onnx, source)
        self.front_end = front_end or self._declared_front_end()
        self.family = FAMILIES[self.front_end]
        run_probe = cache(lambda frame_count: self(build_probe_input(frame_count)))
        if is_default is None:
            is_default = is_equivalent_to_default(run_probe)
            if is_default and precision == INTEGERS and (rebuilt := _with_integers(onnx)):
                self._session = _open(rebuilt, source)
                run_probe.cache_clear()
        self.precision = INTEGERS if rebuilt else FLOATS
        self.dimension = len(run_probe(_RUNTIME_PROBES[0]))
        if not is_default or self.front_end != "3d-speaker":
            self.id = f"{self.front_end}-{hashlib.sha256(onnx).hexdigest()[:16]}"
            return
        self.id = CAMPPLUS
        errors = (measure_probe_error(run_probe(frame_count), frame_count) for frame_count in _RUNTIME_PROBES)
        if not all(error < _TOLERANCES[self.precision] for error in errors):
            raise InputError(f"this onnxruntime computes {source} wrongly. Run: pip install --upgrade onnxruntime")

    def __call__(self, features: Floats) -> Floats:
        """From one recording's (frames, BANDS). Padding a batch would change its embeddings."""
        try:
            outputs = self._session.run(None, {self._session.get_inputs()[0].name: features[None]})
        except Exception as error:  # onnxruntime's errors share no base class of their own.
            raise InputError(f"{self.source} fails on {len(features)} frames of {BANDS} mel bands: {error}") from None
        if len(outputs) != 1 or outputs[0].ndim != 2 or len(outputs[0]) != 1:
            raise InputError(f"{self.source} does not give one embedding for a recording")
        return np.asarray(outputs[0][0], np.float32)

    def _declared_front_end(self) -> str:
        """A guess would give scores that look right and are wrong."""
        metadata = self._session.get_modelmeta().custom_metadata_map
        names = [port.name for port in (*self._session.get_inputs(), *self._session.get_outputs())]
        name = metadata.get("framework", "wespeaker" if names == ["feats", "embs"] else "").lower()
        if name not in FAMILIES:
            made_by = f"comes from {name}" if name else "does not say which features it takes"
            raise InputError(
                f"{self.source} {made_by}, and svnorm knows the front ends {' and '.join(FAMILIES)}. "
                "If it takes one of those, name it with svnorm fetch-model --front-end."
            )
        expected = {
            "sample_rate": str(RATE),
            "normalize_samples": str(int(FAMILIES[name].gain != 1)),
            "feature_normalize_type": "global-mean",
        }
        for key, value in expected.items():
            if (metadata.get(key) or value) != value:
                raise InputError(f"{self.source} has {key} {metadata[key]}, and svnorm's {name} front end has {value}")
        return str(name)


def _with_integers(onnx: bytes) -> bytes | None:
    from svnorm.frontend.neural.campplus import integer_model  # onnx is slow to import

    return integer_model(onnx)


def _open(onnx: bytes, source: str) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it before svnorm
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # Its errors reach the user as exceptions.
    # External data would be read from the working directory, and no id would cover it.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    try:
        return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise InputError(f"{source} is not a whole ONNX model: {error}") from None
