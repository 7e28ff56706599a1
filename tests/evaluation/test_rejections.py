"""Trials without speech, from the archives of features to the metrics."""

import json
from pathlib import Path

import numpy as np
import pytest

from svnorm.evaluation.metrics import Costs, evaluate
from svnorm.io.archive import Archive
from svnorm.io.scores import read_score_file
from tests.corpora.trees import speech, write_audio, write_lines
from tests.neural.tiny import write_tiny_model
from tests.stored.experiment import SMALL, copy_experiment
from tests.support import invoke, refusal, svnorm

SILENCE = np.zeros(8000)
NOISE = np.random.default_rng(0).normal(0, 0.01, 8000)


def compute_metrics(*arguments):
    return json.loads(svnorm("compute-eer --json", *arguments))


def write_data_directory(recordings):
    """Write `data` with a speaker for each of `recordings`."""
    paths = [write_audio(Path(f"u{index:02}.wav"), samples) for index, samples in enumerate(recordings)]
    write_lines(Path("data/wav.scp"), [f"{path.stem} {path}" for path in paths])


@pytest.fixture(params=[f"extract-feats {SMALL}", "extract-embeddings --model tiny.onnx"], ids=["mfcc", "neural"])
def extract(request, here):
    write_tiny_model("tiny.onnx")
    return request.param


def test_extraction_lists_recordings_without_speech_whole_and_in_shards(extract):
    write_data_directory([SILENCE, NOISE, *[speech("ann", "a", 0.6)] * 27, NOISE[:40]])
    result = invoke(extract, "data whole.h5")
    assert result.exit_code == 0 and "3 of 30 utterances hold no speech" in result.stderr
    assert list(Archive(Path("whole.h5")).roster("no_speech").ids) == ["u00", "u01", "u29"]
    for shard in (1, 2, 3):
        svnorm(extract, f"--shard {shard}/3 data {shard}.h5")
    svnorm("merge-archives 1.h5 2.h5 3.h5 merged.h5")
    assert Archive(Path("merged.h5")).content_id == Archive(Path("whole.h5")).content_id


def test_limit_applies_to_whole_directory(extract):
    write_data_directory([SILENCE, *[speech("ann", "a", 0.6)] * 4, SILENCE])
    message = "2 utterances hold no speech, and the limit for their data directory is 1"
    assert message in refusal(extract, "data whole.h5")
    for shard in (1, 2):
        svnorm(extract, f"--shard {shard}/2 data {shard}.h5")
        svnorm(extract, f"--skip-bad --shard {shard}/2 data unlimited{shard}.h5")
    assert message in refusal("merge-archives 1.h5 2.h5 merged.h5")
    svnorm("merge-archives unlimited1.h5 unlimited2.h5 merged.h5")
    assert list(Archive(Path("merged.h5")).roster("no_speech").ids) == ["u00", "u05"]


@pytest.fixture
def experiment(here, tmp_path_factory):
    """The tiny experiment with scores in `raw.h5`, where the test s0-test0 is silent."""
    copy_experiment(tmp_path_factory, here)
    sources = dict(map(str.split, Path("data/test/wav.scp").read_text().splitlines()))
    write_audio(Path(sources["s0-test0"]), SILENCE)
    svnorm(f"extract-feats {SMALL} data/test test.h5")
    svnorm("score-trials --trials data/trials gmm/targets.h5 test.h5 raw.h5")


@pytest.mark.usefixtures("experiment")
def test_rejected_trials_count_as_lowest_scores():
    lines = svnorm("copy-list gmm/raw.h5 -").splitlines()
    rows = [
        (model, test, -1e6 if test == "s0-test0" else score, label)
        for model, test, score, label in map(str.split, lines)
    ]
    write_lines(Path("floored"), ["{} {} {} {}".format(*row) for row in rows])
    write_lines(Path("groups"), [f"s{index} {'first' if index == 0 else 'others'}" for index in range(5)])
    options = "--cost-set sre16 --by groups"
    expected, actual = compute_metrics(options, "floored"), compute_metrics(options, "raw.h5")
    for key in ("eer_percent", "min_dcf", "act_dcf", "num_target", "num_nontarget", "equalized_min_primary"):
        assert actual[key] == pytest.approx(expected[key])
    assert actual["by"]["first"]["miss_at_eer_percent"] >= 25
    assert (actual["no_speech_tests"], actual["rejected_trials"], actual["skipped_trials"]) == (1, 5, 0)
    assert [group["rejected_trials"] for group in actual["by"].values()] == [1, 4]
    assert compute_metrics(options, "raw.h5 data/trials") == actual


