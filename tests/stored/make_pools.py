"""Store two systems whose speakers have cohorts and clusters, and whose pools have lost a speaker.

Run it once for each new format version, and never change an older one:
  python -m tests.stored.make_pools v4-pools
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from svnorm.planning.jobs import STEPS
from tests.stored.experiment import TARGETS, record_people, run_experiment
from tests.stored.readings import POOL_SYSTEMS, read_pool_systems
from tests.support import svnorm


def make_system(method, system_directory):
    options = f"--methods {method} --system {method} --cohort-size 3 --num-clusters 3 --no-sweep"
    for step in (*STEPS, "system"):
        for command in svnorm("plan-methods", options, step, ". gmm=data/trials").splitlines():
            svnorm(command.removeprefix("svnorm "))
    Path("calibration.h5").unlink()
    Path("system").rename(system_directory)


def store_systems(output_directory):
    output_directory.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        run_experiment()
        Path("gmm/clusters.h5").unlink()
        record_people("unlabelled", speakers=3, takes=1)
        record_people("labelled", takes=10)
        for method in POOL_SYSTEMS:
            make_system(method, method)
            if method == "smc-t":
                svnorm("adapt-system", method, "unlabelled")
                svnorm("calibrate-system", method, "labelled")
                svnorm("adapt-system", method, "unlabelled")  # This leaves a restore point.
            svnorm("enroll", method, "newcomer audio/s4-enroll0.wav")
            svnorm("enroll", method, "b0 audio/b0-cohort0.wav")
            for speaker in ("b0", *TARGETS[2:]):
                svnorm("remove-speaker", method, speaker)
            svnorm("set-threshold --threshold 1.5", method)
            shutil.copytree(method, output_directory / method)
        shutil.copy("audio/s0-test0.wav", output_directory)
    with chdir(output_directory):
        Path("readings.json").write_text(json.dumps(read_pool_systems(), indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    store_systems(Path(__file__).resolve().parent / sys.argv[1])
