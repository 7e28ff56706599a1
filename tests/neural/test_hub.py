"""Downloading models, from a mock hub on loopback."""

import hashlib
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import onnx
import pytest

from svnorm.io.networks import read_network
from tests.neural.external import write_external_model
from tests.neural.tiny import write_tiny_model
from tests.stored.experiment import datasets_of
from tests.support import ENVIRONMENT, spawn

COMMIT = "a" * 40
MODEL = "hf://owner/models/tiny.onnx"
CHUNK_BYTES = 16384
# The command, with the stall timeout as its first argument.
SHORT_TIMEOUT_COMMAND = """
import sys
from svnorm.cli.main import run
from svnorm.io import hub_download
hub_download.STALL_TIMEOUT_SECONDS = float(sys.argv.pop(1))
run()
"""


class HubHandler(BaseHTTPRequestHandler):
    """Serve the file of the requested name in `repository`, or else tiny.onnx."""

    def do_HEAD(self):
        hub = self.server
        hub.requests.append((self.command, self.path))
        if self.command == hub.stalled_method:
            hub.is_closing.wait()
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        path = hub.repository / name
        content = (path if path.is_file() else hub.repository / "tiny.onnx").read_bytes()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", revision if len(revision) == 40 else COMMIT)
            self.end_headers()
            for start in range(0, len(content) if self.command == "GET" else 0, CHUNK_BYTES):
                self.wfile.write(content[start : start + CHUNK_BYTES])
                time.sleep(hub.chunk_delay)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(here):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.repository, server.requests, server.is_closing = here / "repository", [], threading.Event()
        server.stalled_method, server.chunk_delay = None, 0
        server.repository.mkdir()
        write_tiny_model(server.repository / "tiny.onnx")
        server.environment = {
            **{name: value for name, value in ENVIRONMENT.items() if not name.startswith(("HF_", "SVNORM_MODEL"))},
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(here / "cache"),
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.is_closing.set()
        server.shutdown()


def fetch_model(hub, *arguments, stall_timeout=None, status=0, **variables):
    """Return the standard error of `svnorm fetch-model`."""
    program = [sys.executable, "-c", SHORT_TIMEOUT_COMMAND, stall_timeout] if stall_timeout else ["svnorm"]
    environment = hub.environment | variables
    return spawn(*program, "fetch-model", *arguments, env=environment, status=status, timeout=60).stderr


def test_download_is_announced_and_sends_no_telemetry(hub):
    message = fetch_model(hub, "--model", MODEL, "model.h5")
    assert hub.requests == [(method, "/owner/models/resolve/main/tiny.onnx") for method in ("HEAD", "GET")]
    assert f"downloading {hub.environment['HF_ENDPOINT']}/owner/models/resolve/main/tiny.onnx" in message


def test_cached_model_needs_no_request(hub):
    fetch_model(hub, "--model", MODEL, "first.h5")
    hub.requests.clear()
    assert "downloading" not in fetch_model(hub, "--model", MODEL, "second.h5")
    assert hub.requests == []
    assert datasets_of("second.h5")["onnx"].tobytes() == (hub.repository / "tiny.onnx").read_bytes()


def test_offline_error_gives_the_url_and_the_remedy(hub):
    error = fetch_model(hub, "--model", MODEL, "model.h5", status=1, HF_HUB_OFFLINE="1").partition("Error:")[2]
    assert "/owner/models/resolve/main/tiny.onnx" in error and "SVNORM_MODEL" in error
    assert hub.requests == []


def test_default_model_checksum_is_verified(hub):
    assert "checksum" in fetch_model(hub, "model.h5", status=1)


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_unresponsive_hub_fails_after_the_stall_timeout(hub, method):
    hub.stalled_method = method
    assert "no data arrived for 2 s" in fetch_model(hub, "--model", MODEL, "model.h5", stall_timeout=2, status=1)


def test_slow_download_outlasts_the_stall_timeout_in_concurrent_commands(hub):
    model = onnx.load(hub.repository / "tiny.onnx")
    model.doc_string = " " * (30 * CHUNK_BYTES)
    onnx.save(model, hub.repository / "tiny.onnx")
    hub.chunk_delay = 0.25
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda output: fetch_model(hub, "--model", MODEL, output, stall_timeout=5), ["a.h5", "b.h5"]))
    assert [method for method, _ in hub.requests].count("GET") == 1
    assert read_network(Path("a.h5")).onnx == read_network(Path("b.h5")).onnx == model.SerializeToString()


def test_external_data_is_downloaded_from_the_same_commit(hub):
    write_external_model(hub.repository / "onnx/model.onnx", "weights/model.data")
    fetch_model(hub, "--model", "hf://owner/models/onnx/model.onnx", "model.h5")
    assert ("GET", f"/owner/models/resolve/{COMMIT}/onnx/weights/model.data") in hub.requests
    assert read_network(Path("model.h5")).id == read_network(hub.repository / "tiny.onnx").id
