import re

import numpy as np
import pytest

from svnorm import api
from tests.stored.experiment import copy_experiment, scores_in
from tests.support import ROOT

generator = np.random.default_rng(0)
MODELS, POOL, TESTS = (generator.normal(size=(count, 6)) for count in (11, 30, 4))
SCORES, T, Z, ZT = MODELS @ TESTS.T, POOL @ TESTS.T, MODELS @ POOL.T, POOL @ POOL.T
DISTANCES = {"z_scores": Z, "zt_scores": ZT, "enroll_scores": Z.T, "own_scores": (MODELS**2).sum(axis=1)}
CLUSTERING = {"vectors": (MODELS, POOL), "zt_scores": ZT, "enroll_scores": Z.T}
CLUSTERS = api.cluster_models(5, **CLUSTERING)
COHORTS = api.select_cohorts("kl", 7, vectors=(MODELS, POOL))
LABELS = np.arange(100) % 2


def standardized(scores, cohort, axis):
    return (scores - np.nanmean(cohort, axis, keepdims=True)) / np.nanstd(cohort, axis, keepdims=True)


def test_the_manuals_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert capsys.readouterr().out.count("EER") == 3
    assert api.evaluate(names["ratios"], names["is_target"].ravel()).cllr < 0.6


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_matrices_and_pairs_are_normalized_along_the_right_axes(dtype):
    given = {"t_scores": T.astype(dtype), "z_scores": Z.astype(dtype)}
    before = {name: array.copy() for name, array in given.items()}
    expected = {"z": standardized(SCORES, Z, 1), "t": standardized(SCORES, T, 0)}
    expected["as"] = (standardized(SCORES, np.sort(Z)[:, -5:], 1) + standardized(SCORES, np.sort(T, 0)[-5:], 0)) / 2
    pairs = np.array([10, 0, 3, 10], np.uint8), [2, 1, 2, 2]
    for method, values in expected.items():
        options = {**given, "top": 5 if method == "as" else None}
        np.testing.assert_allclose(api.normalize(method, SCORES.tolist(), **options), values, atol=1e-4)
        np.testing.assert_allclose(
            api.normalize(method, SCORES[pairs], pairs=pairs, **options), values[pairs], atol=1e-4
        )
    np.testing.assert_equal(given, before)


def test_zt_leaves_out_each_pool_models_own_speech():
    speakers = {"pool_speakers": range(30), "impostor_speakers": range(30)}
    cohort = standardized(T, np.where(np.eye(30), np.nan, ZT), 1)
    found = api.normalize("zt", SCORES, t_scores=T, z_scores=Z, zt_scores=ZT, **speakers)
    np.testing.assert_allclose(found, standardized(standardized(SCORES, Z, 1), cohort, 0))


@pytest.mark.parametrize("options", [{"method": "t"}, {"method": "tc", "clusters": CLUSTERS, "cluster_percent": 100}])
def test_speakers_keep_a_claimant_out_of_its_cohort(options):
    found = api.normalize(scores=SCORES, t_scores=T, model_speakers=range(29, 40), pool_speakers=range(30), **options)
    np.testing.assert_allclose(found[:1], standardized(SCORES[:1], T[:29], 0))
    np.testing.assert_allclose(found[1:], standardized(SCORES[1:], T, 0))


def test_cohorts_are_rows_of_the_pool_and_serve_both_sides():
    nearest = np.sort(np.linalg.norm(MODELS[:, None] - POOL, axis=2).argsort()[:, :7])
    np.testing.assert_array_equal(COHORTS.members, nearest)
    found = api.normalize("t", SCORES, t_scores=T, cohorts=COHORTS)
    np.testing.assert_allclose(found, standardized(SCORES[:, None], T[nearest], 1)[:, 0])
    found = api.normalize(
        "z", SCORES, z_scores=Z, cohorts=COHORTS, pool_speakers=range(30), impostor_speakers=range(30)
    )
    np.testing.assert_allclose(found, standardized(SCORES, np.take_along_axis(Z, nearest, 1), 1))


