"""Building an ONNX graph whose large convolutions work on 8-bit integers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from svnorm.arrays import Floats

HIGHEST_CODE = 255
# A processor without VNNI adds two products in 16 bits. Weights this small cannot overflow there, even when one is
# rounded past the limit, so every processor gets the same sums.
HIGHEST_WEIGHT = 63


class Coding(NamedTuple):
    """A byte stands for `step * (byte - zero)`. Each is one number, or one for each channel."""

    step: Any
    zero: Any = 0

    @classmethod
    def between(cls, lowest: float, highest: float) -> "Coding":
        step = (highest - lowest) / HIGHEST_CODE
        return cls(step, round(-lowest / step))


class Coded(NamedTuple):
    """A tensor of bytes. Values beyond its coding are clipped, so one whose zero is 0 has been through a ReLU."""

    name: str
    coding: Coding
    means: Floats | None = None  # of each channel's values, where they are known


class Layer(NamedTuple):
    weights: Floats  # (outputs, inputs, *taps)
    biases: Floats


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Each input is a tensor's name or a constant. It returns the name of the output."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"tensor{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def encode(self, values: str, coding: Coding) -> Coded:
        return Coded(self.add("QuantizeLinear", values, np.float32(coding.step), np.uint8(coding.zero)), coding)

    def decode(self, coded: Coded) -> str:
        return self.add("DequantizeLinear", coded.name, np.float32(coded.coding.step), np.uint8(coded.coding.zero))

    def float_convolution(self, coded: Coded, layer: Layer, **attributes: Any) -> str:
        weights, biases = _taking(coded.coding, layer)
        floats = self.add("Cast", coded.name, to=TensorProto.FLOAT)
        return self.add("Conv", floats, weights.astype(np.float32), biases.astype(np.float32), **attributes)

    def convolution(self, coded: Coded, layer: Layer, coding: Coding, **attributes: Any) -> Coded:
        """Padding is right only for an input whose zero is 0."""
        weights, biases = giving(coding, _taking(coded.coding, layer))
        by_output = weights.reshape(len(weights), -1)
        # The second limit keeps each bias within 32 bits.
        steps = np.maximum(np.abs(by_output).max(axis=1) / HIGHEST_WEIGHT, (np.abs(biases) + 1) / 2**30)
        exact = (by_output / steps[:, None].astype(np.float32)).reshape(*weights.shape[:2], -1)
        rounded = _rounded_along_taps(exact)
        biases = biases / steps
        if coded.means is not None:  # What the rounding adds on average is taken off again.
            biases += (exact - rounded).sum(axis=2) @ (coded.means / coded.coding.step)
        unscaled = np.float32(1), np.uint8(0)
        integers = rounded.astype(np.int8).reshape(weights.shape), steps.astype(np.float32), np.int8(0)
        inputs = coded.name, *unscaled, *integers, *unscaled, biases.round().astype(np.int32)
        return Coded(self.add("QLinearConv", *inputs, **attributes), coding)

    def serialized(self, source: str, shape: list[int | str], result: str, metadata: Mapping[str, str]) -> bytes:
        inputs = [helper.make_tensor_value_info(source, TensorProto.FLOAT, shape)]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "integers", inputs, outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        helper.set_model_props(model, dict(metadata))
        return bytes(model.SerializeToString())

    def _constant(self, values: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


def giving(coding: Coding, layer: Layer) -> Layer:
    """The layer, changed so that its results need only rounding to be bytes of this coding."""
    steps = np.broadcast_to(coding.step, layer.biases.shape).astype(np.float32)
    return Layer((layer.weights.T / steps).T, layer.biases / steps + coding.zero)


def _taking(coding: Coding, layer: Layer) -> Layer:
    """The layer, changed so that it takes bytes of this coding in place of their values."""
    inputs, tap_axes = layer.weights.shape[1], tuple(range(2, layer.weights.ndim))
    steps = np.broadcast_to(coding.step, inputs).astype(np.float32)
    weights = layer.weights * steps.reshape(inputs, *(1 for _ in tap_axes))
    if not np.any(coding.zero):
        return Layer(weights, layer.biases)
    return Layer(weights, layer.biases - weights.sum(axis=tap_axes) @ np.broadcast_to(coding.zero, inputs))


def _rounded_along_taps(weights: Floats) -> Floats:
    """Neighbouring taps see nearly the same values, so each makes up for the rounding of those before it."""
    if weights.shape[2] == 1:
        return np.asarray(np.rint(weights))
    return np.asarray(np.diff(np.rint(weights.cumsum(axis=2)), axis=2, prepend=0))
