"""Every method of the catalogue as a system, on every back end."""

import shutil
from contextlib import chdir
from functools import partialmethod
from pathlib import Path

import pytest

from svnorm import api
from svnorm.backends.gmm.models import GmmModels
from svnorm.planning.jobs import STEPS
from svnorm.system.subsystem import Subsystem
from tests.stored.experiment import TARGETS, datasets_of, finished_experiment, record_people, scores_in
from tests.support import refusal, svnorm

SIZES = "--cohort-size 3 --num-clusters 3 --top 5 --fewest-models 3 --paper-delta 0.2 --no-sweep"
BACK_ENDS = {"gmm": "gmm", "vectors": "cosine", "plda": "plda"}
SYSTEMS = [
    (folder, method.name)
    for folder, back_end in BACK_ENDS.items()
    for method in api.CATALOGUE.values()
    if method.works_on(back_end) and not method.folder
]
TESTS = [f"audio/{speaker}-test1.wav" for speaker in TARGETS]


def run_plan(folder, methods, *steps):
    options = f"--back-end {BACK_ENDS[folder]} --methods '{methods}' --system {methods.split()[0]} {SIZES}"
    for step in steps:
        for command in svnorm("plan-methods", options, step, f". {folder}=data/trials").splitlines():
            svnorm(command.removeprefix("svnorm "))


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    exp = shutil.copytree(finished_experiment(tmp_path_factory.getbasetemp()), tmp_path_factory.mktemp("all") / "exp")
    with chdir(exp):
        Path("gmm/clusters.h5").unlink()
        shutil.copytree("vectors", "plda", ignore=shutil.ignore_patterns("pool*", "targets*", "raw*", "[tz].h5", "as*"))
        svnorm("train-plda --lda-dim 6 plda/cohort.h5 plda.h5")
        svnorm("enroll-embeddings --plda plda.h5 plda/cohort.h5 plda/pool.h5")
        svnorm("enroll-embeddings --plda plda.h5 plda/enroll.h5 plda/targets.h5")
        for folder in BACK_ENDS:
            run_plan(folder, " ".join(method for its, method in SYSTEMS if its == folder), *STEPS)
        record_people("people")
    return exp


@pytest.fixture
def exp(scored, here):
    shutil.copytree(scored, here, dirs_exist_ok=True)


def batch_ratios(model):
    """From the scores that the system was calibrated on."""
    calibrated_on = svnorm("info calibration.h5").partition("train-calibration ")[2].partition(" calibration.h5")[0]
    if "--t-scores" in calibrated_on:
        svnorm("normalize-scores --overwrite --method learned --calibration calibration.h5", calibrated_on, "llr.h5")
    else:
        svnorm("apply-calibration --overwrite calibration.h5", calibrated_on, "llr.h5")
    return pytest.approx([scores_in("llr.h5")[model, Path(test).stem] for test in TESTS], abs=2e-3)


@pytest.mark.parametrize(("folder", "method"), SYSTEMS)
def test_verify_gives_the_batch_routes_score(exp, folder, method):
    run_plan(folder, method, "system")
    system = api.System("system")
    for name in TARGETS[:2]:
        expected = batch_ratios(name)
        assert api.verify(system, name, TESTS) == expected
        api.enroll(system, name, [f"audio/{name}-enroll0.wav"], replace=True)
        assert api.verify(system, name, TESTS) == expected
        assert [dict(ranking)[name] for ranking in api.identify(system, TESTS)] == expected


@pytest.mark.parametrize(("folder", "method"), SYSTEMS)
def test_every_system_can_be_adapted_and_calibrated_again(exp, folder, method):
    run_plan(folder, method, "system")
    system = api.System("system")
    api.enroll(system, "twin", ["audio/s0-enroll0.wav"])
    before = api.verify(system, "twin", TESTS)
    if method in ("none", "d"):
        assert "uses no pool" in refusal("adapt-system system people")
    else:
        svnorm("adapt-system system people")
        assert api.info(system)["subsystems"][0]["pool"] > 8
    after = api.verify(system, "twin", TESTS)
    if method != "random":  # Its draw goes by the name.
        assert after == pytest.approx(api.verify(system, "s0", TESTS), abs=2e-3)
    if method in ("z", "t", "zt", "s", "learned"):  # These use all of the pool, so the heap must show.
        assert after != pytest.approx(before, abs=1e-2)
    svnorm("calibrate-system system people")
    assert "25 target and 100 nontarget" in api.info(system)["measured_on"]
    assert api.verify(system, "twin", TESTS) != after


