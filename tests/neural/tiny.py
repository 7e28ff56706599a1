"""A model of a few numbers, for the tests that need no real one: a projection of each band's spread."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

NEURAL = """
fetch-model --model tiny.onnx neural/model.h5
extract-embeddings --model neural/model.h5 data/cohort neural/cohort.h5
extract-embeddings --model neural/model.h5 data/enroll neural/enroll.h5
extract-embeddings --model neural/model.h5 data/test neural/test.h5
enroll-embeddings --compensate neural/cohort.h5 neural/pool.h5
enroll-embeddings --compensate neural/enroll.h5 neural/targets.h5
score-trials --trials data/trials neural/targets.h5 neural/test.h5 neural/raw.h5
score-trials neural/pool.h5 neural/test.h5 neural/t.h5
score-trials --test-models neural/pool.h5 neural/targets.h5 neural/z.h5
train-calibration --t-scores neural/t.h5 --z-scores neural/z.h5 neural/raw.h5 neural/calibration.h5
make-system --calibration neural/calibration.h5 --method neural neural systems/neural
"""


def projection():
    """It takes differences of neighbouring bands, so that the embeddings of different voices point apart."""
    return np.diff(np.random.RandomState(0).standard_normal((81, 24)), axis=0).astype(np.float32)


def write_tiny_model(path, ports=("x", "embedding"), **metadata):
    metadata = metadata or ({"framework": "3d-speaker"} if ports == ("x", "embedding") else {})
    nodes = [
        helper.make_node("Abs", [ports[0]], ["size"]),
        helper.make_node("ReduceMean", ["size"], ["spread"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["spread", "projection"], [ports[1]]),
    ]
    inputs = [helper.make_tensor_value_info(ports[0], TensorProto.FLOAT, [1, "frames", 80])]
    outputs = [helper.make_tensor_value_info(ports[1], TensorProto.FLOAT, [1, 24])]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, [numpy_helper.from_array(projection(), "projection")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, str(path))
    return path
