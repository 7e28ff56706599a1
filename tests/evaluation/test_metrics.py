import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr

from svnorm.errors import InputError
from svnorm.evaluation.metrics import NAMED_COSTS, evaluate

SCORES = st.lists(st.integers(-8, 8).map(lambda number: number / 2), min_size=1, max_size=25)  # with many ties


def measure(targets, nontargets, costs=NAMED_COSTS["sre02"], dtype=float):
    return evaluate(
        np.array([*targets, *nontargets], dtype), np.arange(len(targets) + len(nontargets)) < len(targets), costs
    )


@pytest.mark.parametrize(
    ("targets", "nontargets", "eer", "hull_eer"),
    [
        ([2, 4, 6, 8], [1, 3, 5, 7], 50, 37.5),
        ([3, 6, 8, 9], [1, 2, 4, 5, 7], 25, 23.077),
        ([1, 1, 1, 1], [1, 1, 1, 1], 50, 50),
        ([5, 6], [1, 2], 0, 0),
        ([1, 2], [5, 6], 100, 50),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, int])
def test_worked_examples(targets, nontargets, eer, hull_eer, dtype):
    metrics = measure(targets, nontargets, dtype=dtype)
    assert (metrics.eer_percent, metrics.rocch_eer_percent) == pytest.approx((eer, hull_eer), abs=1e-3)


@settings(max_examples=150)
@given(SCORES, SCORES, st.sampled_from(list(NAMED_COSTS.values())))
def test_against_trying_every_threshold(targets, nontargets, costs):
    def errors(threshold):
        return np.mean(np.array(targets) < threshold), np.mean(np.array(nontargets) >= threshold)

    def cost(threshold):
        miss, false_alarm = errors(threshold)
        return costs.p_target * costs.c_miss * miss + (1 - costs.p_target) * costs.c_fa * false_alarm

    thresholds = [*sorted({*targets, *nontargets}), np.inf]
    miss, false_alarm = np.array([errors(threshold) for threshold in thresholds]).T
    trivial = min(cost(-np.inf), cost(np.inf))
    metrics = measure(targets, nontargets, costs)
    assert metrics.eer_percent == pytest.approx(100 * np.interp(0, miss - false_alarm, miss), abs=1e-9)
    assert errors(metrics.threshold) == errors(thresholds[np.argmax(miss >= false_alarm)])
    assert metrics.min_dcf_raw == pytest.approx(min(map(cost, thresholds)))
    assert metrics.min_dcf_raw == pytest.approx(cost(metrics.min_dcf_threshold))
    assert metrics.min_dcf == pytest.approx(metrics.min_dcf_raw / trivial)
    assert metrics.act_dcf == pytest.approx(cost(np.log(cost(-np.inf) / cost(np.inf))) / trivial)


@pytest.mark.parametrize(("num_target", "num_nontarget", "decimals"), [(30, 50, 0), (300, 40_000, 9), (5000, 200, 1)])
def test_against_llreval(num_target, num_nontarget, decimals):
    random = np.random.default_rng(num_target)
    targets = random.normal(2, 2, num_target).round(decimals)
    nontargets = random.normal(-1, 1.5, num_nontarget).round(decimals)
    metrics = measure(targets, nontargets)
    expected = tarnon_2_eer_cllr_mincllr(targets, nontargets)
    assert (metrics.rocch_eer_percent / 100, metrics.cllr, metrics.min_cllr) == pytest.approx(expected, abs=1e-6)


def test_huge_scores_do_not_overflow():
    assert measure([-1e4], [-1e4], dtype=np.float32).cllr == pytest.approx(1e4 / 2 / np.log(2))


def test_ones_and_zeros_are_labels():
    assert evaluate(np.array([0.0, 1, 2, 3]), np.array([0, 0, 1, 1])).eer_percent == 0


@pytest.mark.parametrize(("targets", "nontargets", "cause"), [([1], [], "0 nontarget"), ([1], [np.nan], "number 2")])
def test_refusals(targets, nontargets, cause):
    with pytest.raises(InputError, match=cause):
        measure(targets, nontargets)
