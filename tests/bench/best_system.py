"""From the papers' baseline to the default system, one change to a row, with the halves of the speakers apart."""

from pathlib import Path

from svnorm.evaluation.bootstrap import interval, paired_tests
from svnorm.evaluation.crossfit import speaker_folds
from svnorm.evaluation.metrics import DEFAULT_COSTS, evaluate
from svnorm.evaluation.summary import Summarizer
from svnorm.io.scores import read_score_file
from tests.bench.recipes import run_custom
from tests.bench.timing import make, run

UNWHITENED, PLAIN_POSTERIORS = "--total-weight 0 --within-weight 0", "--posterior-power 1"


def verdict(differences):
    return paired_tests([differences])[0][0]


def supervector_scores(exp, trials, name, options, source="gmm"):
    """The default system's steps, on the features of the recipe's folder `source`."""
    feats, out, ubm = exp / source, exp / name, exp / f"ubm256_{source}.h5"
    make(ubm, f"svnorm train-ubm --num-gauss 256 {feats}/feats_background.h5")
    make(f"{out}/whitening.h5", f"svnorm train-whitening {options} {ubm} {feats}/feats_background.h5")
    for side in ("test", "cohort", "enroll"):
        make(f"{out}/{side}.h5", f"svnorm extract-supervectors {out}/whitening.h5 {feats}/feats_{side}.h5")
    make(f"{out}/pool.h5", f"svnorm enroll-embeddings {out}/cohort.h5")
    make(f"{out}/targets.h5", f"svnorm enroll-embeddings {out}/enroll.h5")
    make(f"{out}/raw.h5", f"svnorm score-trials --trials '{trials}' {out}/targets.h5 {out}/test.h5")
    make(f"{out}/t.h5", f"svnorm score-trials {out}/pool.h5 {out}/test.h5")
    make(f"{out}/z.h5", f"svnorm score-trials {out}/targets.h5 {out}/cohort.h5")
    return as_norm(out)


def as_norm(folder):
    sides = f"--t-scores {folder}/t.h5 --z-scores {folder}/z.h5"
    run(f"svnorm normalize-scores --method as --top 75 {sides} {folder}/raw.h5 {folder}/as75.h5")
    return folder / "as75.h5"


def steps(bench):
    for condition in ("same", "cross"):
        exp, trials = run_custom(bench, condition, "none as best"), bench.data / f"trials_{condition}"
        rows = {
            "The papers' GMM-UBM": exp / "gmm/raw.h5",
            "+ AS-norm, top 75": as_norm(exp / "gmm"),
            "+ supervectors and cosine": supervector_scores(exp, trials, "cosine", f"{UNWHITENED} {PLAIN_POSTERIORS}"),
            "+ whitening": supervector_scores(exp, trials, "whitened", PLAIN_POSTERIORS),
            "+ soft posteriors": supervector_scores(exp, trials, "soft", ""),
            "+ wide band, loose VAD": exp / "best/norm/as.h5",
        }
        print(f"\ntrials_{condition}\n| System | Half A | Half B | EER % | minDCF x 100 | Against the row above |")
        summarizer, above = Summarizer([DEFAULT_COSTS], seed=0), None
        for name, path in rows.items():
            above = print_row(summarizer, name, read_score_file(Path(path)), above)
        for name, options in (
            ("whitening", UNWHITENED),
            ("soft posteriors", PLAIN_POSTERIORS),
        ):  # each against the whole
            path = supervector_scores(exp, trials, f"without_{name[:4]}", options, "best")
            print_row(summarizer, f"`best` without {name}", read_score_file(path), above)


def print_row(summarizer, name, scores, above):
    trials = scores.trials
    halves = [evaluate(scores.values[fold.tune], trials.labels[fold.tune]) for fold in speaker_folds(trials)]
    summary = summarizer.summarize("", name, scores)
    cells = [f"{half.eer_percent:.2f} / {100 * half.min_dcf_raw:.2f}" for half in halves]
    values = summary.metrics.eer_percent, 100 * summary.metrics.min_dcf_raw
    for value, replicates in zip(values, summary.replicates * [[1], [100]], strict=True):
        cells.append("{:.2f} ({:.1f} to {:.1f})".format(value, *interval(replicates)))
    cells.append("" if above is None else " / ".join(map(verdict, summary.replicates - above)))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return summary.replicates
