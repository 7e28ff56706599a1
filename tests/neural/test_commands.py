"""Neural embeddings through the commands, with a tiny model."""

from pathlib import Path

import pytest
import soundfile

from svnorm import api
from tests.corpora.trees import speech
from tests.neural.tiny import NEURAL, write_tiny_model
from tests.stored.experiment import assert_same_datasets, copy_experiment, datasets_of, scores_in
from tests.support import refusal, svnorm


@pytest.fixture(autouse=True)
def exp(here, tmp_path_factory):
    copy_experiment(tmp_path_factory, here)
    write_tiny_model("tiny.onnx")


def test_shards_and_threads_change_nothing():
    svnorm("extract-embeddings --model tiny.onnx --num-threads 1 data/enroll whole.h5")
    shards = [f"{number}.h5" for number in range(1, 8)]
    for number, shard in enumerate(shards, 1):
        svnorm(f"extract-embeddings --model tiny.onnx --num-threads 2 --shard {number}/7 data/enroll", shard)
    svnorm("merge-archives", *shards, "merged.h5")
    assert_same_datasets(datasets_of("merged.h5"), datasets_of("whole.h5"), 0)
    assert list(datasets_of("whole.h5")["utterances/bandwidth"]) == [4000] * 5


def test_a_bad_recording_is_named_or_skipped():
    Path("audio/s1-enroll0.wav").write_text("text")
    assert "s1-enroll0" in refusal("extract-embeddings --model tiny.onnx data/enroll out.h5")
    svnorm("extract-embeddings --model tiny.onnx --skip-bad data/enroll out.h5")
    assert len(datasets_of("out.h5")["vectors"]) == 4


def test_embeddings_of_two_models_are_not_mixed():
    write_tiny_model("other.onnx", ("feats", "embs"))
    svnorm("extract-embeddings --model tiny.onnx data/enroll a.h5")
    svnorm("extract-embeddings --model other.onnx data/test b.h5")
    svnorm("enroll-embeddings a.h5 models.h5")
    assert "another network" in refusal("score-trials models.h5 b.h5 -")


@pytest.mark.parametrize("call", ["compare audio/s0-test0.wav audio/s0-test1.wav", "new-system new"])
def test_another_model_gets_no_made_up_ratio(call):
    assert "svnorm recipe folder --model" in refusal(call, "--model tiny.onnx")
    assert "is not a file" in refusal(call, "--model absent.onnx")
    assert "not a whole ONNX model" in refusal(call, "--model data/trials")
    assert not Path("new").exists()


def test_a_system_gives_the_batch_routes_ratios_and_refuses_another_bandwidth():
    for command in NEURAL.strip().splitlines():
        svnorm(command)
    sides = "--t-scores neural/t.h5 --z-scores neural/z.h5"
    svnorm("normalize-scores --method learned --calibration neural/calibration.h5", sides, "neural/raw.h5 llr.h5")
    system, expected = api.System("systems/neural"), pytest.approx([scores_in("llr.h5")["s1", "s2-test0"]], abs=1e-3)
    api.enroll(system, "twin", ["audio/s1-enroll0.wav"])
    assert [api.verify(system, name, ["audio/s2-test0.wav"]) for name in ("s1", "twin")] == [expected] * 2
    soundfile.write("wide.wav", speech("ann", 0, 3, rate=16000, wideband=True), 16000)
    assert "calibrated on none" in refusal("verify systems/neural s0 wide.wav")
