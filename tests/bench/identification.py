"""Searching the top 20 of 100 clusters against searching everyone, and how soon verify answers."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from svnorm import api
from svnorm.io.archive import Output
from svnorm.io.features import read_features, write_features
from svnorm.io.scores import read_score_file, write_trials
from svnorm.io.text import read_map
from svnorm.tables.roster import Roster
from svnorm.tables.scores import select_trials
from tests.bench.recipes import run_custom
from tests.bench.timing import check, make, run

MANY = 10_000


def identify(bench):
    exp = run_custom(bench, "same", "none best")
    with_batch_commands(bench, exp / "gmm")
    with_a_system(bench, exp / "system")


def with_batch_commands(bench, gmm):
    """GMM models of libritel's 324 speakers, and then of 10,000 short cuts of its speech, for the time alone."""
    source = read_features([gmm / "feats_background.h5"])
    frames = source.frames[:]
    cuts = ((f"cut{n:05}", frames[n * 36 : n * 36 + 150]) for n in range(MANY))
    write_features(Output(Path("cuts.h5")), cuts, Roster.of([]), source.settings)
    for count, speech in ((324, f"{gmm}/feats_cohort.h5 {gmm}/feats_enroll.h5"), (MANY, "cuts.h5")):
        models, tests = f"id_models{count}.h5", gmm / "feats_test.h5"
        make(models, f"svnorm map-adapt {gmm}/ubm.h5 {speech}")
        make(f"id_self{count}.h5", f"svnorm score-trials --num-threads 2 {models} {speech}")
        for representative in ("mean", "nearest") if count < MANY else ("mean",):
            run("rm -f id_clusters.h5 id_representatives.h5 id_full.h5 id_ranks.h5 id_pairs.h5 id_short.h5 id_top.h5")
            run(
                f"svnorm cluster-models --num-clusters 100 --representative {representative} --pool {models} "
                f"--enroll-scores id_self{count}.h5 id_clusters.h5"
            )
            full, short = bench.race(
                f"svnorm score-trials {models} {tests} id_full.h5",
                f"svnorm score-trials --clusters id_clusters.h5 {models} {tests} id_short.h5",
            )
            ratio = full.seconds / short.seconds
            print(f"GMM, {count} models, {representative}: full {full}; by clusters {short}: {ratio:.2f} x")
            check_same_scores("id_short.h5", "id_full.h5")
            if count < MANY:  # At this size the command above scores everyone.
                run(
                    f"svnorm make-representatives id_clusters.h5 {models} id_representatives.h5;"
                    f"svnorm score-trials id_representatives.h5 {tests} id_ranks.h5;"
                    "svnorm list-pairs --cluster-percent 20 --clusters id_clusters.h5 --cluster-scores id_ranks.h5 "
                    f"id_pairs.h5; svnorm score-trials --trials id_pairs.h5 {models} {tests} id_top.h5"
                )
                print(f"  right: full {accuracy('id_full.h5'):.1%}, top clusters {accuracy('id_top.h5'):.1%}")
        with_cohorts(bench, gmm, gmm / "pool.h5" if count < MANY else models)


def with_cohorts(bench, gmm, pool):
    """T-norm's scores for cohorts of 30, where each test meets 11 models."""
    raw = read_score_file(gmm / "raw.h5").trials
    places = np.concatenate(
        [own[:11] for own in (np.flatnonzero(raw.test_rows == row) for row in range(len(raw.tests)))]
    )
    write_trials(Output(Path("id_trials.h5")), raw[places])
    run("rm -f id_cohorts.h5 id_pairs.h5 id_full.h5 id_short.h5")
    run(f"svnorm select-cohorts --method kl --size 30 --targets {gmm}/targets.h5 --pool {pool} id_cohorts.h5")
    full, short = bench.race(
        f"svnorm score-trials {pool} {gmm}/feats_test.h5 id_full.h5",
        f"svnorm score-trials --trials id_trials.h5 --cohorts id_cohorts.h5 {pool} {gmm}/feats_test.h5 id_short.h5",
    )
    print(f"T-norm's scores, {pool}: the pool {full}; only cohorts {short}: {full.seconds / short.seconds:.2f} x")
    check_same_scores("id_short.h5", "id_full.h5")


def check_same_scores(some, whole):
    listed = read_score_file(Path(some)).as_pairs()
    expected = select_trials(read_score_file(Path(whole)), listed.trials).values
    check("largest gap from the full search's scores", np.abs(listed.values - expected).max(), 1e-4)


def accuracy(path):
    scores = read_score_file(Path(path))
    grid = scores.grid(np.arange(len(scores.models)), np.arange(len(scores.tests)))
    return np.mean(scores.models.speakers[np.nanargmax(grid, axis=1)] == scores.tests.speakers)


def with_a_system(bench, folder):
    shutil.rmtree("id_system", ignore_errors=True)
    system = api.System(shutil.copytree(folder, "id_system"))
    for utterance, path in read_map(bench.data / "cohort/wav.scp", "id path").items():
        api.enroll(system, utterance.partition("-")[0], [bench.data / path])
    tests = [bench.data / path for path in read_map(bench.data / "test_same/wav.scp", "id path").values()]
    soundfile.write("ten.wav", np.concatenate([soundfile.read(path)[0] for path in tests[:2]])[:80_000], 8000)
    print(f"verify, ten seconds of audio: {bench.race(f'svnorm verify id_system {tests[0].parent.name} ten.wav')[0]}")

    def compare(count):
        print(f"cluster-speakers, {count}: {run('svnorm cluster-speakers --num-clusters 100 id_system')}")
        full, short = bench.race(
            "svnorm identify id_system ten.wav", "svnorm identify --top-clusters 20 id_system ten.wav"
        )
        print(f"identify, {count} speakers: full {full}; top clusters {short}: {full.seconds / short.seconds:.2f} x")

    compare(324)
    for top_clusters in (None, 20):
        found = api.identify(system, tests, 1, top_clusters)
        right = np.mean([best[0][0] == path.parent.name for best, path in zip(found, tests, strict=True)])
        print(f"  right with top_clusters={top_clusters}: {right:.1%}")
    snapshot = system.current()
    real, generator = [snapshot.read_speaker(path) for path in snapshot.speaker_paths()], np.random.default_rng(0)

    def build_mixture(number):
        """Mix two real speakers. Only the time of the search is measured."""
        first, second = generator.choice(real, 2)
        mixture = (0.8 * first.models[0].parameters + 0.6 * second.models[0].parameters).astype(np.float32)
        return replace(first, name=f"mixture{number}", models=[replace(first.models[0], parameters=mixture)])

    snapshot.write_speakers(map(build_mixture, range(MANY - len(real))))
    compare(MANY)
