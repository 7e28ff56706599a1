"""Features, UBM training and scoring on libritel, beside Kaldi."""

import re
from pathlib import Path

import numpy as np
import soundfile

from svnorm.io.arks import read_kaldi
from svnorm.io.features import read_features
from svnorm.io.models import read_models, read_ubm
from svnorm.io.scores import read_score_file
from svnorm.io.text import read_map
from tests.bench.timing import check, make, run
from tests.support import ROOT

KALDI_MODELS = 20
OUR_FEATURES = "svnorm extract-feats --num-ceps 19 --use-energy --delta-order 1"


def pcm_corpus(bench):
    if not Path("pcm/wav.scp").exists():
        Path("pcm").mkdir(exist_ok=True)
        files = sorted(bench.data.glob("audio/*/*.wav"), key=lambda path: path.stem)
        for path in files:
            soundfile.write(f"pcm/{path.name}", soundfile.read(path, dtype="int16")[0], 8000)
        Path("pcm/wav.scp").write_text("".join(f"{path.stem} pcm/{path.name}\n" for path in files))


def trained(bench):
    for name in ("background", "test_cross", "enroll_8side"):
        options = f"--config '{ROOT}/conf/mfcc_sre02.conf' --audio-root '{bench.data}'"
        make(f"{name}.h5", f"svnorm extract-feats {options} '{bench.data / name}'")
        make(f"{name}.ark", f"svnorm export-feats {name}.h5")
    make("start.h5", "svnorm train-ubm --num-gauss 1024 --num-iters 2 background.h5")
    make("ubm.h5", "svnorm train-ubm --init start.h5 --num-iters 10 background.h5")
    utterances = read_features([Path("background.h5"), Path("enroll_8side.h5")]).roster.ids[:1000]
    Path("model2utt").write_text("".join(f"{name} {name}\n" for name in utterances))
    make("models.h5", "svnorm map-adapt --model2utt model2utt ubm.h5 background.h5 enroll_8side.h5")


def write_kaldi_gmm(path, ubm, means):
    def block(name, values):
        rows = "\n".join(" ".join(map(repr, row)) for row in np.atleast_2d(values).tolist())
        return f"<{name}> [ {rows} ]\n"

    parts = {"WEIGHTS": ubm.weights, "MEANS_INVVARS": means / ubm.variances, "INV_VARS": 1 / ubm.variances}
    Path("gmm.txt").write_text("<DiagGMM>\n" + "".join(block(*part) for part in parts.items()) + "</DiagGMM>\n")
    run(f"gmm-global-copy gmm.txt {path}")


def features(bench):
    pcm_corpus(bench)
    bank = "--sample-frequency=8000 --num-ceps=20 --num-mel-bins=26 --low-freq=200 --high-freq=3700"
    mfcc = f"compute-mfcc-feats {bank} --dither=0 --window-type=hamming scp:pcm/wav.scp"
    run(f"{mfcc} ark:reference.ark")
    kaldi, ours, two, compensated = bench.race(
        f"{mfcc} ark:mfcc.ark;"
        "compute-vad ark:mfcc.ark ark:vad.ark; add-deltas --delta-order=1 ark:mfcc.ark ark:deltas.ark;"
        "apply-cmvn-sliding --center=true ark:deltas.ark ark:cmn.ark;"
        "select-voiced-frames ark:cmn.ark ark,s,cs:vad.ark ark:voiced.ark",
        f"{OUR_FEATURES} pcm feats.h5",
        f"{OUR_FEATURES} --num-threads 2 pcm feats.h5",
        f"{OUR_FEATURES} --rasta --warp-window 3 pcm feats.h5",
        before="rm -f feats.h5 mfcc.ark vad.ark deltas.ark cmn.ark voiced.ark",
    )
    print(f"Kaldi {kaldi}; svnorm {ours}: {kaldi.seconds / ours.seconds:.1f} x")
    print(f"two threads {two}: {ours.seconds / two.seconds:.2f} x")
    print(f"with RASTA and warping {compensated}: {compensated.seconds / ours.seconds:.2f} x the time")
    run(f"{OUR_FEATURES} --no-vad --no-norm-means pcm feats.h5")
    theirs = np.concatenate([matrix for _, matrix in read_kaldi(Path("reference.ark"))])
    mine = read_features([Path("feats.h5")]).frames[:]
    # The two draw their mel filters differently, so the cepstra are alike and not equal.
    unlike = 1 - np.mean([np.corrcoef(mine[:, k], theirs[:, k + 1])[0, 1] for k in range(19)])
    check("1 - mean correlation of the cepstra with Kaldi's", unlike, 0.1)


