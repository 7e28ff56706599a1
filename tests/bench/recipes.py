"""Whole recipes on two cores: libritel, and synthetic trees of the LDC corpora's sizes."""

import shutil
from pathlib import Path

from tests.bench.timing import run
from tests.corpora.trees import ntimit_tree, sre02_tree, sre04_tree
from tests.support import MODEL, ROOT

TWO_CORES = "OMP_NUM_THREADS=2"


def custom_command(bench, condition, exp):
    sets = {
        "background": "background",
        "cohort": "cohort",
        "enroll": "enroll_1side",
        "test": f"test_{condition}",
        "trials": f"trials_{condition}",
        "audio-root": "",
    }
    options = " ".join(f"--{option} '{bench.data / name}'" for option, name in sets.items())
    return (
        f"{TWO_CORES} svnorm recipe custom {options} --feats-config '{ROOT}/conf/mfcc_sre02.conf' --num-gauss 512 {exp}"
    )


def run_custom(bench, condition, methods):
    exp = Path(f"exp_{condition}_{methods.replace(' ', '_')}")
    run(f"{custom_command(bench, condition, exp)} --methods '{methods}' --sweep false")
    return exp


def timed(what, command):
    """In a new folder. The memory is that of the largest process."""
    shutil.rmtree(f"exp_{what}", ignore_errors=True)
    done = run(command)
    print(f"{what}: {done}\n{done.output}", flush=True)


def libritel(bench):
    timed("demo", f"{TWO_CORES} NUMBA_CACHE_DIR=exp_demo/numba svnorm recipe demo exp_demo")
    for condition, model in (("same", "none"), ("cross", "none"), ("neural", MODEL)):
        command = f"{custom_command(bench, condition.replace('neural', 'cross'), f'exp_{condition}')} --model '{model}'"
        timed(condition, command)
        print(f"{condition} again, with nothing to do: {bench.race(command)[0]}")


def ntimit(bench):
    tree = ntimit_tree(Path("ntimit").resolve(), speakers=630, seconds=3)
    timed("ntimit", f"{TWO_CORES} svnorm recipe ntimit {tree} exp_ntimit")


def nist(bench):
    """SRE 2004 is stood in for by 185 women, with 150 seconds of unbroken speech for each side."""
    sre02 = sre02_tree(Path("sre02").resolve(), men=139, women=191, tests=11, train_seconds=120, seconds=30)
    timed("sre02", f"{TWO_CORES} svnorm recipe sre02 --key {sre02.key} {sre02.root} exp_sre02")
    sre04 = sre04_tree(Path("sre04").resolve(), women=185, men=2, tests=4, seconds=150)
    keys = f"--key {sre04.key} --model-map {sre04.model_map}"
    timed("sre04", f"{TWO_CORES} svnorm recipe sre04 --sre02 {sre02.root} {keys} {sre04.root} exp_sre04")
