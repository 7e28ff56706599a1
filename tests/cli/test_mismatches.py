"""MethodFiles that do not belong together, degenerate ones, and awkward ids."""

import json
from pathlib import Path

import numpy as np
import pytest

from svnorm.io.ark_writing import ArkTarget, write_ark
from tests.stored.experiment import SMALL, datasets_of, record, scores_in
from tests.support import invoke, refusal, svnorm

pytestmark = pytest.mark.usefixtures("exp")


@pytest.mark.parametrize("inputs", ["gmm/targets.h5 gmm/feats_test.h5", "vectors/targets.h5 vectors/test.h5"])
def test_absent_ids_are_counted_and_skipped_only_on_request(inputs):
    Path("four").write_text(
        "s0 s0-test0 target\ns0 nothing nontarget\nnobody s0-test0 nontarget\ns1 s0-test0 nontarget"
    )
    message = refusal("score-trials --trials four", inputs, "out.h5")
    assert "2 of 4" in message
    assert "'nobody'" in message or "'nothing'" in message
    assert "'s0" in message
    svnorm("score-trials --skip-missing --trials four", inputs, "out.h5")
    assert json.loads(svnorm("info --json out.h5"))["skipped_trials"] == 2
    assert len(scores_in("out.h5")) == 2


def test_absent_ids_in_other_lists():
    Path("model2utt").write_text("m s0-enroll0 nothing\n")
    for call in ("map-adapt gmm/ubm.h5 gmm/feats_enroll.h5", "enroll-embeddings vectors/enroll.h5"):
        assert "'nothing'" in refusal(call, "--model2utt model2utt out.h5")
    assert "20 of 20" in refusal("import-embeddings --data data/test vectors/enroll.h5 out.h5")


def test_awkward_ids_stay_the_same_text():
    ids = ["id01/abc/001.wav", "007", "1e5", "NA", "é", "=1+1", "<b>", "7", "a,b", "it's"]
    Path("odd").mkdir()
    Path("odd/wav.scp").write_text("".join(f"{name} audio/b{row % 8}-cohort0.wav\n" for row, name in enumerate(ids)))
    svnorm("extract-feats", SMALL, "odd odd.h5")
    svnorm("export-feats odd.h5 odd.ark")
    svnorm("import-feats odd.ark back.h5")
    svnorm("extract-supervectors vectors/whitening.h5 odd.h5 vectors.h5")
    Path("vectors.txt").write_text(svnorm("dump vectors.h5"))
    svnorm("import-embeddings vectors.txt imported.h5")
    for name in ("back.h5", "imported.h5"):
        assert list(datasets_of(name)["utterances/ids"]) == sorted(ids)
    svnorm("map-adapt gmm/ubm.h5 odd.h5 models.h5")
    svnorm("score-trials models.h5 odd.h5 scores.txt")
    svnorm("copy-list scores.txt scores.h5")
    assert set(datasets_of("scores.h5")["models/ids"]) == set(datasets_of("scores.h5")["tests/ids"]) == set(ids)


@pytest.mark.parametrize(
    "call",
    [
        "map-adapt gmm/ubm.h5",
        "score-trials gmm/targets.h5",
        "acc-ubm-stats gmm/ubm.h5",
        "train-ubm --init gmm/ubm.h5",
        "train-ubm --init gmm/ubm.h5 --num-iters 0",
        "train-ubm gmm/feats_test.h5",
        "train-whitening gmm/ubm.h5",
        "extract-supervectors vectors/whitening.h5",
    ],
)
def test_features_of_the_same_width_but_other_settings_are_refused(call):
    svnorm("extract-feats --num-mel-bins 20", SMALL, "data/enroll other.h5")
    assert "--num-mel-bins is 20, not 26" in refusal(call, "other.h5 out.h5")