@pytest.mark.parametrize("method", ["zt", "smc-t", "tc", "cwhs-t", "learned"])
@pytest.mark.parametrize("is_adapted", [False, True])
def test_a_removed_speaker_leaves_the_pool_too(exp, method, is_adapted):
    run_plan("gmm", method, "system")
    system = api.System("system")
    if is_adapted:
        api.adapt_system(system, "people")
    size, frames = api.info(system)["subsystems"][0]["pool"], datasets_of("gmm/feats_cohort.h5")["frames"][:2].tobytes()
    for name in ("b0", "b1", "b2"):
        api.enroll(system, name, [f"audio/{name}-cohort0.wav"])
        api.remove_speaker(system, name)
    run_plan("gmm", method, "system")
    assert api.info(system)["subsystems"][0]["pool"] == size - 3
    contents = [path.read_bytes() for path in Path("system").rglob("*.h5")]
    assert not any(frames in content or b"b0-cohort" in content for content in contents)
    api.enroll(system, "twin", ["audio/s0-enroll0.wav"])
    assert api.verify(system, "twin", TESTS) == pytest.approx(api.verify(system, "s0", TESTS), abs=2e-3)


@pytest.mark.parametrize("method", ["smc-t", "cwhs", "delta-paper"])
def test_a_change_of_method_chooses_again_for_those_who_were_enrolled(exp, method):
    run_plan("gmm", "at", "system")
    svnorm("enroll system twin audio/s1-enroll0.wav")
    Path("calibration.h5").unlink()
    run_plan("gmm", method, "system")
    assert api.verify(api.System("system"), "twin", TESTS) == batch_ratios("s1")
    assert not Path("system.old1").exists()


@pytest.mark.parametrize(("method", "models"), [("z", 1), ("t", 9), ("smc-t", 4), ("cwcs", 4), ("delta", 4)])
def test_verify_scores_only_the_models_that_the_method_needs(exp, monkeypatch, method, models):
    run_plan("gmm", method, "system")
    counts = []

    def counted(real, *arguments):
        scores = real(*arguments)
        counts.append(scores.values.size)
        return scores

    for name in ("score_all", "score_listed"):
        monkeypatch.setattr(
            Subsystem, name, partialmethod(lambda *words, real: counted(real, *words), real=getattr(Subsystem, name))
        )
    api.verify(api.System("system"), "s0", TESTS[:1])
    assert sum(counts) == models


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--method cwhs vectors", "cwhs works only on gmm models"),
        ("--method d vectors", "d works only on gmm models"),
        ("--method smc-t gmm", "must be trained on these subsystems"),
    ],
)
def test_a_method_that_cannot_be_had_is_refused(exp, words, reason):
    assert reason in refusal("make-system --calibration gmm/calibration.h5", words, "new")


def test_the_description_holds_every_setting(exp):
    svnorm("score-trials --overwrite --top-c 2 --trials data/trials gmm/targets.h5 gmm/feats_test.h5 gmm/raw.h5")
    svnorm("score-trials --overwrite --top-c 2 gmm/pool.h5 gmm/feats_test.h5 gmm/t.h5")
    svnorm("normalize-scores --method t --top 6 --t-scores gmm/t.h5 gmm/raw.h5 t.h5")
    svnorm("train-calibration t.h5 calibration.h5")
    svnorm("make-system --calibration calibration.h5 --method t gmm system")
    system = api.System("system")
    (description,) = system.current().manifest.subsystems
    assert (description.back_end.kind, description.back_end.settings) == (GmmModels.kind, {"relevance": 16, "top_c": 2})
    assert description.method.settings == {"top": 6} and description.extractor.settings["num_ceps"] == 6
    assert api.verify(system, "s0", TESTS) == batch_ratios("s0")