@pytest.mark.usefixtures("experiment")
def test_rejections_survive_shards_and_trial_archives():
    expected = compute_metrics("raw.h5")
    for shard in (1, 2):
        svnorm(f"score-trials --shard {shard}/2 --trials data/trials gmm/targets.h5 test.h5 {shard}.h5")
    svnorm("merge-archives 1.h5 2.h5 merged.h5")
    assert Archive(Path("merged.h5")).content_id == Archive(Path("raw.h5")).content_id
    svnorm("copy-list --trials raw.h5 key.h5")
    assert "5 trials without speech have no line" in invoke("copy-list raw.h5 scores.txt").stderr
    assert compute_metrics("1.h5 2.h5") == expected
    assert compute_metrics("scores.txt key.h5") == pytest.approx(expected)
    assert compute_metrics("gmm/raw.h5 key.h5")["rejected_trials"] == 0
    assert "--skip-missing" in refusal("compute-eer scores.txt data/trials")
    assert "another finds no speech" in refusal("compute-eer raw.h5 gmm/raw.h5")


@pytest.mark.usefixtures("experiment")
@pytest.mark.parametrize("order", ["{} vectors/raw.h5", "vectors/raw.h5 {}"])
def test_fusion_rejects_what_one_system_rejects(order):
    systems = order.format("raw.h5")
    lines = Path("data/trials").read_text().splitlines()
    write_lines(Path("with_speech"), [line for line in lines if "s0-test0" not in line])
    svnorm("train-calibration --quality duration", order.format("gmm/raw.h5"), "fusion.h5")
    svnorm("apply-calibration fusion.h5", systems, "fused.h5")
    svnorm("apply-calibration --trials with_speech fusion.h5", systems, "expected.h5")
    assert np.array_equal(read_score_file(Path("fused.h5")).values, read_score_file(Path("expected.h5")).values)
    assert compute_metrics("fused.h5")["rejected_trials"] == 5


@pytest.mark.usefixtures("experiment")
def test_utterance_pairs_are_rejected_if_either_side_has_no_speech():
    pairs = ["1 s0-test0 s0-test1", "1 s0-test1 s0-test0", "1 s0-test1 s0-test2", "0 s0-test1 s1-test0"]
    write_lines(Path("pairs"), pairs)
    svnorm("extract-supervectors vectors/whitening.h5 test.h5 all.h5")
    svnorm("validate-data --embeddings all.h5 --trials pairs")
    svnorm("import-embeddings --trials pairs all.h5 subset.h5")
    svnorm("enroll-embeddings --per-utterance subset.h5 models.h5")
    for models in ("models", "subset"):
        svnorm(f"score-trials --trials pairs {models}.h5 subset.h5 {models}_scores.h5")
        metrics = compute_metrics(f"{models}_scores.h5")
        assert [metrics[key] for key in ("num_target", "no_speech_models", "no_speech_tests")] == [3, 1, 1]


def test_no_threshold_accepts_rejections():
    scores, labels = np.array([-np.inf, 1, 2, 3, -np.inf, 0]), np.array([1, 1, 1, 1, 0, 0], bool)
    metrics = evaluate(scores, labels, Costs(0.9, 1, 1), allow_rejections=True)
    assert metrics.min_dcf_raw == pytest.approx(0.9 / 4) and metrics.eer_percent == 25
    assert metrics.cllr == pytest.approx(evaluate(np.maximum(scores, 0), labels).cllr)
    assert metrics.min_cllr == pytest.approx((1 / 4 + 1 / 2) / 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("nontarget", [0.5, -np.inf])
def test_group_may_have_only_rejected_targets(nontarget):
    metrics = evaluate(np.array([-np.inf, nontarget]), np.array([True, False]), allow_rejections=True)
    assert (metrics.eer_percent, metrics.min_dcf) == (100, 1) and np.isfinite(
        [metrics.threshold, metrics.min_cllr]
    ).all()
