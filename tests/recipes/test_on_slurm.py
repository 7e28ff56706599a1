import os

import pytest

from tests.corpora.trees import folder_tree
from tests.recipes.running import TINY_UBM, assert_same_scores, data_options, recipe, scores
from tests.support import ROOT, SHARED, svnorm

pytestmark = pytest.mark.skipif(
    not os.environ.get("SVNORM_TEST_SLURM"), reason="needs a real Slurm: run under tests/slurm/with_slurm.sh"
)


@pytest.fixture
def corpus(here):
    """Real speech where it is at hand, and otherwise synthetic voices."""
    libritel = SHARED / "libritel"
    if not libritel.is_dir():
        svnorm("prepare-data folder", folder_tree(here / "audio", speakers=14, seconds=1.0), "data")
        return [*data_options(here / "data"), *TINY_UBM]
    lists = {"background": "background", "cohort": "cohort", "enroll": "enroll_1side", "test": "test_cross"}
    return [
        *(f"--{role}={libritel / name}" for role, name in {**lists, "trials": "trials_cross"}.items()),
        *["--audio-root", libritel, "--feats-config", ROOT / "conf/mfcc_sre02.conf", "--num-gauss=64", "--num-iters=3"],
    ]


def test_one_job_three_jobs_and_slurm_give_the_same_scores(corpus, here):
    options = [*corpus, "--methods", "none t", "--stop-stage", 6]
    recipe("custom", *options, "one")
    shards = [*options, "--ubm", "one/gmm/ubm.h5", "--nj", 3]
    recipe("custom", *shards, "three")
    recipe("custom", *shards, "--cmd", "svnorm run-jobs --slurm --partition main --time 10", "on slurm")
    for name in ("gmm/raw.h5", "gmm/norm/t.h5"):
        for exp in ("three", "on slurm"):
            assert_same_scores(scores(here / exp / name), scores(here / "one" / name))
