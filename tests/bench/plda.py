"""PLDA beside Kaldi's, on synthetic embeddings with uneven counts of recordings."""

from pathlib import Path

import numpy as np

from svnorm.io.scores import read_score_file, read_trials
from svnorm.tables.scores import select_trials
from tests.bench.timing import check, run

DIMENSION = 256


def write_inputs():
    if Path("plda_trials").exists():
        return
    rng = np.random.default_rng(0)
    between = rng.normal(size=(DIMENSION, DIMENSION)) / 16
    # No direction is nearly free of noise, since that gives scores in the millions, which Kaldi prints too coarsely.
    within = np.linspace(0.4, 1.2, DIMENSION)[:, None] * np.linalg.qr(rng.normal(size=(DIMENSION, DIMENSION)))[0]
    for name, speakers, most in (("train", 5000, 39), ("enrol", 1000, 5), ("test", 1000, 1)):
        owners = np.repeat(np.arange(speakers), 1 + np.arange(speakers) % most)
        voices = np.random.default_rng(name == "train").normal(size=(speakers, DIMENSION)) @ between
        vectors = 0.5 + voices[owners] + 2 * rng.normal(size=(len(owners), DIMENSION)) @ within
        ids = [f"s{owner:04}-{name}{row:06}" for row, owner in enumerate(owners)]
        np.savez(f"{name}.npz", ids=ids, vectors=vectors.astype(np.float32) * (1 if name == "train" else 1.2))
        Path(f"{name}.utt2spk").write_text("".join(f"{its} {its[:5]}\n" for its in ids))
        groups = np.split(ids, np.flatnonzero(np.diff(owners)) + 1)
        Path(f"{name}.spk2utt").write_text("".join(f"{own[0][:5]} {' '.join(own)}\n" for own in groups))
        run(f"svnorm import-embeddings --utt2spk {name}.utt2spk {name}.npz {name}.h5")
        run(f"svnorm export-embeddings {name}.h5 {name}.ark")
    Path("plda_trials").write_text("".join(f"s{model:04} {test}\n" for model in range(1000) for test in ids))


def kaldi_scoring(plda, preparation):
    return (
        f"ivector-mean ark:enrol.spk2utt ark:enrol.ark ark:means.ark ark,t:counts;"
        f"ivector-plda-scoring --num-utts=ark:counts {plda} 'ark:cat means.ark | {preparation}' "
        f"'ark:cat test.ark | {preparation}' plda_trials kaldi.txt"
    )


def our_scoring(plda, output="ours.h5"):
    return (
        f"svnorm enroll-embeddings --overwrite --plda {plda} enrol.h5 plda_models.h5;"
        f"svnorm score-trials --overwrite --trials plda_trials plda_models.h5 test.h5 {output}"
    )


def both_scores():
    trials = read_trials(Path("plda_trials"))
    return [select_trials(read_score_file(Path(name)), trials).values for name in ("kaldi.txt", "ours.h5")]


def beside_kaldi(bench):
    write_inputs()
    run("ivector-mean ark:train.ark mean.vec; ivector-mean ark:enrol.ark domain.vec")
    centre, scale = "ivector-subtract-global-mean mean.vec ark:- ark:- |", "ivector-normalize-length ark:- ark:- |"
    kaldi, ours = bench.race(
        f"ivector-compute-plda ark:train.spk2utt 'ark:cat train.ark | {centre} {scale}' plda",
        "svnorm train-plda --kaldi-scoring train.h5 plda.h5",
    )
    print(f"training on 100,000: Kaldi {kaldi}; svnorm {ours}: {kaldi.seconds / ours.seconds:.1f} x")
    kaldi, ours, as_text = bench.race(
        kaldi_scoring("plda", f"{centre} {scale}"), our_scoring("plda.h5"), our_scoring("plda.h5", "ours.txt")
    )
    print(f"a million trials: Kaldi {kaldi}; svnorm {ours}: {kaldi.seconds / ours.seconds:.1f} x; as text {as_text}")
    check("1 - correlation with Kaldi's scores", 1 - np.corrcoef(both_scores())[0, 1], 1e-3)
    run(f"svnorm train-plda --overwrite train.h5 book.h5; {our_scoring('book.h5')}")
    print(f"  the correlation without --kaldi-scoring: {np.corrcoef(both_scores())[0, 1]:.4f}")

    lda = f"{centre} transform-vec transform.mat ark:- ark:- | {scale}"
    run(f"ivector-compute-lda --dim=150 'ark:cat train.ark | {centre}' ark:train.utt2spk transform.mat")
    run(f"ivector-compute-plda ark:train.spk2utt 'ark:cat train.ark | {lda}' plda; {kaldi_scoring('plda', lda)}")
    run(f"svnorm train-plda --overwrite --kaldi-scoring --lda-dim 150 train.h5 lda.h5; {our_scoring('lda.h5')}")
    check("the same with LDA", 1 - np.corrcoef(both_scores())[0, 1], 1e-3)
    run("ivector-copy-plda --binary=false plda plda.txt")
    for file in ("plda.txt", "plda"):
        run(f"svnorm import-plda --overwrite --mean mean.vec --transform transform.mat {file} read.h5")
        run(our_scoring("read.h5"))
        check(f"largest gap from Kaldi's scores, with its own {file}", np.abs(np.subtract(*both_scores())).max(), 1e-3)

    in_domain = lda.replace("mean.vec", "domain.vec")
    run(f"ivector-adapt-plda plda 'ark:cat enrol.ark | {in_domain}' adapted; {kaldi_scoring('adapted', in_domain)}")
    run(f"svnorm adapt-plda read.h5 enrol.h5 adapted.h5; {our_scoring('adapted.h5')}")
    check("largest gap after adaptation", np.abs(np.subtract(*both_scores())).max(), 1e-3)
