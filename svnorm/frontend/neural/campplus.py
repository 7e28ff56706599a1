"""The default model, CAM++ (Wang and others, 2023), built again from its weights with 8-bit convolutions.

The few layers that rounding hurts most stay in float32. Each gate is computed once for a segment, where the exported
graph computes it for every frame.
"""

import json
import math
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, numpy_helper

from svnorm.arrays import Floats
from svnorm.frontend.neural.filterbank import BANDS
from svnorm.frontend.neural.integer_graph import HIGHEST_CODE, Coded, Coding, Graph, Layer, giving
from svnorm.tables.roster import digest

FACTS = files("svnorm.frontend.neural") / "campplus.json"  # from fitting/integer_ranges.py
BLOCKS = ((12, 1), (24, 2), (16, 2))  # the layers of each, and their dilation
SEGMENT_FRAMES = 100
EPSILON = 1e-5
DEVIATIONS = 8  # A channel's bytes reach this far from the mean that its batch normalization records.
HEADROOM = 1.3  # Other bytes reach this many times as far as the largest values of a usual recording.
_TO_TIME_MAJOR = [0, 2, 1]


class Convolution(NamedTuple):
    layer: Layer
    highest_input: float
    lowest: float
    highest: float

    @property
    def signed(self) -> Coding:
        return Coding.between(HEADROOM * self.lowest, HEADROOM * self.highest)

    @property
    def rectified(self) -> Coding:
        return Coding.between(0, HEADROOM * self.highest)

    @property
    def of_input(self) -> Coding:
        return Coding.between(0, HEADROOM * self.highest_input)


class Normalization(NamedTuple):
    gains: Floats
    shifts: Floats
    means: Floats
    variances: Floats

    @property
    def deviations(self) -> Floats:
        return np.asarray(np.sqrt(self.variances + EPSILON))


def integer_model(exported: bytes) -> bytes | None:
    """Rebuild a graph that computes the default model. None unless its weights are in the layers expected here."""
    try:
        model = onnx.load_model_from_string(exported)
    except DecodeError:
        return None
    facts = json.loads(FACTS.read_text(encoding="utf-8"))
    if sum(node.op_type == "Conv" for node in model.graph.node) != len(facts["ranges"]):
        return None
    convolutions, normalizations = weights_of(model, "Conv"), weights_of(model, "BatchNormalization")
    shapes, total = fingerprint([*convolutions, *normalizations])
    if shapes != facts["shapes"] or abs(total - facts["total"]) > 0.01:
        return None
    layers = [Layer(own[0], own[1] if len(own) > 1 else np.zeros(len(own[0]), np.float32)) for own in convolutions]
    builder = _Builder(
        (Convolution(layer, *ranges) for layer, ranges in zip(layers, facts["ranges"], strict=True)),
        [Normalization(*own) for own in normalizations],
    )
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    return builder.graph.serialized("x", [1, "frames", BANDS], builder.embedding("x"), metadata)


def weights_of(model: Any, operator: str) -> list[list[Floats]]:
    """The constant inputs of each node of this kind, in the graph's order."""
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    stored |= {node.output[0]: node.attribute[0].t for node in model.graph.node if node.op_type == "Constant"}
    nodes = [node for node in model.graph.node if node.op_type == operator]
    return [[numpy_helper.to_array(stored[name]) for name in node.input if name in stored] for node in nodes]


def fingerprint(layers: list[list[Floats]]) -> tuple[str, float]:
    """Exports of one checkpoint differ in their last bits, which a sum of the weights forgives."""
    arrays = [array for layer in layers for array in layer]
    shapes = f"{digest(str([array.shape for array in arrays])):016x}"
    return shapes, sum(float(array.sum(dtype=np.float64)) for array in arrays)


