"""What today's commands make of the stored files in the working directory, as a few numbers for each."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from svnorm.io.sweeps import read_sweep
from tests.support import svnorm

GMM, VECTORS = "system/subsystem1", "system/subsystem2"
USES = [
    "verify system s0 s0-test0.wav",
    "verify system newcomer s0-test0.wav",
    "identify --top-clusters 1 system s0-test0.wav",
    f"score-trials {GMM}/pool.h5 {GMM}/feats_cohort.h5 -",
    f"score-trials {VECTORS}/pool.h5 enroll.h5 -",
    "normalize-scores --method t --t-scores moments.h5 raw.h5 -",
    "normalize-scores --method t --t-scores t.h5 --cohorts cohorts.h5 raw.h5 -",
    "normalize-scores --method z --z-scores z.h5 raw.h5 -",
]
SINCE_VERSION_3 = ["identify neural s0-test0.wav", "info neural", "score-trials plda_models.h5 enroll.h5 -"]
POOL_SYSTEMS = ("smc-t", "cwhs-t")  # Each directory is named after its method.


def summed(text):
    """How many numbers there are, and a sum that also depends on their order."""
    numbers = [float(word) for word in text.split() if re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", word)]
    return [len(text.split()), len(numbers), sum(abs(x) * (1 + place % 7) + x / 2 for place, x in enumerate(numbers))]


def readings():
    calls = [*(f"dump {path.as_posix()}" for path in Path().rglob("*.h5")), *USES]
    calls += SINCE_VERSION_3 if Path("neural").exists() else []
    calls += ["compute-eer rejected.h5"] if Path("rejected.h5").exists() else []
    found = {call: summed(svnorm(call)) for call in calls}
    with tempfile.TemporaryDirectory() as scratch:
        svnorm(f"update-ubm {GMM}/ubm.h5 stats.h5", Path(scratch, "next.h5"))
        found["update-ubm"] = summed(svnorm("dump", Path(scratch, "next.h5")))
    return {**found, "sweep points": [len(read_sweep(Path("sweep.h5")))]}


def read_pool_systems():
    calls = [f"dump {path.as_posix()}" for path in Path().rglob("*.h5")]
    for system in POOL_SYSTEMS:
        calls += [f"info {system}", f"list-speakers {system}", f"identify {system} s0-test0.wav"]
    values = {call: summed(svnorm(call)) for call in calls}
    if json.loads(Path("smc-t/system.json").read_text()).get("restore_point"):
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree("smc-t", Path(scratch, "system"))
            svnorm("calibrate-system --restore", copy)
            values["restored"] = summed(svnorm("identify", copy, "s0-test0.wav"))
    return values
