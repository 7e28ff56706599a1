"""Coverage and width of the printed intervals, by simulation."""

import json

import numpy as np
import pytest
from scipy.stats import norm

from svnorm.evaluation import bootstrap
from svnorm.evaluation.comparison import Comparison
from svnorm.evaluation.grouping import Grouping
from svnorm.evaluation.metrics import DEFAULT_COSTS, PRIMARY_COSTS
from svnorm.evaluation.summary import Summarizer
from tests.corpora.trees import write_lines
from tests.evaluation.test_bootstrap import SEPARATION, SPREAD, population
from tests.support import svnorm

MISS_BOUND_OF_16 = 1 - 0.025 ** (1 / 16)  # Clopper-Pearson, for no error in 16 trials


def simulate_scores(seed, speaker_count, test_count, separation):
    scores = population(seed, speaker_count, test_count)
    return scores.with_values(scores.values + (separation - SEPARATION) * scores.trials.labels)


def compute_result_row(scores, all_costs=(DEFAULT_COSTS,)):
    summary = Summarizer(all_costs, seed=0).summarize("", "system", scores)
    return Comparison([summary], all_costs).result_rows()[0], summary


def test_group_without_errors_has_binomial_upper_bound(here):
    pairs = [(model, test) for model in range(16) for test in range(16)]
    write_lines(here / "scores", [f"m{m} t{t} {9 * (m == t) + t / 20:.2f} {int(m == t)}" for m, t in pairs])
    write_lines(here / "groups", [f"m{model} all" for model in range(16)])
    group = json.loads(svnorm("compute-eer --json --by groups scores"))["by"]["all"]
    assert (group["eer_percent"], group["eer_low"], group["min_dcf_low"]) == (0, 0, 0)
    assert group["eer_high"] == pytest.approx(100 * MISS_BOUND_OF_16, abs=0.5)
    assert MISS_BOUND_OF_16 < group["min_dcf_high"] < 1


def test_report_without_errors_has_no_zero_width_interval():
    row, _ = compute_result_row(simulate_scores(0, 16, 1, separation=50), PRIMARY_COSTS["sre16"])
    assert row["eer_high"] == pytest.approx(100 * MISS_BOUND_OF_16, abs=0.5)
    assert row["min_dcf_raw_high"] == pytest.approx(row["min_dcf_high"] / 100)
    for name in ("min_dcf", "min_dcf_2", "min_primary"):
        assert row[f"{name}_low"] == row[name] == 0 and MISS_BOUND_OF_16 < row[f"{name}_high"] <= 1 + 1e-9


@pytest.mark.parametrize(("speaker_count", "test_count", "separation"), [(16, 1, 6), (12, 10, 6), (60, 2, 3)])
def test_group_intervals_cover_true_values(speaker_count, test_count, separation, monkeypatch):
    monkeypatch.setattr(bootstrap, "REPLICATES", 200)
    thresholds = np.linspace(0, 10, 1001)
    costs = DEFAULT_COSTS.of(norm.cdf(thresholds, separation, SPREAD), norm.sf(thresholds, 0, SPREAD))
    is_covered = []
    for seed in range(80):
        scores = simulate_scores(seed, speaker_count, test_count, separation)
        grouping = Grouping([dict.fromkeys(scores.models.ids, "all")], "groups")
        summary = Summarizer([DEFAULT_COSTS], 0, grouping).summarize("", "system", scores)
        group, threshold = summary.groups["all"], summary.metrics.threshold
        expected = {
            "eer": 100 * norm.sf(separation / 2, 0, SPREAD),
            "min_dcf": costs.min() / DEFAULT_COSTS.trivial_cost,
            "miss_at_eer": 100 * norm.cdf(threshold, separation, SPREAD),
            "false_alarm_at_eer": 100 * norm.sf(threshold, 0, SPREAD),
        }
        is_covered.append([group[f"{name}_low"] <= value <= group[f"{name}_high"] for name, value in expected.items()])
    assert np.mean(is_covered, axis=0).min() >= 0.88


def test_large_sample_keeps_bootstrap_interval():
    row, summary = compute_result_row(population(0, speakers=200, tests_each=10))
    for name, replicates in zip(("eer", "min_dcf_raw"), summary.replicates, strict=True):
        assert (row[f"{name}_low"], row[f"{name}_high"]) == pytest.approx(bootstrap.interval(replicates), rel=0.03)
