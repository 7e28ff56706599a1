"""Which graphs count as the default model."""

import hashlib
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from svnorm.frontend.neural import network as network_module
from svnorm.frontend.neural.network import CAMPPLUS
from svnorm.io.networks import read_network
from tests.support import MODEL, refusal, svnorm

pytestmark = pytest.mark.usefixtures("shared", "here")


def find_nodes(model, operator):
    return [node for node in model.graph.node if node.op_type == operator]


def prepend_node(model, operator, *constants):
    """Apply `operator` to the model's input."""
    names = [f"added{index}" for index in range(len(constants))]
    model.graph.initializer.extend(map(numpy_helper.from_array, map(np.asarray, constants), names))
    model.graph.node[0].input[0] = "added"
    model.graph.node.insert(0, helper.make_node(operator, ["x", *names], ["added"]))


def append_relu(model):
    model.graph.node[-1].output[0] = "added"
    model.graph.node.append(helper.make_node("Relu", ["added"], ["embedding"]))


def remove_relu(model):
    find_nodes(model, "Relu")[-2].op_type = "Identity"


def change_epsilon(model):
    attributes = find_nodes(model, "BatchNormalization")[40].attribute
    next(attribute for attribute in attributes if attribute.name == "epsilon").f = 1e-3


def rewire_gate(model):
    """Leave the mean of all frames out of one gate's context."""
    node = find_nodes(model, "Add")[-1]
    node.input[0] = node.input[1]


def clip_input(model):
    prepend_node(model, "Clip", np.float32(-10), np.float32(10))


def crop_input(model):
    prepend_node(model, "Slice", [0], [2000], [1])


def save_modified_model(modify):
    model = onnx.load(MODEL)
    modify(model)
    onnx.save(model, "modified.onnx")
    return Path("modified.onnx")


@pytest.mark.parametrize("modify", [append_relu, remove_relu, change_epsilon, rewire_gate, clip_input, crop_input])
def test_modified_graph_is_another_model_and_runs_as_exported(modify):
    path = save_modified_model(modify)
    network = read_network(path)
    assert network.id == f"3d-speaker-{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
    features = np.random.default_rng(0).normal(0, 5, (60, 80)).astype(np.float32)
    ((expected,),) = onnxruntime.InferenceSession(path).run(None, {"x": features[None]})
    np.testing.assert_allclose(network(features), expected, atol=1e-4)


def test_modified_graph_gets_no_shipped_calibration():
    svnorm("fetch-model --model", save_modified_model(append_relu), "model.h5")
    assert "only for its default model" in refusal("new-system --model model.h5 system")


def test_equivalent_export_is_recognized_and_archive_skips_probes(monkeypatch):
    path = save_modified_model(lambda model: prepend_node(model, "Identity"))
    svnorm("fetch-model --model", path, "model.h5")
    opened = []
    open_session = network_module._open
    monkeypatch.setattr(network_module, "_open", lambda *arguments: opened.append(1) or open_session(*arguments))
    for known_path in (Path("model.h5"), MODEL):
        network = read_network(known_path)
        assert (network.id, network.precision) == (CAMPPLUS, "int8")
    assert len(opened) == 2  # Probing would also open each float32 graph.
