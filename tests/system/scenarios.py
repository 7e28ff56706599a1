"""Changes to the tiny experiment's systems, and searches for what they leave behind."""

import os
from pathlib import Path

from svnorm import api
from tests.stored.experiment import datasets_of
from tests.support import MODEL, svnorm

TEST = "audio/s0-test0.wav"


def build_rebuild_command(system_directory, subsystem="gmm"):
    """Train another calibration, so that the returned make-system command has something to change."""
    if not Path(subsystem, "other.h5").exists():
        svnorm(f"train-calibration --duration {subsystem}/as.h5 {subsystem}/other.h5")
    return f"make-system --calibration {subsystem}/other.h5 --top 5 {subsystem} {system_directory}"


def read_traces(system_directory, name):
    """Return byte strings that occur only in a copy of the speaker's name, model or speech."""
    datasets = datasets_of(api.System(system_directory).current().speaker_path(name))
    return [name.encode(), *(datasets[key].tobytes()[:32] for key in ("model1", "speech1"))]


def find_files_with(traces, directory):
    paths = [Path(parent, name) for parent, _, names in os.walk(directory) for name in names]
    return [path for path in paths if any(trace in bytes(path) + path.read_bytes() for trace in traces)]


def create_default_system(system_directory):
    return api.new_system(system_directory, model=MODEL)