@pytest.mark.parametrize("method", ["smc", "cwcs", "kl", "random"])
def test_speakers_with_several_models_change_only_who_is_eligible(method):
    given = {**DISTANCES, "vectors": (MODELS, POOL), "clusters": CLUSTERS}
    strangers = api.select_cohorts(method, 20, **given).members
    speakers = {"model_speakers": [0, 0, *range(100, 109)], "pool_speakers": np.arange(30) // 3}
    known = api.select_cohorts(method, 20, **given, **speakers).members
    assert known[:2].min() >= 3 > strangers[:2].min()
    np.testing.assert_array_equal(known[2:], strangers[2:])


def test_models_join_their_nearest_representative_and_get_its_offset():
    of_models, of_pool = np.split(CLUSTERS.labels, [11])
    np.testing.assert_array_equal(of_models, Z[:, CLUSTERS.nearest - 11].argmax(axis=1))
    best = np.argmax([T[of_pool == cluster].mean(axis=0) for cluster in range(5)], axis=0)
    found = api.normalize("delta", SCORES, t_scores=T, clusters=CLUSTERS, delta=0.5)
    np.testing.assert_allclose(found, SCORES + np.where(of_models[:, None] == best, 0.5, -0.5))


def test_metrics():
    metrics = api.evaluate(
        [[3, 6, 8], [9, 1, 2], [4, 5, 7]], [[1, 1, 1], [1, 0, 0], [0, 0, 0]], api.NAMED_COSTS["sre10"]
    )
    assert (metrics.eer_percent, metrics.min_dcf, metrics.num_target) == pytest.approx((25, 0.5, 4))


def test_enroll_verify_and_identify_give_the_batch_scores(here, tmp_path_factory):
    copy_experiment(tmp_path_factory, here)
    system, recordings = api.System("systems/vectors"), ["audio/s2-test1.wav"]
    expected = pytest.approx(scores_in("vectors/llr.h5")["s2", "s2-test1"], abs=1e-3)
    api.enroll(system, "twin", ["audio/s2-enroll0.wav"])
    assert api.verify(system, "twin", recordings) == [expected]
    assert dict(api.identify(system, recordings, best=6)[0])["s2"] == expected
    with pytest.raises(api.InputError, match="already enrolled"):
        api.enroll(system, "twin", recordings)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.normalize("snorm", SCORES), "unknown method 'snorm'"),
        (lambda: api.normalize("t", SCORES), "needs --t-scores"),
        (lambda: api.normalize("t", SCORES, t_scores=T.T), "test side"),
        (lambda: api.normalize("t", SCORES[0], t_scores=T), "must be a matrix"),
        (lambda: api.normalize("t", SCORES * np.nan, t_scores=T), "NaN"),
        (lambda: api.normalize("t", [], t_scores=T), "empty"),
        (lambda: api.normalize("t", [[1, 2], [3]], t_scores=T), "rows of one length"),
        (lambda: api.normalize("t", [["a"]], t_scores=T), "real numbers"),
        (lambda: api.normalize("t", SCORES * 1j, t_scores=T), "real numbers"),
        (lambda: api.normalize("t", SCORES, t_scores=T, top=2.5), "whole number"),
        (lambda: api.normalize("t", SCORES, t_scores=T, threads=0), "threads is 0"),
        (lambda: api.normalize("t", SCORES, t_scores=T, pool_speakers="ab"), "pool side"),
        (lambda: api.normalize("t", SCORES, t_scores=np.vstack([T, T]), cohorts=COHORTS), "pool side"),
        (lambda: api.normalize("t", [1], pairs=([0], [4]), t_scores=T), "from 0 to 3"),
        (lambda: api.normalize("t", [1], pairs=([-1], [0]), t_scores=T), "from 0 to"),
        (lambda: api.normalize("t", [1], pairs=([0.5], [0]), t_scores=T), "one whole model number"),
        (lambda: api.normalize("zt", SCORES, t_scores=T, z_scores=Z, zt_scores=ZT), "who every speaker is"),
        (lambda: api.normalize("delta", SCORES, t_scores=T, clusters=CLUSTERS, delta=np.nan), "finite"),
        (lambda: api.normalize("tc", SCORES, t_scores=T, clusters=CLUSTERS, cluster_percent=0), "above 0"),
        (lambda: api.normalize("tc", SCORES[:10], t_scores=T, clusters=CLUSTERS), "model side"),
        (lambda: api.select_cohorts("near", 5), "unknown method"),
        (lambda: api.select_cohorts("random", 5), "no array says"),
        (lambda: api.select_cohorts("at", 31, **DISTANCES), "only 30 models"),
        (lambda: api.select_cohorts("smc", 5, **DISTANCES), "needs --clusters"),
        (lambda: api.select_cohorts("kl", 5, vectors=(MODELS, POOL[:, :2])), "6 columns"),
        (lambda: api.cluster_models(0, **CLUSTERING), "count is 0"),
        (lambda: api.cluster_models(3, **CLUSTERING, representative="median"), "unknown representative"),
        (lambda: api.evaluate([1, 2], [1, 2]), "true or false"),
        (lambda: api.evaluate([1, 2], [True]), "shape"),
        (lambda: api.evaluate([1, 2], [1, 1]), "nontarget"),
        (lambda: api.calibrate(3, True), "vector or a matrix"),
        (lambda: api.calibrate(LABELS, LABELS, prior=1), "between 0 and 1"),
        (lambda: api.calibrate(LABELS, LABELS).apply([np.nan]), "NaN"),
        (lambda: api.calibrate(LABELS, LABELS).apply([[1, 2]]), "takes 1 inputs, not 2"),
        (lambda: api.System("no such folder"), "no such folder"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(api.InputError, match=message):
        call()
