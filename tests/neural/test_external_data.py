"""ONNX models whose tensors are in other files."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from svnorm.errors import InputError
from svnorm.frontend.neural.network import Network
from svnorm.io.networks import read_network
from tests.neural.external import write_external_model
from tests.neural.tiny import projection, write_tiny_model
from tests.support import invoke, refusal, svnorm

FEATURES = np.random.default_rng(0).normal(size=(20, 80)).astype(np.float32)
MODEL, DATA = Path("model/tiny.onnx"), Path("model/tiny.data")


@pytest.fixture(autouse=True)
def external_model(here):
    write_external_model(MODEL, DATA.name)


def set_location(location):
    model = onnx.load(MODEL, load_external_data=False)
    next(entry for entry in model.graph.initializer[0].external_data if entry.key == "location").value = location
    MODEL.write_bytes(model.SerializeToString())


def test_archive_holds_the_external_weights():
    svnorm("fetch-model --model", MODEL, "model.h5")
    shutil.rmtree("model")
    network = read_network(Path("model.h5"))
    np.testing.assert_allclose(network(FEATURES), np.abs(FEATURES).mean(axis=0) @ projection(), atol=1e-4)
    assert network.id == read_network(write_tiny_model(Path("inlined.onnx"))).id


def test_id_and_staleness_depend_on_the_external_weights(monkeypatch):
    monkeypatch.chdir("model")
    call = "fetch-model --model tiny.onnx model.h5"
    svnorm(call)
    assert invoke("--check", call).exit_code == 0
    original_id = read_network(Path("tiny.onnx")).id
    (-np.fromfile("tiny.data", np.float32)).tofile("tiny.data")
    assert read_network(Path("tiny.onnx")).id != original_id
    assert invoke("--check", call).exit_code == 3


def test_self_contained_model_id_is_unchanged():
    path = write_tiny_model(Path("tiny.onnx"), framework="3d-speaker", location="a key that external data has too")
    path.write_bytes(path.read_bytes() + b"\x08\x08")  # A repeated ir_version would not survive serializing again.
    assert read_network(path).id == f"3d-speaker-{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"


def test_data_file_cannot_be_the_output():
    assert "is also an input" in refusal("fetch-model --overwrite --model", MODEL, DATA)


@pytest.mark.parametrize("location", ["../outside.data", "{here}/outside.data", "link.data", "linked/outside.data"])
def test_data_outside_the_model_directory_is_refused(here, location):
    DATA.rename("outside.data")
    Path("model/link.data").symlink_to(here / "outside.data")
    Path("model/linked").symlink_to(here)
    set_location(location.format(here=here))
    with pytest.raises(InputError, match="the model's directory"):
        read_network(MODEL)


def test_truncated_or_missing_data_is_named():
    DATA.write_bytes(DATA.read_bytes()[:100])
    assert "tiny.data is truncated" in refusal("fetch-model --model", MODEL, "model.h5")
    DATA.unlink()
    assert f"{DATA}, which is missing" in refusal("fetch-model --model", MODEL, "model.h5")


def test_graph_stored_without_weights_never_reads_the_working_directory(monkeypatch):
    monkeypatch.chdir("model")
    with pytest.raises(InputError, match="not a whole ONNX model"):
        Network(Path("tiny.onnx").read_bytes(), "an archive")
