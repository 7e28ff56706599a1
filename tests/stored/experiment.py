"""A tiny experiment on synthetic voices that leaves an archive of every kind, and three system folders."""

import shlex
import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from svnorm.corpora.voices import Voice
from svnorm.io.archive import Archive
from tests.support import svnorm

BACKGROUND, TARGETS = [f"b{number}" for number in range(8)], [f"s{number}" for number in range(5)]
TAKES = {"cohort": (BACKGROUND, 2), "enroll": (TARGETS, 1), "test": (TARGETS, 4)}
SMALL = "--num-ceps 6 --delta-order 0 --frame-shift 20"
TOP = 5

GMM = f"""
extract-feats {SMALL} data/cohort gmm/feats_cohort.h5
extract-feats {SMALL} data/enroll gmm/feats_enroll.h5
extract-feats {SMALL} data/test gmm/feats_test.h5
train-ubm --num-gauss 8 --num-iters 3 gmm/feats_cohort.h5 gmm/ubm.h5
acc-ubm-stats gmm/ubm.h5 gmm/feats_cohort.h5 gmm/stats.h5
map-adapt gmm/ubm.h5 gmm/feats_cohort.h5 gmm/pool.h5
map-adapt gmm/ubm.h5 gmm/feats_enroll.h5 gmm/targets.h5
score-trials --trials data/trials gmm/targets.h5 gmm/feats_test.h5 gmm/raw.h5
score-trials gmm/pool.h5 gmm/feats_test.h5 gmm/t.h5
score-trials gmm/targets.h5 gmm/feats_cohort.h5 gmm/z.h5
score-trials gmm/pool.h5 gmm/feats_cohort.h5 gmm/zt.h5
score-trials gmm/pool.h5 gmm/feats_cohort.h5 gmm/feats_enroll.h5 gmm/on.h5
score-trials --moments test gmm/pool.h5 gmm/feats_test.h5 gmm/moments.h5
cluster-models --num-clusters 3 --pool gmm/pool.h5 --targets gmm/targets.h5 --enroll-scores gmm/on.h5 gmm/clusters.h5
select-cohorts --method kl --size 3 --targets gmm/targets.h5 --pool gmm/pool.h5 gmm/cohorts.h5
list-pairs --trials data/trials --cohorts gmm/cohorts.h5 gmm/pairs.h5
"""
SUPERVECTORS = """
train-whitening gmm/ubm.h5 gmm/feats_cohort.h5 vectors/whitening.h5
extract-supervectors vectors/whitening.h5 gmm/feats_cohort.h5 vectors/cohort.h5
extract-supervectors vectors/whitening.h5 gmm/feats_enroll.h5 vectors/enroll.h5
extract-supervectors vectors/whitening.h5 gmm/feats_test.h5 vectors/test.h5
enroll-embeddings vectors/cohort.h5 vectors/pool.h5
enroll-embeddings vectors/enroll.h5 vectors/targets.h5
score-trials --trials data/trials vectors/targets.h5 vectors/test.h5 vectors/raw.h5
score-trials vectors/pool.h5 vectors/test.h5 vectors/t.h5
score-trials --test-models vectors/pool.h5 vectors/targets.h5 vectors/z.h5
"""
SUBSYSTEMS = {"gmm": ["gmm"], "vectors": ["vectors"], "fusion": ["gmm", "vectors"]}


def record(path, speaker, take, seconds=2.0, rate=8000):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, Voice.of(speaker, "fm"[ord(speaker[-1]) % 2]).record(take, seconds, rate), rate)


def record_people(folder, speakers=5, takes=10, prefix="p"):
    for speaker in range(speakers):
        for take in range(takes):
            record(f"{folder}/{prefix}{speaker}/{take}.wav", f"{prefix}{speaker}", f"{speaker} {take}")


def write_data():
    for role, (speakers, takes) in TAKES.items():
        utt2spk = {f"{speaker}-{role}{take}": speaker for speaker in speakers for take in range(takes)}
        for name, speaker in utt2spk.items():
            record(f"audio/{name}.wav", speaker, name)
        folder = Path("data", role)
        folder.mkdir(parents=True)
        (folder / "wav.scp").write_text("".join(f"{name} audio/{name}.wav\n" for name in utt2spk))
        (folder / "utt2spk").write_text("".join(f"{name} {speaker}\n" for name, speaker in utt2spk.items()))
    labels = {True: "target", False: "nontarget"}
    trials = [f"{model} {test} {labels[model == own]}\n" for model in TARGETS for test, own in utt2spk.items()]
    Path("data/trials").write_text("".join(trials))


def run_experiment():
    """Into the working directory, with relative paths only."""
    write_data()
    for command in filter(None, (GMM + SUPERVECTORS).splitlines()):
        svnorm(command)
    for part in ("gmm", "vectors"):
        sides = f"--t-scores {part}/t.h5 --z-scores {part}/z.h5"
        svnorm(f"normalize-scores --method as --top {TOP} {sides} {part}/raw.h5 {part}/as.h5")
    for name, parts in SUBSYSTEMS.items():
        scores = " ".join(f"{part}/as.h5" for part in parts)
        svnorm(f"train-calibration {scores} {name}/calibration.h5")
        svnorm(f"apply-calibration {name}/calibration.h5 {scores} {name}/llr.h5")
        svnorm(f"make-system --calibration {name}/calibration.h5 --top {TOP}", *parts, f"systems/{name}")


@cache
def finished_experiment(parent):
    """Made once for all the tests, which work on copies."""
    folder = parent / "experiment"
    folder.mkdir()
    with chdir(folder):
        run_experiment()
    return folder


def copy_experiment(tmp_path_factory, folder):
    shutil.copytree(finished_experiment(tmp_path_factory.getbasetemp()), folder, dirs_exist_ok=True)


def scores_in(path):
    rows = map(shlex.split, svnorm("dump", Path(path)).splitlines())
    return {(model, test): float(score) for model, test, score, *_ in rows}


def datasets_of(path):
    archive = Archive(Path(path))
    return {name: np.asarray(archive.read(name)) for name in archive.dataset_names()}


def assert_same_datasets(found, expected, tolerance=1e-5):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[name], values, tolerance, tolerance, err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], values, err_msg=name)
