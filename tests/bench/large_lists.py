"""Metrics on ten million trials and AS-norm at the size of VoxCeleb1-E, on synthetic scores and embeddings."""

import json
from pathlib import Path

import numpy as np

from svnorm.io.archive import Output
from svnorm.io.scores import read_score_file, write_scores, write_trials
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores
from svnorm.tables.trials import Trials
from tests.bench.timing import check, make


def ten_million():
    """2,000 models on 5,000 tests, in random order."""
    if Path("big_joined").exists():
        return
    generator = np.random.default_rng(0)
    tests, models = np.divmod(generator.permutation(10_000_000).astype(np.int32), 2000)
    labels = tests % 2000 == models
    rosters = Roster.of(f"spk{n:04}" for n in range(2000)), Roster.of(f"utt{n:05}" for n in range(5000))
    trials = Trials(*rosters, models, tests, labels)
    values = (generator.normal(size=len(labels)) + 3 * labels).astype(np.float32)
    for suffix in (".h5", ".txt"):
        write_trials(Output(Path(f"big_trials{suffix}")), trials)
        write_scores(Output(Path(f"big_scores{suffix}")), PairScores(trials, values))
    make("big_joined", "paste -d ' ' big_scores.txt big_trials.txt | cut -d ' ' -f 3,6 >")


def eer(bench):
    ten_million()
    forms = {
        "archives": "big_scores.h5 big_trials.h5",
        "an archive and a text trial list": "big_scores.h5 big_trials.txt",
        "Kaldi's joined text": "big_joined",
        "two text lists": "big_scores.txt big_trials.txt",
    }
    kaldi, *ours = bench.race(
        "compute-eer big_joined", *(f"svnorm compute-eer --json {files}" for files in forms.values())
    )
    print(f"Kaldi {kaldi}")
    for form, one in zip(forms, ours, strict=True):
        print(f"svnorm from {form} {one}: {kaldi.seconds / one.seconds:.1f} x")
    gaps = [abs(json.loads(one.output)["eer_percent"] - float(kaldi.output)) for one in ours]
    check("gap from Kaldi's EER, in points", max(gaps), 0.03)


def voxceleb_sized():
    if Path("vox_trials").exists():
        return
    generator = np.random.default_rng(0)
    speakers = np.arange(145_000) % 1250
    ids = np.array([f"id{speaker:05}/video{n // 1250:03}/00001.wav" for n, speaker in enumerate(speakers)])
    vectors = generator.normal(size=(1250, 256))[speakers] + 2 * generator.normal(size=(145_000, 256))
    np.savez("vox.npz", ids=ids, vectors=vectors.astype(np.float32))
    cohort = generator.normal(size=(6000, 256)).astype(np.float32)
    np.savez("vox_cohort.npz", ids=np.array([f"cohort{n:04}" for n in range(6000)]), vectors=cohort)
    models = np.repeat(np.arange(145_000), 4)
    steps = np.tile([1250, 1, 2500, 627], 145_000) + 1250 * 4 * generator.integers(0, 25, len(models))
    tests = (models + steps) % 145_000
    lines = (f"{int(speakers[a] == speakers[b])} {ids[a]} {ids[b]}\n" for a, b in zip(models, tests, strict=True))
    Path("vox_trials").write_text("".join(lines))


def as_norm(bench):
    voxceleb_sized()
    usual, importing, ours = bench.race(
        f"python '{Path(__file__).with_name('usual_as_norm.py')}' vox.npz vox_cohort.npz vox_trials 300 usual.txt",
        "svnorm import-embeddings vox.npz vox.h5; svnorm import-embeddings vox_cohort.npz vox_cohort.h5",
        "svnorm score-trials --trials vox_trials vox.h5 vox.h5 vox_raw.h5;"
        "svnorm score-trials --moments test --top 300 vox_cohort.h5 vox.h5 vox_moments.h5;"
        "svnorm normalize-scores --method as --t-scores vox_moments.h5 --z-scores vox_moments.h5 vox_raw.h5 vox_as.h5",
    )
    print(f"the usual script {usual}; svnorm {ours}: {usual.seconds / ours.seconds:.2f} x")
    print(
        f"importing the embeddings {importing}; with that, {usual.seconds / (ours.seconds + importing.seconds):.2f} x"
    )
    theirs, mine = read_score_file(Path("usual.txt")), read_score_file(Path("vox_as.h5"))
    check("largest gap from the script's scores", np.abs(theirs.values - mine.values).max(), 1e-3)
