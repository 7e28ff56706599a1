"""No entry point creates onnxruntime's device id or telemetry queue, or opens a connection."""

import os
import select
import socket
import sys
from pathlib import Path

import pytest

from tests.corpora.trees import speech, write_audio
from tests.neural.tiny import write_tiny_model
from tests.support import ENVIRONMENT, MODEL, ROOT, spawn


@pytest.fixture
def run_isolated(here):
    """Run a program with an empty home directory, and assert that it leaves no identifier and makes no request."""
    home = here / "home"
    home.mkdir()
    write_tiny_model("tiny.onnx")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # Nothing else is inherited: this process has the opt-outs set, and onnxruntime is silent when $CI is.
        environment = {"PATH": ENVIRONMENT["PATH"], "PYTHONPATH": str(ROOT), "HOME": str(home)}
        environment |= dict.fromkeys(["http_proxy", "https_proxy", "all_proxy", "HF_ENDPOINT"], url)

        def run(*arguments):
            result = spawn(*arguments, env=environment)
            written = [path for path in home.rglob("*") if not {"matplotlib", "fontconfig"} & set(path.parts)]
            assert [path for path in written if path.is_file()] == []
            assert select.select([listener], [], [], 0)[0] == []
            return result

        yield run


def test_command_creates_no_telemetry(run_isolated):
    run_isolated("svnorm", "fetch-model", "--model", "tiny.onnx", "model.h5")
    assert Path("model.h5").is_file()


def test_compare_and_api_create_no_telemetry(run_isolated, shared):
    write_audio(Path("a.wav"), speech("ann", 0, 3))
    assert run_isolated("svnorm", "compare", "--model", MODEL, "a.wav", "a.wav").stdout.endswith("accept\n")
    script = f"from svnorm import api; print(api.compare('a.wav', 'a.wav', {os.fspath(MODEL)!r}))"
    assert float(run_isolated(sys.executable, "-c", script).stdout) > 0


def test_demo_recipe_creates_no_telemetry(run_isolated):
    run_isolated("svnorm", "recipe", "demo", "--model", "tiny.onnx", "--methods", "neural", "--stop-stage", 1, "exp")
    assert Path("exp/neural/test.h5").is_file()


def test_fitting_script_creates_no_telemetry(run_isolated):
    run_isolated(sys.executable, "-c", "import sys, fitting.integer_ranges; assert 'onnxruntime' in sys.modules")