class _Builder:
    """It uses up the layers in the order of the export."""

    def __init__(self, convolutions: Iterator[Convolution], normalizations: list[Normalization]) -> None:
        self.graph, self._convolutions, self._normalizations = Graph(), list(convolutions), normalizations

    def embedding(self, features: str) -> str:
        coded = self._head(features)
        for number, (layers, dilation) in enumerate(BLOCKS):
            # The normalization that ends a block has seen all of its channels.
            recorded = self._normalizations[layers]
            if number == 0:
                coded = self._entry(coded, recorded, is_first=True, pads=[2, 2], strides=[2])
                segments = self._segments(coded.name)
            else:
                coded = self._entry(coded, recorded, is_first=False)
            for _ in range(layers):
                coded = self._dense_layer(coded, recorded, dilation, segments)
            coded = self._normalized(coded)
        return self._pooled(self.graph.add("Relu", self.graph.float_convolution(coded, self._next().layer)))

    def _next(self) -> Convolution:
        return self._convolutions.pop(0)

    def _head(self, features: str) -> Coded:
        """A small ResNet over frequency and time."""
        add, first = self.graph.add, self._next()
        image = add("Unsqueeze", add("Transpose", features, perm=_TO_TIME_MAJOR), [1])
        coded = self.graph.encode(add("Conv", image, *first.layer, pads=[1] * 4), first.rectified)
        for stride in (2, 1, 2, 1):
            inner = self._image_layer(coded, stride, is_rectified=True)
            outer = self._image_layer(inner, 1, is_rectified=False)
            shortcut = coded if stride == 1 else self._image_layer(coded, stride, is_rectified=False)
            summed = add("Add", self.graph.decode(outer), self.graph.decode(shortcut))
            coded = self.graph.encode(summed, self._convolutions[0].of_input)
        coded = self._image_layer(coded, 2, is_rectified=True)
        return Coded(add("Reshape", coded.name, [1, self._convolutions[0].layer.weights.shape[1], -1]), coded.coding)

    def _image_layer(self, coded: Coded, stride: int, is_rectified: bool) -> Coded:
        own = self._next()
        coding, pads = own.rectified if is_rectified else own.signed, [own.layer.weights.shape[2] // 2] * 4
        return self.graph.convolution(coded, own.layer, coding, pads=pads, strides=[stride, 1])

    def _entry(self, coded: Coded, recorded: Normalization, is_first: bool, **attributes: Any) -> Coded:
        """The first channels of a block. Only those of the first block go through a ReLU."""
        layer = self._next().layer
        means, reach = recorded.means[: len(layer.biases)], DEVIATIONS * recorded.deviations[: len(layer.biases)]
        lowest = np.zeros_like(means) if is_first else means - reach
        step = (means + reach - lowest) / HIGHEST_CODE
        coding = Coding(step, -lowest / step)
        values = self.graph.float_convolution(coded, giving(coding, layer), **attributes)
        return Coded(self.graph.encode(values, Coding(1)).name, coding)

    def _segments(self, frames: str) -> tuple[str, str]:
        """Each frame's segment, and the matrix that gives each segment's mean plus the mean of all frames."""
        add = self.graph.add
        count = add("Gather", add("Shape", frames), 2)
        segment_of = add("Div", add("Range", 0, count, 1), SEGMENT_FRAMES)
        segments = add("Range", 0, add("Add", add("Gather", segment_of, -1), 1), 1)
        is_inside = add("Cast", add("Equal", add("Unsqueeze", segments, [1]), segment_of), to=TensorProto.FLOAT)
        shares = add("Div", is_inside, add("ReduceSum", is_inside, [1]))
        return segment_of, add("Add", shares, add("Reciprocal", add("Cast", count, to=TensorProto.FLOAT)))

    def _dense_layer(self, coded: Coded, recorded: Normalization, dilation: int, segments: tuple[str, str]) -> Coded:
        """It appends its gated channels to those that it is given."""
        graph, add = self.graph, self.graph.add
        narrowing, local = self._next(), self._next()
        narrow = graph.convolution(self._normalized(coded), narrowing.layer, narrowing.rectified)
        ungated = graph.convolution(narrow, local.layer, local.signed, pads=[dilation] * 2, dilations=[dilation])

        own = slice(len(coded.coding.step), len(coded.coding.step) + len(local.layer.biases))
        middle = HIGHEST_CODE // 2
        step = (np.abs(recorded.means[own]) + DEVIATIONS * recorded.deviations[own]) / middle
        segment_of, averaging = segments
        gates = add("Div", self._gates(add("MatMul", averaging, self._time_major(narrow))), step)
        gated = add("Mul", self._time_major(ungated), add("Gather", gates, segment_of, axis=1))
        appended = add("Transpose", graph.encode(gated, Coding(1, middle)).name, perm=_TO_TIME_MAJOR)
        coding = Coding(np.append(coded.coding.step, step), np.append(coded.coding.zero, np.full(len(step), middle)))
        return Coded(add("Concat", coded.name, appended, axis=1), coding)

    def _time_major(self, coded: Coded) -> str:
        return self.graph.add("Transpose", self.graph.decode(coded), perm=_TO_TIME_MAJOR)

    def _gates(self, context: str) -> str:
        for activation in ("Relu", "Sigmoid"):
            weights, biases = self._next().layer
            products = self.graph.add("MatMul", context, weights[:, :, 0].T)
            context = self.graph.add(activation, self.graph.add("Add", products, biases))
        return context

    def _normalized(self, coded: Coded) -> Coded:
        """Batch normalization and a ReLU, as a convolution of each channel by itself."""
        norm, (step, zero) = self._normalizations.pop(0), coded.coding
        slopes = norm.gains / norm.deviations
        layer = Layer((slopes * step)[:, None, None], norm.shifts - slopes * (norm.means + step * zero))
        spreads = np.abs(norm.gains) + EPSILON
        coding = Coding((np.maximum(norm.shifts, 0) + DEVIATIONS * spreads) / HIGHEST_CODE)
        result = self.graph.convolution(Coded(coded.name, Coding(1)), layer, coding, group=len(slopes))
        return Coded(result.name, coding, _rectified_means(norm.shifts, spreads))

    def _pooled(self, frames: str) -> str:
        """From each channel's mean and deviation to the embedding."""
        add, norm = self.graph.add, self._normalizations.pop(0)
        count = add("Cast", add("Gather", add("Shape", frames), 2), to=TensorProto.FLOAT)
        means = add("ReduceMean", frames, axes=[2])
        squares = add("ReduceSumSquare", add("Sub", frames, means), axes=[2])
        deviations = add("Sqrt", add("Div", squares, add("Sub", count, np.float32(1))))
        projected = add("Conv", add("Concat", means, deviations, axis=1), *self._next().layer)
        return add("BatchNormalization", add("Squeeze", projected, [2]), *norm, epsilon=EPSILON)


def _rectified_means(means: Floats, deviations: Floats) -> Floats:
    """Of normal variables after a ReLU."""
    ratios = means / deviations
    above_zero = (1 + np.array([math.erf(ratio / math.sqrt(2)) for ratio in ratios.tolist()])) / 2
    return np.asarray(means * above_zero + deviations * np.exp(-(ratios**2) / 2) / math.sqrt(2 * math.pi))
