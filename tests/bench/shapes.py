"""Every command on tiny, usual and large inputs, in shapes that nothing was tuned to. One run each, on one thread."""

import time
from pathlib import Path

import numpy as np
import soundfile

from svnorm import api
from svnorm.io.archive import Output
from svnorm.io.features import read_features, write_features
from svnorm.io.groups import write_clusters
from svnorm.io.scores import write_scores
from svnorm.tables.groups import Clusters
from svnorm.tables.roster import Roster
from svnorm.tables.scores import DenseScores
from tests.bench.large_lists import ten_million
from tests.bench.speech import OUR_FEATURES, pcm_corpus, trained
from tests.bench.timing import run

NORMS = ("z", "t", "zt", "s", "as --top 100")


def show(what, command):
    """The runs share a few output names, so each replaces the last one's."""
    print(f"{what}: {run(f'{command} --overwrite')}", flush=True)


def recut(name, count, length, dimension=32):
    """`count` utterances of `length` frames, cut from real features; a larger dimension borrows from later frames."""
    source = read_features([Path("test_cross.h5")])
    frames = source.frames[:]
    frames = np.hstack([frames, np.roll(frames, 7, axis=0)])[:, :dimension]
    starts = np.arange(count) * 997 % (len(frames) - length)
    utterances = ((f"u{n:06}", frames[start : start + length]) for n, start in enumerate(starts))
    write_features(Output(Path(name)), utterances, Roster.of([]), {**source.settings, "dimension": dimension})


def gmm(bench):
    pcm_corpus(bench)
    trained(bench)
    lines = Path("pcm/wav.scp").read_text().splitlines()
    hour = np.concatenate([soundfile.read(line.split()[1], dtype="int16")[0] for line in lines[:500]])[: 3600 * 8000]
    soundfile.write("hour.wav", hour, 8000)
    soundfile.write("eleven.wav", np.tile(hour, 11), 8000)
    corpora = {
        "one": lines[:1],
        "hour": ["hour hour.wav"],
        "eleven": ["eleven eleven.wav"],
        "tenfold": [f"{n}{line}" for n in range(10) for line in lines],
    }
    for name, listing in corpora.items():
        Path(name).mkdir(exist_ok=True)
        Path(name, "wav.scp").write_text("\n".join(listing))
    show("extract-feats, one recording", f"{OUR_FEATURES} one feats.h5")
    show("extract-feats, a one-hour recording", f"{OUR_FEATURES} hour feats.h5")
    show("extract-feats, an 11-hour recording", f"{OUR_FEATURES} eleven feats.h5")
    show("extract-feats, 58 hours", f"{OUR_FEATURES} tenfold feats.h5")
    for name, shape in {"tiny": (5, 300), "short": (2800, 200), "many": (100_000, 200), "long": (1, 360_000)}.items():
        recut(f"{name}.h5", *shape)
    recut("wide.h5", 1000, 377, 60)
    for components, feats in ((64, "background"), (2048, "background"), (1024, "wide")):
        name = f"{components}_{feats}.h5"
        show(
            f"train-ubm, 10 passes, {name}",
            f"svnorm train-ubm --num-gauss {components} --num-iters 10 {feats}.h5 ubm_{name}",
        )
        show(f"map-adapt, {name}", f"svnorm map-adapt ubm_{name} {feats}.h5 models_{name}")
        show(f"score-trials, {name}", f"svnorm score-trials models_{name} {feats}.h5 scores.h5")
    show("train-ubm, 1 pass over 20 million frames", "svnorm train-ubm --init ubm.h5 --num-iters 1 many.h5 trained.h5")
    Path("one_model").write_text("m u000000\n")
    show("map-adapt, one model", "svnorm map-adapt --model2utt one_model ubm.h5 tiny.h5 model.h5")
    show("score-trials, 1 model, 5 utterances", "svnorm score-trials model.h5 tiny.h5 scores.h5")
    show("score-trials, 1 model, 100,000 utterances of 2 s", "svnorm score-trials model.h5 many.h5 scores.h5")
    show("score-trials, 1,000 models, 2,800 utterances of 2 s", "svnorm score-trials models.h5 short.h5 scores.h5")
    show("score-trials, 1,000 models, one hour", "svnorm score-trials models.h5 long.h5 scores.h5")
    models = [line.split()[0] for line in Path("model2utt").read_text().splitlines()]
    tests, generator = read_features([Path("test_cross.h5")]).roster.ids, np.random.default_rng(0)
    pairs = (f"{model} {test}\n" for test in tests for model in generator.choice(models, 11, replace=False))
    Path("sparse").write_text("".join(pairs))
    show(
        "score-trials, 11 of 1,000 models per test",
        "svnorm score-trials --trials sparse models.h5 test_cross.h5 scores.h5",
    )
    show("train-whitening", "svnorm train-whitening ubm_64_background.h5 background.h5 whitening.h5")
    show("extract-supervectors", "svnorm extract-supervectors whitening.h5 test_cross.h5 vectors.h5")
    show("export-feats", "svnorm export-feats test_cross.h5 out.ark")
    show("import-feats", "svnorm import-feats out.ark feats.h5")
    print(f"info: {run('svnorm info many.h5')}")


