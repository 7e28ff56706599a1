"""A method has one name everywhere, and scores that were made in different ways never mix."""

import re
from pathlib import Path

import numpy as np
import pytest

from svnorm import api
from tests.stored.experiment import datasets_of, scores_in
from tests.support import ROOT, refusal, svnorm

pytestmark = pytest.mark.usefixtures("exp")

T_NORM = "--t-scores gmm/t.h5 gmm/raw.h5"


def test_a_named_method_is_its_formula_with_its_cohorts():
    svnorm("select-cohorts --method kl-t --size 3 --targets gmm/targets.h5 --pool gmm/pool.h5 kl.h5")
    named = svnorm("normalize-scores --method kl-t --cohorts kl.h5", T_NORM, "-")
    assert named == svnorm("normalize-scores --method t --cohorts gmm/cohorts.h5", T_NORM, "-")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (f"smc-t {T_NORM}", "smc-t needs --cohorts (from select-cohorts --method smc-t)"),
        ("smc-t --cohorts gmm/cohorts.h5 gmm/raw.h5", "smc-t needs --t-scores (the pool on the tests)\n"),
        (f"smc-t --cohorts gmm/cohorts.h5 {T_NORM}", "were chosen by kl"),
        (f"cwhs-t {T_NORM}", "map-adapt --cohorts"),
        ("d gmm/raw.h5", "d needs --targets"),
        ("d --targets vectors/targets.h5 vectors/raw.h5", "no distance from a UBM"),
    ],
)
def test_a_method_says_what_it_lacks(call, reason):
    assert reason in refusal("normalize-scores --method", call, "out.h5")


def test_d_divides_by_the_symmetric_kl_distance():
    svnorm("normalize-scores --method d --targets gmm/targets.h5 gmm/raw.h5 d.h5")
    models, raw = datasets_of("gmm/targets.h5"), scores_in("gmm/raw.h5")
    variances = models["ubm/variances"]
    shifts = models["offsets"] * np.sqrt(variances)
    one_way = (models["ubm/weights"] * (shifts**2 / (2 * variances)).sum(axis=2)).sum(axis=1)
    distance = dict(zip(models["models/ids"], 2 * one_way, strict=True))
    assert scores_in("d.h5") == pytest.approx({pair: raw[pair] / distance[pair[0]] for pair in raw}, rel=1e-5)


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        (["score-trials --top-c 2 gmm/pool.h5 gmm/feats_test.h5 t.h5"], "top-c is 2 and 5"),
        (
            [
                "map-adapt --relevance 4 gmm/ubm.h5 gmm/feats_cohort.h5 pool.h5",
                "score-trials pool.h5 gmm/feats_test.h5 t.h5",
            ],
            "relevance is 4.0 and 16.0",
        ),
    ],
)
def test_raw_and_cohort_scores_with_different_settings_are_refused(commands, reason):
    for command in commands:
        svnorm(command)
    assert reason in refusal("normalize-scores --method t --t-scores t.h5 gmm/raw.h5 out.h5")


def test_a_calibration_from_another_pool_is_refused():
    Path("fewer").write_text("".join(f"b{number} b{number}-cohort0 b{number}-cohort1\n" for number in range(7)))
    svnorm("enroll-embeddings --overwrite --model2utt fewer vectors/cohort.h5 vectors/pool.h5")
    svnorm("score-trials vectors/pool.h5 vectors/test.h5 t.h5")
    svnorm("normalize-scores --method as --top 5 --t-scores t.h5 --z-scores vectors/z.h5 vectors/raw.h5 as.h5")
    assert "pool is" in refusal("apply-calibration vectors/calibration.h5 as.h5 out.h5")
    assert "pool is" in refusal("make-system --calibration vectors/calibration.h5 vectors new")


def test_embeddings_of_different_extractors_are_refused():
    svnorm("train-whitening --posterior-power 1 gmm/ubm.h5 gmm/feats_cohort.h5 whitening.h5")
    svnorm("extract-supervectors whitening.h5 gmm/feats_test.h5 test.h5")
    assert "another network, UBM or whitening" in refusal("score-trials vectors/targets.h5 test.h5 out.h5")


def test_cohorts_can_be_text_or_an_array():
    Path("cohorts.txt").write_text(svnorm("dump gmm/cohorts.h5"))
    expected = svnorm("normalize-scores --method t --cohorts gmm/cohorts.h5", T_NORM, "-")
    assert svnorm("normalize-scores --method smc-t --cohorts cohorts.txt", T_NORM, "-") == expected
    for lines, reason in {"s0 b0 b1\ns1 b0 b1 b2": "line 2", "s0 b0 b0": "twice", "": "empty"}.items():
        Path("bad.txt").write_text(lines)
        assert reason in refusal("normalize-scores --method t --cohorts bad.txt", T_NORM, "-")

    generator = np.random.default_rng(0)
    scores, t_scores = generator.normal(size=(2, 3)), generator.normal(size=(5, 3))
    chosen = t_scores[np.array([[4, 0, 1], [1, 2, 3]])]
    found = api.normalize("t", scores, t_scores=t_scores, cohorts=[[4, 0, 1], [1, 2, 3]])
    np.testing.assert_allclose(found, (scores - chosen.mean(axis=1)) / chosen.std(axis=1))
    with pytest.raises(api.InputError, match="from 0 to 4"):
        api.normalize("t", scores, t_scores=t_scores, cohorts=[[5, 0], [1, 2]])


def test_the_floor_of_tc_is_a_setting():
    call = f"normalize-scores --method tc --clusters gmm/clusters.h5 {T_NORM}"
    sizes = []
    for options in ("", "--fewest-models 0"):
        svnorm(call, options, "tc.h5")
        sizes.append(float(re.search(r"cohort_size: (\S+)", svnorm("info tc.h5"))[1]))
    assert sizes[0] == 8 and sizes[1] < 6


def test_a_shipped_configuration_is_found_by_name():
    svnorm("extract-feats --config mfcc_sre02 data/enroll feats.h5")
    assert "num_ceps: 15" in svnorm("info feats.h5")


def test_the_manual_and_list_methods_name_every_method_and_recipes_name_no_needs():
    manual = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    listed = [line.split()[0] for line in svnorm("list-methods").splitlines() if not line.startswith(" ")]
    assert listed == list(api.CATALOGUE)
    assert not [name for name in listed if f"`{name}`" not in manual]
    scripts = "".join(path.read_text() for path in ROOT.glob("recipes/*/*.sh") if path.parent.name != "scores")
    assert not re.search(r"normalize-scores|select-cohorts --|-scores ", scripts)
