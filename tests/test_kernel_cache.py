"""Kernels of a copy of the package, run in processes that share one cache."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ENVIRONMENT, ROOT, spawn

pytestmark = pytest.mark.usefixtures("here")

KERNELS = """
from svnorm import steps
from svnorm.simd import fill, kernel, total

@kernel
def lanes_times_step():
    return total(fill(steps.step()))
"""
STEPS = """
from svnorm.sizes import STEP
from svnorm.simd import kernel

@kernel
def step():
    return STEP
"""
PROGRAM = """
import resource, sys
import numba
from llvmlite import binding

features = binding.get_host_cpu_features()
features["avx512f"] = "avx512" in sys.argv
binding.get_host_cpu_features = lambda: features
if "full-disk" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
from svnorm.kernels import lanes_times_step

print(int(lanes_times_step()), "cached" if lanes_times_step.stats.cache_hits else "compiled")
"""


@pytest.fixture(autouse=True)
def package(here):
    Path("svnorm").mkdir()
    for module in (ROOT / "svnorm").glob("*.py"):
        shutil.copy(module, "svnorm")
    Path("svnorm/kernels.py").write_text(KERNELS)
    Path("svnorm/steps.py").write_text(STEPS)
    Path("svnorm/sizes.py").write_text("STEP = 1.0\n")


def run(*conditions):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": "cache", "PYTHONPATH": "."}
    return spawn(sys.executable, "-B", "-c", PROGRAM, *conditions, env=ENVIRONMENT | settings).stdout.strip()


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_nodes_of_two_vector_widths_share_a_cache():
    assert [run(), run("avx512"), run(), run("avx512")] == ["16 compiled", "32 compiled", "16 cached", "32 cached"]


def test_a_change_in_any_imported_module_is_noticed():
    assert run() == "16 compiled"
    edit("svnorm/sizes.py", "1.0", "2.0")
    assert run() == "32 compiled"
    edit("svnorm/simd.py", "ir.FloatType()(-0.0)", "ir.FloatType()(100.0)")
    assert run() == "132 compiled"


def test_a_write_that_fails_midway_stops_nothing():
    assert [run("full-disk"), run(), run()] == ["16 compiled", "16 compiled", "16 cached"]


def test_a_damaged_cache_is_made_again():
    run()
    for path in Path("cache").glob("*/*"):
        content = path.read_bytes()
        path.write_bytes(content[:-200] + bytes(200))
    assert [run(), run()] == ["16 compiled", "16 cached"]
