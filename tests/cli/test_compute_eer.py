import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from svnorm.io.archive import Output
from svnorm.io.scores import read_score_file, write_scores
from svnorm.parallel import Shard
from tests.support import refusal, spawn, svnorm

TARGETS = {"a 007": 3, "a 1e5": 6, "é NA": 8, "é =1+1": 9}
NONTARGETS = {"a NA": 1, "a =1+1": 2, "é 007": 4, "é 1e5": 5, "é 7": 7}
ROWS = [(pair, score, "target" if pair in TARGETS else "nontarget") for pair, score in (TARGETS | NONTARGETS).items()]


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def measure(arguments):
    return json.loads(svnorm("compute-eer --json", arguments))


@pytest.fixture(autouse=True)
def lists(here):
    write("scores", (f"{pair} {score}" for pair, score, _ in ROWS))
    write("trials", (f"{pair} {label}" for pair, _, label in reversed(ROWS)))
    write("both", (f"{pair} {score / 1} {label}" for pair, score, label in ROWS))


def test_scores_meet_their_labels_by_id():
    found = measure("scores trials")
    expected = {"eer_percent": 25, "rocch_eer_percent": 23.077, "min_dcf": 0.5, "min_dcf_raw": 0.05, "threshold": 6}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert (found["num_target"], found["num_nontarget"], found["skipped_trials"]) == (4, 5, 0)


def test_every_way_to_give_the_same_scores():
    write("first", Path("both").read_text(encoding="utf-8").splitlines()[:5])
    write("second", Path("both").read_text(encoding="utf-8").splitlines()[5:])
    write("turned", (f"{pair.split()[1]} {score} {pair.split()[0]} {label}" for pair, score, label in ROWS))
    for name in ("scores", "first", "second"):
        svnorm(f"copy-list {name} {name}.h5")
    svnorm("copy-list --trials trials trials.h5")
    columns = "--columns test,score,model,label --trial-columns test,-,model,label turned turned"
    for arguments in (
        "both",
        "scores.h5 trials.h5",
        "first second trials",
        "first.h5 second.h5",
        "scores both",
        columns,
    ):
        assert measure(arguments) == measure("scores trials")


def test_it_stands_in_for_kaldis_without_heavy_imports():
    lines = "".join(f"{score} {label}\n" for _, score, label in ROWS)
    done = spawn(sys.executable, "-X", "importtime", "-m", "svnorm", "compute-eer", "--json", "-", input=lines)
    assert json.loads(done.stdout) == measure("scores trials")
    assert "numpy" in done.stderr
    assert not any(name in done.stderr for name in ("scipy", "numba", "matplotlib"))


def test_costs_are_chosen_and_shown():
    assert "P_target 0.01, C_miss 10, C_fa 1" in svnorm("compute-eer both")
    assert "P_target 0.001, C_miss 1, C_fa 2" in svnorm("compute-eer --cost-set sre10 --c-fa 2 both")
    assert measure("--cost-set voxceleb both")["min_dcf_raw"] == pytest.approx(0.005)
    assert measure("--p-target 0.5 --c-miss 1 both")["min_dcf_raw"] == pytest.approx(0.225)
    assert "--p-target" in refusal("compute-eer --p-target 1 both", status=2)


def test_missing_scores_are_refused_or_counted():
    write("more", [*(f"{pair} {label}" for pair, _, label in ROWS), "a 7 target", "b 7 target"])
    assert "--skip-missing" in refusal("compute-eer scores more")
    assert measure("--skip-missing scores more") == measure("scores trials") | {"skipped_trials": 2}
    assert svnorm("compute-eer --skip-missing scores more").split()[-3:] == ["skipped", "trials", "2"]


@pytest.mark.parametrize(
    ("groups", "targets", "eers"),
    [
        (["a f", "é m"], [2, 2], [0, 0]),
        (["007 f", "1e5 f", "7 f", "NA m", "=1+1 m"], [2, 2], [50, 0]),
        (["ann f", "bob f"], [4], [25]),
    ],
    ids=["models", "tests", "speakers"],
)
def test_breakdown(groups, targets, eers):
    scores = read_score_file(Path("scores"))
    write_scores(
        Output(Path("s.h5")), scores.with_rosters(scores.models.with_speakers({"a": "ann", "é": "bob"}), scores.tests)
    )
    write("groups", groups)
    found = measure("--by groups s.h5 trials")["by"].values()
    assert [group["num_target"] for group in found] == targets
    assert [group["eer_percent"] for group in found] == pytest.approx(eers)


def test_refusals():
    write("targets", ["1.5 target", "2.5 target"])
    write("groups", ["a f"])
    shard = replace(Output(Path("shard.h5")), shard=Shard(1, 2))
    write_scores(shard, read_score_file(Path("both")))
    assert "no labels" in refusal("compute-eer scores")
    assert "order of the arguments" in refusal("compute-eer trials scores")
    assert "0 nontarget" in refusal("compute-eer targets")
    assert "lacks the models 'é'" in refusal("compute-eer --by groups both")
    assert "shard 2 of 2" in refusal("compute-eer shard.h5")
    assert "gone" in refusal("compute-eer gone trials")
    assert "only once" in refusal("compute-eer - -", status=2)


@pytest.mark.parametrize(("name", "option"), [("both", ""), ("trials", "--trials")])
def test_copy_list_loses_nothing(name, option):
    svnorm(f"copy-list {option} {name} copy.h5")
    assert svnorm("copy-list copy.h5 -") == Path(name).read_text(encoding="utf-8").replace(".0 ", " ")
    assert "also an input" in refusal(f"copy-list {option} {name} {name}")


@pytest.mark.parametrize("inputs", ["both", "--by groups scores trials"])
@pytest.mark.parametrize(
    ("together", "apart"),
    [
        ("--p-target 0.01 --p-target 0.5", ["--p-target 0.01", "--p-target 0.5"]),
        ("--cost-set sre10 --cost-set sre02 --c-fa 2", ["--cost-set sre10 --c-fa 2", "--c-fa 2"]),
        (
            "--p-target 0.1 --c-miss 1 --p-target 0.5 --c-miss 3",
            ["--p-target 0.1 --c-miss 1", "--p-target 0.5 --c-miss 3"],
        ),
    ],
)
def test_repeated_cost_options_are_all_reported(together, apart, inputs):
    write("groups", ["a f", "é m"])
    expected = [measure(f"{options} {inputs}") for options in apart]
    found = measure(f"{together} {inputs}")
    assert found.items() >= (expected[0] | {"operating_points": expected}).items()
    assert found["min_primary"] == pytest.approx((expected[0]["min_dcf"] + expected[1]["min_dcf"]) / 2)
    printed = " ".join(svnorm("compute-eer", together, inputs).split())
    for each in expected:
        line = "raw minDCF at P_target {p_target:g}, C_miss {c_miss:g}, C_fa {c_fa:g} {min_dcf_raw:.6f}"
        assert line.format_map(each) in printed


def test_costs_that_cannot_be_paired_are_refused():
    priors = "--p-target 0.1 --p-target 0.2"
    assert "--c-fa 3 times" in refusal(f"compute-eer {priors} --c-fa 1 --c-fa 2 --c-fa 3 both", status=2)
