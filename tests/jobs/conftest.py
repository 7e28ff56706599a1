import subprocess

import pytest


@pytest.fixture(autouse=True)
def outside_any_run(here, monkeypatch):
    monkeypatch.delenv("SVNORM_RUN_DIR", raising=False)


@pytest.fixture
def start():
    """Start processes that end with the test. By default, one that only sleeps."""
    started = []

    def start(command=("sleep", "120"), **options):
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.wait()
