"""Groups, baselines, several costs and calibrated scores, in compute-eer and in the report."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from svnorm.evaluation.curves import PRIOR_LOG_ODDS, bayes_errors
from svnorm.evaluation.metrics import Costs, evaluate, roc, split_by_label
from tests.corpora.trees import write_lines
from tests.support import refusal, svnorm

SPEAKERS = np.arange(30)
NATIONS = np.array(["New Zealand", "USA", "USA"])[SPEAKERS % 3]
MODELS, TESTS = (side.ravel() for side in np.meshgrid(SPEAKERS, np.repeat(SPEAKERS, 4)))
IS_TARGET = MODELS == TESTS
SCORES = np.random.default_rng(0).normal(3 * IS_TARGET + (NATIONS[MODELS] == "USA") - 1).round(4)
PAIRS = [
    f"id{model:05}/a/1.wav id{test:05}/b/{row // 30}.wav"
    for row, (model, test) in enumerate(zip(MODELS, TESTS, strict=True))
]


@pytest.fixture(autouse=True)
def lists(here):
    write_lines(here / "trials", map("{:d} {}".format, IS_TARGET, PAIRS))
    write_lines(here / "scores", map("{} {}".format, PAIRS, SCORES))
    write_lines(here / "better", map("{} {}".format, PAIRS, SCORES + 2 * IS_TARGET))
    rows = [f"id{number:05}\tSome_Name\t{'mf'[number % 2]}\t{NATIONS[number]}\tdev" for number in SPEAKERS]
    write_lines(here / "meta.csv", ["VoxCeleb1 ID\tVGGFace1 ID\tGender\tNationality\tSet", *rows])


def measured(options):
    return json.loads(svnorm("compute-eer --json", options, "scores trials"))


def table(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_voxcelebs_table_gives_each_group_its_figures():
    found = measured("--by meta.csv --by-column Nationality")
    assert list(found["by"]) == ["New Zealand", "USA"]
    for nation, figures in found["by"].items():
        own = NATIONS[MODELS] == nation
        assert (
            figures["eer_low"]
            < figures["eer_percent"]
            == evaluate(SCORES[own], IS_TARGET[own]).eer_percent
            < figures["eer_high"]
        )
        assert figures["false_alarm_at_eer_percent"] == pytest.approx(
            100 * np.mean(SCORES[own & ~IS_TARGET] >= found["threshold"])
        )
        assert figures["miss_at_min_dcf_percent"] == pytest.approx(
            100 * np.mean(SCORES[own & IS_TARGET] < found["min_dcf_threshold"])
        )
    both = measured("--by meta.csv --by-column gender --by-column nationality --by-side both")["by"]
    assert both["(mixed)"]["num_target"] == 0 and both["f New Zealand"]["num_nontarget"] == 5 * 4 * 4
    assert "no heading 'Age'" in refusal("compute-eer --by meta.csv --by-column Age scores trials")


def test_a_table_of_recordings_may_have_its_ids_in_any_column():
    tests = sorted({pair.split()[1] for pair in PAIRS})
    write_lines(Path("tests.csv"), ["Length,File", *(f'"{name[-5] in "01"}, say",{name[:-4]}' for name in tests)])
    found = measured("--by tests.csv --by-column Length")["by"]
    assert found["True, say"]["num_target"] == sum(name[-5] in "01" for name in tests)
    write_lines(Path("tests.csv"), ["Length,File", *(f"x,{name}" for name in tests[1:])])
    assert tests[0] in refusal("compute-eer --by tests.csv --by-column Length scores trials")


def test_mean_cost_is_given_pooled_and_with_groups_weighted_equally():
    rows = [f"{pair.replace(' ', chr(9))}\t{NATIONS[test]}" for pair, test in zip(PAIRS, TESTS, strict=True)]
    write_lines(Path("key.tsv"), ["modelid\tsegmentid\tlanguage", *rows])
    found = measured("--cost-set sre16 --by key.tsv --by-column language")
    priors = np.array([[0.01], [0.005]])

    def costs(thresholds, groups):
        miss = np.mean([(SCORES[own & IS_TARGET, None] < thresholds).mean(axis=0) for own in groups], axis=0)
        false_alarm = np.mean([(SCORES[own & ~IS_TARGET, None] >= thresholds).mean(axis=0) for own in groups], axis=0)
        return miss + (1 - priors) / priors * false_alarm

    for prefix, groups in {
        "": [SCORES == SCORES],
        "equalized_": [NATIONS[TESTS] == one for one in set(NATIONS)],
    }.items():
        assert found[f"{prefix}min_primary"] == pytest.approx(costs(SCORES, groups).min(axis=1).mean())
        assert found[f"{prefix}act_primary"] == pytest.approx(np.diag(costs(np.log([99, 199]), groups)).mean())
    assert measured("--cost-set voxsrc")["p_target"] == 0.05


def test_bayes_error_is_the_normalized_cost_at_each_prior():
    ordered = split_by_label(SCORES, IS_TARGET)
    metrics = evaluate(SCORES, IS_TARGET, Costs(1 / (1 + np.exp(-PRIOR_LOG_ODDS[61])), 1, 1))
    assert bayes_errors(*ordered, roc(*ordered))[:, 61] == pytest.approx([metrics.act_dcf, metrics.min_dcf], abs=5e-3)


def test_the_report_has_them_all():
    name = "a_b&{c}|<i>"
    options = f"--trials trials --baseline '{name}' --calibrated --cost-set sre21 --by meta.csv --by-column Gender"
    svnorm("report", options, f"'{name}=scores' new=better out")
    old, new = table("out/results.tsv")
    assert (old[f"eer_vs_{name}"], new[f"eer_vs_{name}"]) == ("", "better")
    alone = measured("--cost-set sre21")
    for figure in ("min_dcf", "min_primary", "act_dcf", "cllr"):
        assert float(old[figure]) == pytest.approx(alone[figure], rel=1e-4)
    assert float(old["min_dcf_2_low"]) < float(old["min_dcf_2"]) < float(old["min_dcf_2_high"])
    assert [(row["group"], row["method"]) for row in table("out/groups.tsv")][:2] == [("f", name), ("f", "new")]
    assert r"a\_b\&\{c\}\textbar{}\textless{}i\textgreater{} & " in Path("out/results.tex").read_text()
    assert r"| a\_b\&{c}\|\<i\> | " in Path("out/results.md").read_text()
    assert Path("out/figures/bayes-error.pdf").exists() and "<i>" not in Path("out/report.html").read_text()

    svnorm("report --trials trials old=scores out")
    assert table("out/results.tsv")[0]["cllr"] == ""
    assert not [*Path("out").glob("groups*"), *Path("out/figures").glob("bayes*")]
    assert "none of the systems" in refusal("report --trials trials --baseline x old=scores out", status=2)


def test_a_no_break_space_does_not_split_a_group():
    plain = measured("--by meta.csv --by-column Nationality")
    Path("meta.csv").write_text(Path("meta.csv").read_text().replace("New Zealand", "New\xa0Zealand", 1), "utf-8")
    assert measured("--by meta.csv --by-column Nationality") == plain
