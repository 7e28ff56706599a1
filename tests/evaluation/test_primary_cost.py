"""NIST's primary cost, against a direct computation from its definition."""

import json
from itertools import product

import numpy as np
import pytest

from svnorm.io import report
from tests.corpora.trees import write_lines
from tests.recipes.running import results
from tests.support import invoke, svnorm

RNG, COUNT = np.random.default_rng(0), 3000
KEY = {
    "num_enroll_segs": RNG.choice(["1", "3"], COUNT, p=[0.8, 0.2]),
    "phone_num_match": RNG.choice(["N", "Y"], COUNT, p=[0.8, 0.2]),
    "gender": RNG.choice(["female", "male"], COUNT, p=[0.7, 0.3]),
    "source_type": RNG.choice(["pstn", "voip"], COUNT, p=[0.8, 0.2]),
    "data_source": RNG.choice(["cmn2", "vast"], COUNT, p=[0.9, 0.1]),
}
PARTITION_COLUMNS = list(KEY)[:4]
IS_TARGET, IS_SAME_NUMBER = RNG.random(COUNT) < 0.2, KEY["phone_num_match"] == "Y"
SCORES = RNG.normal(IS_TARGET * (5 + 2 * (KEY["gender"] == "male")) + 4 * IS_SAME_NUMBER, 2).round(5)
NIST_OPTIONS = "--cost-set sre16 --by key.tsv --by-column gender"


@pytest.fixture(autouse=True)
def lists(here):
    pairs = [f"m{index % 40}\tt{index}\ta" for index in range(COUNT)]
    rows = zip(pairs, np.where(IS_TARGET, "target", "nontarget"), *KEY.values(), strict=True)
    write_lines(here / "key.tsv", map("\t".join, [("modelid\tsegmentid\tside\ttargettype", *KEY), *rows]))
    write_lines(here / "scores.tsv", ["modelid\tsegmentid\tside\tLLR", *map("{}\t{}".format, pairs, SCORES)])


def compute_expected(columns, is_included):
    """Return the EER in percent, and the minimum and actual cost."""
    thresholds, betas = np.sort([*SCORES, np.inf, *np.log([99, 199])]), np.array([99, 199])
    misses, false_alarms = [], []
    for values in product(*(np.unique(KEY[name]) for name in columns)):
        mask = is_included & np.all([KEY[name] == value for name, value in zip(columns, values, strict=True)], axis=0)
        if len(targets := SCORES[mask & IS_TARGET]):
            misses.append((targets[:, None] < thresholds).mean(axis=0))
        if len(nontargets := SCORES[mask & ~IS_TARGET & ~IS_SAME_NUMBER]):
            false_alarms.append((nontargets[:, None] >= thresholds).mean(axis=0))
    miss, false_alarm = np.mean(misses, axis=0), np.mean(false_alarms, axis=0)
    costs = miss + betas[:, None] * false_alarm
    actual = np.diag(costs[:, np.searchsorted(thresholds, np.log(betas))])
    return [100 * np.interp(0, miss - false_alarm, miss), costs.min(axis=1).mean(), actual.mean()]


def select_metrics(metrics, prefix):
    return [float(metrics[f"{prefix}_{name}"]) for name in ("eer_percent", "min_primary", "act_primary")]


def test_primary_cost_uses_nist_partitions():
    expected = compute_expected(PARTITION_COLUMNS, KEY["data_source"] == "cmn2")
    metrics = json.loads(svnorm("compute-eer --json", NIST_OPTIONS, "scores.tsv key.tsv"))
    assert select_metrics(metrics, "nist") == pytest.approx(expected)
    lines = svnorm("compute-eer", NIST_OPTIONS, "scores.tsv key.tsv").splitlines()
    assert [float(line.split()[-1]) for line in lines if "primary" in line] == pytest.approx(expected[1:], abs=1e-4)


def test_equalized_metrics_leave_out_same_number_nontargets():
    metrics = json.loads(svnorm("compute-eer --json", NIST_OPTIONS, "scores.tsv key.tsv"))
    expected = compute_expected(["gender"], True)
    assert metrics["equalized_min_primary"] == pytest.approx(expected[1])
    assert select_metrics(metrics, "equalized") == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        "--p-target 0.01 --p-target 0.05",
        "--cost-set sre16",
        "--p-target 0.01 --p-target 0.005 --by key.tsv --by-column gender",
        "--cost-set sre16 --by models",
    ],
    ids=["miss cost 10", "pooled", "miss cost 10 with key", "other groups"],
)
def test_other_means_are_not_called_primary_cost(options, here, monkeypatch):
    monkeypatch.setattr(report, "draw_figures", lambda comparison: [])
    write_lines(here / "models", [f"m{index} {index % 2}" for index in range(40)])
    for command in (
        f"compute-eer {options} scores.tsv key.tsv",
        f"report {options} --calibrated --trials key.tsv a=scores.tsv out",
    ):
        output = svnorm(command)
        assert "primary" not in output and "mean minDCF" in output
    assert "min_primary" in results(here / "out")["a"]


def test_unknown_partition_value_gives_no_primary_cost(here):
    key = here / "key.tsv"
    key.write_text(key.read_text().replace("pstn\tcmn2", "n/a\tcmn2", 1))
    result = invoke("compute-eer", NIST_OPTIONS, "scores.tsv key.tsv")
    assert result.exit_code == 0 and "primary" not in result.stdout
    assert "n/a cmn2' is none of SRE18's partitions" in result.stderr


def test_report_gives_primary_cost(here, monkeypatch):
    monkeypatch.setattr(report, "draw_figures", lambda comparison: [])
    assert "NIST minimum primary" in svnorm("report --calibrated --trials key.tsv", NIST_OPTIONS, "a=scores.tsv out")
    expected = compute_expected(PARTITION_COLUMNS, KEY["data_source"] == "cmn2")
    assert select_metrics(results(here / "out")["a"], "nist") == pytest.approx(expected, rel=1e-4)
