"""Cohorts from a pool too large for its scores on itself, on synthetic embeddings."""

from pathlib import Path

import numpy as np

from svnorm.io.groups import read_cohorts
from tests.bench.timing import check, run
from tests.corpora.trees import write_lines
from tests.recipes.running import results

METHODS = "none at kl-t smc-t smc-z cwcs cwcs-online random tc delta delta-t"


def write_corpus(folder, pool, targets):
    """Each speaker has one recording, and each target a test, which meets its own model and ten others."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(192, 192)) / np.arange(1, 193)[:, None] ** 0.5
    voices = rng.normal(size=(pool + targets, 192)) @ mixing
    vectors = np.concatenate([voices, voices[pool:]]) + 3 * rng.normal(size=(pool + 2 * targets, 192))
    names = {
        kind: [f"{kind}{n:06}" for n in range(count)] for kind, count in (("p", pool), ("m", targets), ("t", targets))
    }
    folder.mkdir(exist_ok=True)
    np.savez(folder / "vectors.npz", ids=[*names["p"], *names["m"], *names["t"]], vectors=vectors.astype(np.float32))
    for role, kind in (("pool", "p"), ("targets", "m")):
        write_lines(folder / role / "utt2spk", [f"{name} {name}" for name in names[kind]])
    trials = [
        f"{names['m'][(n + step) % targets]} {test} {'nontarget' if step else 'target'}"
        for n, test in enumerate(names["t"])
        for step in range(11)
    ]
    write_lines(folder / "trials", trials)


def experiment(folder, methods, clusters):
    lists = f"--cohort {folder}/pool --enroll {folder}/targets --trials {folder}/trials"
    options = f"--sweep false --num-clusters {clusters} --cohort-size 30 --methods '{methods}'"
    run(f"rm -rf {folder}/exp")
    return run(f"svnorm recipe embeddings --embeddings {folder}/vectors.npz {lists} {options} {folder}/exp")


def hundred_thousand(bench):
    folder = Path("pool100000")
    write_corpus(folder, 100_000, 1000)
    done = experiment(folder, METHODS, 300)
    print(f"the embeddings recipe on one core, with {METHODS}: {done}")
    check("GB of its largest process", done.megabytes / 1024, 4)
    print("  EER %:", {method: row["eer_percent"] for method, row in results(folder / "exp").items()})
    models = f"--overwrite --targets {folder}/exp/cosine/targets.h5 --pool {folder}/exp/cosine/pool.h5"
    print(f"cluster-models: {run(f'svnorm cluster-models --num-clusters 300 {models} {folder}/clusters.h5')}")
    for rule in ("at", "cwcs", "kl", f"smc --clusters {folder}/clusters.h5"):
        print(
            f"{rule.split()[0]}: {run(f'svnorm select-cohorts --size 30 --method {rule} {models} {folder}/chosen.h5')}"
        )

    folder, own = Path("pool10000"), "pool10000/exp/cosine"
    write_corpus(folder, 10_000, 1000)
    experiment(folder, "at cwcs", 30)
    for rule in ("at", "cwcs"):
        models = f"--targets {own}/targets.h5 --pool {own}/pool.h5"
        run(f"svnorm select-cohorts --overwrite --size 30 --method {rule} {models} {folder}/chosen.h5")
        sampled, whole = (
            read_cohorts(Path(path)).members for path in (folder / "chosen.h5", f"{own}/cohorts/{rule}.h5")
        )
        shared = (sampled[:, :, None] == whole[:, None]).any(axis=2).mean()
        normalize = f"svnorm normalize-scores --method {rule} --cohorts {folder}/chosen.h5 --t-scores {own}/t.h5"
        metrics = run(
            f"{normalize} --overwrite {own}/raw.h5 {folder}/norm.h5; svnorm compute-eer {folder}/norm.h5"
        ).output
        eers = metrics.partition("EER %")[2].split()[0], results(folder / "exp")[rule]["eer_percent"]
        print(f"{rule}, a pool of 10,000: {shared:.0%} of the members stay; EER {eers[0]}% against {eers[1]}%")