def training(bench):
    trained(bench)
    start = read_ubm(Path("start.h5"))
    write_kaldi_gmm("0.gmm", start, start.means)
    update = "gmm-global-est --remove-low-count-gaussians=false --min-gaussian-occupancy=2"
    ours = "svnorm train-ubm --init start.h5 --num-iters 10"
    select, kaldi_pass, one, two = bench.race(
        "gmm-gselect --n=30 0.gmm ark:background.ark ark:gselect",
        f"gmm-global-acc-stats --gselect=ark:gselect 0.gmm ark:background.ark acc; {update} 0.gmm acc next.gmm",
        f"{ours} background.h5 trained.h5",
        f"{ours} --num-threads 2 background.h5 trained.h5",
    )
    kaldi = select.seconds + 10 * kaldi_pass.seconds  # Every pass costs Kaldi the same.
    print(f"Kaldi, selecting components once, {kaldi:.1f} s; svnorm {one}: {kaldi / one.seconds:.1f} x")
    print(f"two threads {two}: {one.seconds / two.seconds:.2f} x")
    exact = [
        run(f"gmm-global-acc-stats {n}.gmm ark:background.ark acc; {update} {n}.gmm acc {n + 1}.gmm") for n in range(10)
    ]
    print(f"Kaldi's exact passes: {sum(each.seconds for each in exact):.1f} s")
    theirs = [float(re.search(r"likelihood per frame = (\S+)", each.log)[1]) for each in exact]
    mine = [float(value) for value in re.findall(r"log-likelihood (\S+)", one.log)]
    check("largest gap from their log-likelihood per frame", np.abs(np.subtract(theirs, mine)).max(), 0.01)
    print(f"frames: {read_features([Path('background.h5')]).roster.frames.sum()}")


def scoring(bench):
    trained(bench)
    models, tests = read_models([Path("models.h5")]), read_features([Path("test_cross.h5")])
    ubm, offsets = models.ubm, models.offsets[:KALDI_MODELS]
    for name, means in [("ubm", ubm.means), *enumerate(ubm.means + offsets * ubm.deviations)]:
        write_kaldi_gmm(f"model_{name}.gmm", ubm, means)
    likes = "gmm-global-get-frame-likes --average=true --gselect=ark:top model_$m.gmm ark:test_cross.ark ark,t:likes_$m"
    select, some, one, two = bench.race(
        f"gmm-gselect --n=5 model_ubm.gmm ark:test_cross.ark ark:top; m=ubm; {likes}",
        f"for m in {{0..{KALDI_MODELS - 1}}}; do {likes}; done",
        "svnorm score-trials models.h5 test_cross.h5 scores.h5",
        "svnorm score-trials --num-threads 2 models.h5 test_cross.h5 scores.h5",
        before="rm -f scores.h5",
    )
    kaldi, frames = select.seconds + some.seconds / KALDI_MODELS * len(models.roster), tests.roster.frames.sum()
    print(f"Kaldi {kaldi:.0f} s; svnorm {one}: {kaldi / one.seconds:.0f} x, on {frames} frames")
    print(f"two threads {two}: {one.seconds / two.seconds:.2f} x")
    mine = read_score_file(Path("scores.h5")).values[:, :KALDI_MODELS]
    averages = [read_map(Path(f"likes_{name}"), "id value") for name in ["ubm", *range(KALDI_MODELS)]]
    theirs = np.array([[float(values[test]) for values in averages] for test in tests.roster.ids])
    check("median gap from Kaldi's six-digit scores", np.median(abs(theirs[:, 1:] - theirs[:, :1] - mine)), 2e-4)
    exact = [float64_scores(ubm, offsets[:3], tests.read([row])) for row in range(len(tests))]
    check("largest gap from float64", np.abs(np.array(exact) - mine[:, :3]).max(), 1e-4)


def float64_scores(ubm, offsets, frames):
    frames, precisions = frames.astype(np.float64), 1 / ubm.variances
    distances = frames**2 @ precisions.T - 2 * frames @ (ubm.means * precisions).T + (ubm.means**2 * precisions).sum(1)
    top = np.argpartition(distances / 2 - ubm.log_peaks, 5, axis=1)[:, :5]

    def likelihood(means):
        terms = ubm.log_peaks[top] - ((frames[:, None] - means[top]) ** 2 * precisions[top]).sum(axis=2) / 2
        return np.logaddexp.reduce(terms, axis=1).mean()

    return [likelihood(ubm.means + offset * ubm.deviations) - likelihood(ubm.means) for offset in offsets]