def cohorts(bench):
    """As many targets as pool models, from synthetic embeddings."""
    generator = np.random.default_rng(0)
    for count in (30, 600, 6000):
        run("rm -f pool.h5 targets.h5 z.h5 zt.h5 e.h5 own.h5")
        for name in ("pool", "targets"):
            vectors = generator.normal(size=(count, 20)) @ np.random.default_rng(1).normal(size=(20, 128))
            np.savez("side.npz", ids=np.array([f"{name}{n:04}" for n in range(count)]), vectors=vectors)
            run(f"svnorm import-embeddings side.npz side.h5; svnorm enroll-embeddings side.h5 {name}.h5; rm side.h5")
        for name, models, tests in (
            ("z", "targets", "pool"),
            ("zt", "pool", "pool"),
            ("e", "pool", "targets"),
            ("own", "targets", "targets"),
        ):
            run(f"svnorm score-trials --test-models {tests}.h5 {models}.h5 {name}.h5")
        sides, enrolment = "--targets targets.h5 --pool pool.h5", "--enroll-scores e.h5 --enroll-scores own.h5"
        show(
            f"cluster-models, {count}",
            f"svnorm cluster-models --num-clusters {count // 6} {sides} --enroll-scores zt.h5 {enrolment} clusters.h5",
        )
        for method in ("smc", "at", "kl", "cwcs", "random"):
            inputs = f"{sides} --z-scores z.h5 --zt-scores zt.h5 {enrolment} --clusters clusters.h5"
            show(
                f"select-cohorts {method}, {count}",
                f"svnorm select-cohorts --method {method} --size {min(30, count // 3)} {inputs} cohorts.h5",
            )


def lists(bench):
    """Ten million trials, with a pool of 600."""
    ten_million()
    generator = np.random.default_rng(0)
    pool = Roster.of(names := [f"pool{n:03}" for n in range(600)], speakers=names)
    models, tests = Roster.of(f"spk{n:04}" for n in range(2000)), Roster.of(f"utt{n:05}" for n in range(5000))
    for name, down, across in (("t", pool, tests), ("z", models, pool), ("zt", pool, pool), ("e", pool, models)):
        values = generator.normal(size=(len(across), len(down))).astype(np.float32)
        write_scores(Output(Path(f"big_{name}.h5")), DenseScores(down, across, values))
    run("svnorm select-cohorts --method at --size 30 --z-scores big_z.h5 --zt-scores big_zt.h5 big_cohorts.h5")
    write_clusters_of(pool, models, generator)
    given = "--t-scores big_t.h5 --z-scores big_z.h5"
    clusters, cohorts = "--clusters big_clusters.h5", "--cohorts big_cohorts.h5"
    methods = (
        *NORMS,
        f"z {cohorts}",
        f"t {cohorts}",
        f"t {cohorts} --top 15",
        f"tc {clusters}",
        f"delta --delta 1 {clusters}",
        f"delta-t --delta 1 {clusters} {cohorts}",
    )
    for method in methods:
        show(
            f"normalize-scores {method}",
            f"svnorm normalize-scores --method {method} {given} --zt-scores big_zt.h5 big_scores.h5 big_norm.h5",
        )
    show("normalize-scores t, text to text", f"svnorm normalize-scores --method t {given} big_scores.txt big_norm.txt")
    show("tune-delta", f"svnorm tune-delta {given} {clusters} big_scores.h5 big_delta.h5")
    show("list-pairs", f"svnorm list-pairs --trials big_trials.h5 {cohorts} big_pairs.h5")
    show("train-calibration", "svnorm train-calibration big_scores.h5 big_calibration.h5")
    show("apply-calibration", "svnorm apply-calibration big_calibration.h5 big_scores.h5 big_llr.h5")
    report = run("svnorm report none=big_scores.h5 t=big_norm.h5 delta=big_delta.h5 big_report")
    print(f"report, 3 systems: {report}")


def write_clusters_of(pool, models, generator):
    everyone = Roster.joined([pool, models], "model")
    in_pool = np.arange(len(everyone)) < len(pool)
    labels = np.concatenate([np.arange(len(pool)) % 100, generator.integers(0, 100, len(models))])
    write_clusters(
        Output(Path("big_clusters.h5")), Clusters(everyone, labels, in_pool, in_pool, np.arange(100), "mean")
    )


def python_interface(bench):
    generator = np.random.default_rng(0)

    def timed(what, call, *arguments, **options):
        start = time.perf_counter()
        call(*arguments, **options)
        print(f"{what}: {time.perf_counter() - start:.3f} s", flush=True)

    for count in (500, 2000):
        closed = generator.normal(size=(count, count)).astype(np.float32)
        own = {"t_scores": closed, "model_speakers": range(count), "pool_speakers": range(count)}
        timed(f"normalize t, a closed set of {count}", api.normalize, "t", closed, **own)
        points, own_speech = generator.normal(size=(count, 20)), {"zt_scores": closed, "enroll_scores": closed}
        clusters = api.cluster_models(count // 6, vectors=(points, points), **own_speech)
        timed(f"normalize tc, a closed set of {count}", api.normalize, "tc", closed, clusters=clusters, **own)
    for models, tests in ((10, 100), (200, 5000), (2000, 5000)):
        shapes = {"t_scores": (600, tests), "z_scores": (models, 600), "zt_scores": (600, 600)}
        tables = {name: generator.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
        labels = np.arange(tests) % models == np.arange(models)[:, None]
        scores, speakers = generator.normal(size=labels.shape) + 3 * labels, range(600)
        for method, options in (("t", {}), ("zt", {}), ("as", {"top": 100})):
            options |= {"pool_speakers": speakers, "impostor_speakers": speakers, **tables}
            timed(f"normalize {method}, {scores.size:,} trials", api.normalize, method, scores, **options)
        timed(
            f"select_cohorts at, {models} models",
            api.select_cohorts,
            "at",
            30,
            z_scores=tables["z_scores"],
            zt_scores=tables["zt_scores"],
        )
        timed(f"evaluate, {scores.size:,} trials", api.evaluate, scores, labels)
        timed(f"calibrate, {scores.size:,} trials", api.calibrate, scores.ravel(), labels.ravel())
