"""A calibration is never lost, and never applied to scores or speech that it was not made for."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from svnorm import api
from svnorm.parallel import one_blas_thread
from tests.neural.tiny import NEURAL, write_tiny_model
from tests.stored.experiment import record, record_people, scores_in
from tests.support import MODEL, ROOT, invoke, refusal, svnorm
from tests.system.scenarios import TEST, create_default_system
from tests.system.test_real_speech import recordings

pytestmark = pytest.mark.usefixtures("exp")


@pytest.fixture
def learners(shared):
    return list(recordings(shared / "learners/test").values())[:6]


def copy_recordings(speakers, pattern):
    for speaker_index, paths in enumerate(speakers):
        for take_index, path in enumerate(paths[:4]):
            copy = Path(pattern.format(speaker=speaker_index, take=take_index) + path.suffix)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)


def test_calibration_is_restored_after_two_adaptations(learners):
    copy_recordings(learners, "people/{speaker}/{take}")
    system, test = create_default_system("office"), learners[0][5:6]
    api.enroll(system, "first", learners[0][4:5])
    assert "no calibration to restore" in refusal("calibrate-system --restore office")
    api.calibrate_system(system, "people")
    expected = api.verify(system, "first", test), api.info(system)
    assert "--restore" in invoke("adapt-system office people").stderr
    api.adapt_system(system, "people")
    assert api.verify(system, "first", test) != expected[0]
    svnorm("calibrate-system --restore office")
    assert (api.verify(system, "first", test), api.info(system)) == expected


def test_calibration_is_restored_with_the_adapted_pool_that_it_was_fitted_to():
    record_people("people")
    record_people("others", takes=1, prefix="q")
    system = api.System("systems/fusion")
    api.adapt_system(system, "people")
    api.calibrate_system(system, "people")
    expected = api.verify(system, "s0", [TEST])
    api.adapt_system(system, "others")
    assert api.verify(system, "s0", [TEST]) != pytest.approx(expected, abs=1e-3)
    api.restore_calibration(system)
    assert api.verify(system, "s0", [TEST]) == pytest.approx(expected, abs=1e-4)
    assert len(list(system.folder.glob("heap-*"))) == 1


def test_default_system_refuses_directories_of_days(learners):
    copy_recordings(learners, "days/day{take}/{speaker}")
    expected = api.info(system := create_default_system("office"))
    assert "sorted by speaker" in refusal("calibrate-system office days")
    assert api.info(system) == expected


@pytest.mark.parametrize("speaker_count", [1, 10])
def test_trained_system_refuses_directories_of_days(speaker_count):
    for day in range(5):
        for index in range(10):
            record(f"days/day{day}/{index}.wav", f"p{index % speaker_count}", f"{day} {index}")
    expected = Path("systems/vectors/system.json").read_bytes()
    assert "sorted by speaker" in refusal("calibrate-system systems/vectors days")
    assert Path("systems/vectors/system.json").read_bytes() == expected


def test_shipped_calibration_requires_compensated_scores(learners):
    create_default_system("office")
    Path("pair").mkdir()
    Path("pair/wav.scp").write_text(f"a {learners[1][0]}\nb {learners[1][1]}\n")
    with one_blas_thread():  # As in the executable. Other sums would round differently in the 8-bit model.
        svnorm("extract-embeddings --model", MODEL, "pair pair.h5")
    for name, option in {"plain": "", "centered": "--compensate --center pair.h5", "right": "--compensate"}.items():
        svnorm("enroll-embeddings", option, f"pair.h5 {name}_models.h5")
        svnorm(f"score-trials {name}_models.h5 pair.h5 {name}.h5")
    svnorm("apply-calibration office/calibration.h5 right.h5 llr.h5")
    assert scores_in("llr.h5")["a", "b"] == pytest.approx(api.compare(*learners[1][:2], model=MODEL), abs=1e-3)
    # The same calibration as format version 3 stored it, without a space.
    for calibration in (Path("office/calibration.h5"), ROOT / "tests/stored/v3-shipped/calibration.h5"):
        assert "compensate is false and true" in refusal("apply-calibration", calibration, "plain.h5 wrong.h5")
        assert "center is true and false" in refusal("apply-calibration", calibration, "centered.h5 wrong.h5")
        svnorm("apply-calibration --overwrite", calibration, "right.h5 llr.h5")


def test_calibrated_scores_are_not_calibrated_again():
    assert "calibrated and" in refusal("apply-calibration gmm/calibration.h5 gmm/llr.h5 twice.h5")


@pytest.mark.parametrize("order", [("gmm", "neural"), ("neural", "gmm")], ids="+".join)
def test_fusion_checks_do_not_depend_on_the_order(order):
    write_tiny_model("tiny.onnx")
    for command in NEURAL.strip().splitlines()[:-2]:
        svnorm(command)
    sides = "--t-scores neural/t.h5 --z-scores neural/z.h5"
    svnorm("normalize-scores --method as --top 5", sides, "neural/raw.h5 neural/as.h5")
    svnorm("train-calibration", *(f"{name}/as.h5" for name in order), "fused.h5")
    svnorm("make-system --calibration fused.h5 --top 5", *order, "fused")
    samples = soxr.resample(soundfile.read(TEST)[0], 8000, 16000)
    noise = np.diff(np.random.default_rng(0).normal(0, 0.01, len(samples) + 4), 4)  # Mostly above 4 kHz.
    soundfile.write("wideband.wav", samples + noise * (np.arange(len(samples)) % 8000 < 4000), 16000)
    assert "is wideband speech" in refusal("verify fused s0 wideband.wav")
    svnorm("verify fused s0", TEST)
    likeness = json.loads(Path("fused/system.json").read_text())["target_likeness"]
    assert likeness[order.index("gmm")] == api.System("systems/gmm").current().manifest.target_likeness[0]
