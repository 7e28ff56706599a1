"""A call of each command that writes a result, on the files of the tiny experiment, without its output."""

from tests.stored.experiment import SMALL

SHARDED = {
    "features": f"extract-feats {SMALL} data/enroll",
    "embeddings": "extract-supervectors vectors/whitening.h5 gmm/feats_enroll.h5",
    "models": "map-adapt gmm/ubm.h5 gmm/feats_enroll.h5",
    "cwhs": "map-adapt --cohorts gmm/cohorts.h5 gmm/ubm.h5 gmm/feats_enroll.h5 gmm/feats_cohort.h5",
    "dense": "score-trials gmm/pool.h5 gmm/feats_enroll.h5",
    "dense-cosine": "score-trials vectors/pool.h5 vectors/enroll.h5",
    "model-tests": "score-trials --test-models vectors/targets.h5 vectors/pool.h5",
    "listed": "score-trials --trials data/trials gmm/targets.h5 gmm/feats_test.h5",
    "listed-cosine": "score-trials --trials data/trials vectors/targets.h5 vectors/test.h5",
    "test-moments": "score-trials --moments test --top 3 gmm/pool.h5 gmm/feats_enroll.h5",
    "model-moments": "score-trials --moments model vectors/targets.h5 vectors/cohort.h5",
    "cohorts": "select-cohorts --method at --size 3 --z-scores gmm/z.h5 --zt-scores gmm/zt.h5",
    "random-cohorts": "select-cohorts --method random --size 3 --targets gmm/targets.h5 --pool gmm/pool.h5",
}
WRITERS = {
    **{name: SHARDED[name] for name in ("features", "embeddings", "models", "dense", "listed", "cohorts")},
    "moments": SHARDED["test-moments"],
    "ubm": "train-ubm --num-gauss 2 --num-iters 1 gmm/feats_enroll.h5",
    "stats": "acc-ubm-stats gmm/ubm.h5 gmm/feats_enroll.h5",
    "update": "update-ubm gmm/ubm.h5 gmm/stats.h5",
    "whitening": "train-whitening gmm/ubm.h5 gmm/feats_enroll.h5",
    "import": "import-embeddings vectors/enroll.h5",
    "export": "export-feats gmm/feats_enroll.h5",
    "enrolment": "enroll-embeddings vectors/enroll.h5",
    "representatives": "make-representatives gmm/clusters.h5 gmm/pool.h5",
    "normalization": "normalize-scores --method t --t-scores gmm/t.h5 gmm/raw.h5",
    "calibration": "train-calibration gmm/as.h5",
    "ratios": "apply-calibration gmm/calibration.h5 gmm/as.h5",
    "merge": "merge-archives gmm/raw.h5",
}
