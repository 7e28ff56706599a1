"""Store an archive of every kind and a system folder, with the values that they give.

Run it once for each new format version, and never change an older one:
  python -m tests.stored.make v4
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile

from svnorm.system import census
from tests.neural.tiny import NEURAL, write_tiny_model
from tests.stored.experiment import SMALL, TARGETS, record_people, run_experiment
from tests.stored.readings import readings
from tests.support import svnorm

# The system folder holds the other kinds: features, ubm, whitening, models, calibration, speaker and speaker-index.
ARCHIVES = ["stats", "raw", "t", "z", "moments", "clusters", "cohorts", "pairs", "sweep", "plda", "plda_models"]


def _store_neural_system(folder):
    """It is adapted, and has a pack, however few its speakers."""
    write_tiny_model("tiny.onnx")
    for command in NEURAL.strip().splitlines():
        svnorm(command)
    record_people("heap", takes=1)
    svnorm("adapt-system systems/neural heap")
    svnorm("set-threshold --false-accept-rate 5% systems/neural")
    for speaker in TARGETS[2:]:
        svnorm("remove-speaker systems/neural", speaker)
    with patch.multiple(census, FEWEST_PACKED=0, MOST_LOOSE=0):
        svnorm("enroll systems/neural newcomer audio/s4-enroll0.wav audio/s4-test0.wav")
    shutil.copytree("systems/neural", folder / "neural")


def _store_rejections(output_directory):
    """Store features and scores that record a test without speech."""
    soundfile.write("audio/s0-test3.wav", np.zeros(8000), 8000)
    svnorm("extract-feats", SMALL, "data/test silent_feats.h5")
    svnorm("score-trials --trials data/trials gmm/targets.h5 silent_feats.h5 rejected.h5")
    for name in ("silent_feats.h5", "rejected.h5"):
        shutil.copy(name, output_directory)


def make(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        run_experiment()
        svnorm("train-plda --lda-dim 4 vectors/cohort.h5 gmm/plda.h5")
        svnorm("enroll-embeddings --plda gmm/plda.h5 vectors/enroll.h5 gmm/plda_models.h5")
        svnorm("sweep --methods at --sizes 3 gmm gmm/sweep.h5")
        for speaker in TARGETS[2:]:
            svnorm("remove-speaker systems/fusion", speaker)
        svnorm("enroll systems/fusion newcomer audio/s4-enroll0.wav")
        svnorm("cluster-speakers --num-clusters 2 systems/fusion")
        shutil.copytree("systems/fusion", folder / "system")
        for path in [*(f"gmm/{name}.h5" for name in ARCHIVES), "vectors/enroll.h5", "audio/s0-test0.wav"]:
            shutil.copy(path, folder)
        _store_neural_system(folder)
        _store_rejections(folder)
    with chdir(folder):
        Path("readings.json").write_text(json.dumps(readings(), indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    make(Path(__file__).resolve().parent / sys.argv[1])