def test_results_of_another_ubm_or_enrolment_are_refused():
    normalize = "normalize-scores --method z --z-scores z.h5 gmm/raw.h5 out.h5"
    svnorm("train-ubm --num-gauss 8 --num-iters 1 gmm/feats_cohort.h5 ubm.h5")
    svnorm("map-adapt ubm.h5 gmm/feats_enroll.h5 models.h5")
    svnorm("score-trials models.h5 gmm/feats_cohort.h5 z.h5")
    assert "different UBMs" in refusal(normalize)
    assert "different UBMs" in refusal("score-trials models.h5 gmm/pool.h5 gmm/feats_test.h5 out.h5")

    record("audio/s0-enroll0.wav", "s0", "another take")
    svnorm("extract-feats", SMALL, "data/enroll again.h5")
    svnorm("map-adapt gmm/ubm.h5 again.h5 models.h5")
    svnorm("score-trials models.h5 gmm/feats_cohort.h5 z.h5")
    assert "'s0'" in refusal(normalize)
    assert "'s0-enroll0'" in refusal("map-adapt gmm/ubm.h5 again.h5 gmm/feats_enroll.h5 out.h5")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("map-adapt gmm/feats_enroll.h5 gmm/ubm.h5", "holds features, not ubm"),
        ("score-trials gmm/targets.h5 vectors/test.h5", "scored on features"),
        ("score-trials vectors/targets.h5 gmm/feats_test.h5", "scored on embeddings"),
        ("score-trials --test-models vectors/pool.h5 gmm/targets.h5", "scored on features"),
        ("score-trials --test-models gmm/pool.h5 vectors/targets.h5", "scored on embeddings"),
        ("score-trials gmm/targets.h5 gmm/pool.h5", "features or embeddings"),
        ("make-representatives gmm/clusters.h5 vectors/pool.h5", "another enrolment"),
        ("train-ubm data/cohort", "data/cohort is not an HDF5 archive"),
        ("train-calibration gmm/t.h5", "label"),
        ("train-ubm --init gmm/ubm.h5 --num-gauss 4 gmm/feats_test.h5", "has 8 components"),
    ],
)
def test_wrong_kinds_of_input(call, reason):
    assert reason in refusal(call, "out.h5")


def test_models_with_and_without_their_own_references_do_not_mix():
    svnorm("map-adapt --cohorts gmm/cohorts.h5 gmm/ubm.h5 gmm/feats_enroll.h5 gmm/feats_cohort.h5 cwhs.h5")
    assert "different" in refusal("score-trials gmm/pool.h5 cwhs.h5 gmm/feats_test.h5 out.h5")


def imported(frames):
    write_ark(ArkTarget(Path("feats.ark")), [("a", frames)])
    svnorm("import-feats feats.ark feats.h5")
    return "feats.h5"


def test_too_few_frames_are_counted():
    message = refusal("train-ubm --num-gauss 64", imported(np.random.default_rng(0).random((10, 3))), "out.h5")
    assert "10 frames" in message
    assert "64" in message


def test_degenerate_features_give_finite_scores():
    frames = np.random.default_rng(0).normal([0, 9999, 0], [0, 1, 1], (400, 3))
    frames[100:] = frames[0]
    svnorm("train-ubm --num-gauss 8 --num-iters 4", imported(frames), "ubm.h5")
    svnorm("map-adapt ubm.h5 feats.h5 models.h5")
    assert (datasets_of("ubm.h5")["ubm/variances"] > 0).all()
    assert np.isfinite(float(svnorm("score-trials models.h5 feats.h5 -").split()[2]))


def test_top_of_one_is_refused_and_one_above_the_pool_takes_it_all():
    call = "score-trials --moments test gmm/pool.h5 gmm/feats_test.h5 out.h5"
    assert "--top" in refusal(call, "--top 1")
    assert "warning" in invoke(call, "--top 99").stderr
    assert svnorm("dump out.h5") == svnorm("dump gmm/moments.h5")
