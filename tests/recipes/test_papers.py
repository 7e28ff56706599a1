"""The papers' recipes, on small trees of synthetic voices in the corpora's layouts."""

import shutil

import pytest

from svnorm.planning.jobs import STEPS
from tests.corpora.trees import ntimit_tree, sre02_tree, sre04_tree
from tests.recipes.running import GMM_METHODS, TINY_UBM, assert_same_scores, content_id, recipe, results, scores
from tests.support import svnorm

SPEAKERS = 15
NTIMIT_METHODS = [*GMM_METHODS.split(), "delta-paper", "delta-t-paper"]


@pytest.fixture(scope="module")
def ntimit(tmp_path_factory):
    return ntimit_tree(tmp_path_factory.mktemp("ntimit"), SPEAKERS, seconds=0.6)


@pytest.fixture(scope="module")
def closed_set(ntimit, tmp_path_factory):
    exp = tmp_path_factory.mktemp("closed")
    recipe("ntimit", *TINY_UBM, "--num-clusters=4", "--cohort-size=4", "--top=5", "--sweep-sizes=4", ntimit, exp)
    return exp


@pytest.fixture(scope="module")
def sre02(tmp_path_factory):
    return sre02_tree(tmp_path_factory.mktemp("sre02"), men=12, women=12, tests=2, train_seconds=3.0, seconds=1.0)


def test_ntimit_gives_every_method_beside_the_papers_figures(closed_set):
    rows = results(closed_set)
    assert list(rows) == NTIMIT_METHODS
    assert {(row["num_target"], row["num_nontarget"]) for row in rows.values()} == {("30", "420")}
    assert float(rows["none"]["eer_percent"]) < 35
    assert rows["t"]["cohort_size"] == str(SPEAKERS - 1)
    assert rows["smc-t"]["cohort_size"] == "4"
    assert rows["t"]["paper_eer_percent"]
    assert "Closed set" in (closed_set / "report.html").read_text(encoding="utf-8")


def test_no_two_methods_are_wired_to_the_same_scores(closed_set):
    untuned = [path for path in (closed_set / "gmm/norm").iterdir() if path.stem not in ("delta", "delta-t")]
    assert len({tuple(scores(path).values()) for path in untuned}) == len(untuned) == 17


@pytest.mark.parametrize("method", NTIMIT_METHODS)
def test_a_method_alone_gets_all_that_it_needs(closed_set, here, method):
    """The planned commands, from the models on, give the scores that the method had beside all the others."""
    (here / "gmm").mkdir()
    for name in ("ubm", "targets", "pool", "feats_test", "feats_cohort", "feats_enroll"):
        shutil.copy(closed_set / f"gmm/{name}.h5", here / "gmm")
    sizes = (
        "--num-clusters 4 --cohort-size 4 --top 5 --sweep-sizes 4 --fewest-models 0 --paper-clusters --paper-delta 3"
    )
    plan = f"plan-methods --methods {method} {sizes}"
    for step in STEPS:
        place = step, ".", f"'gmm={closed_set}/data/trials'"
        for command in svnorm(plan, *place).splitlines():
            assert command in svnorm(plan, "--stale", *place)
            svnorm(command.removeprefix("svnorm "))
            assert command not in svnorm(plan, "--stale", *place)
    path = svnorm(plan, "rows . gmm=trials").split("=")[-1].strip()
    assert_same_scores(scores(here / path), scores(closed_set / path))


def test_the_papers_tc_has_no_floor_and_the_report_names_the_papers_rule(closed_set):
    assert float(results(closed_set)["tc"]["cohort_size"]) < 10
    assert "by energy alone" in (closed_set / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("variant", ["sphere", "upper"])
def test_ntimits_other_copies_give_the_same_features(closed_set, here, variant):
    recipe("ntimit", "--stop-stage", 1, ntimit_tree(here / "disc", SPEAKERS, 0.6, variant), "exp")
    assert svnorm("dump exp/gmm/feats_test.h5") == svnorm("dump", closed_set / "gmm/feats_test.h5")
    assert not (here / "exp/gmm/ubm.h5").exists()


def test_ntimits_disjoint_protocol_keeps_the_targets_out_of_the_pool(ntimit, here):
    recipe("ntimit", *TINY_UBM, "--protocol", "disjoint", "--methods", "t", ntimit, "exp")
    row = results(here / "exp")["t"]
    assert (row["cohort_size"], row["num_target"], row["num_nontarget"]) == ("11", "8", "24")


def test_sre02_pools_a_system_for_each_gender(sre02, here):
    sizes = ["--num-clusters=3", "--cohort-size=2", "--sweep-sizes=2"]
    recipe("sre02", *TINY_UBM, *sizes, "--methods", "none t delta-t tc", sre02.root, "exp")
    men, women = (scores(here / "exp" / gender / "norm/t.h5") for gender in "mf")
    listed = {tuple(line.split()[:2]) for line in (here / "exp/data/trials").read_text().splitlines()}
    assert men and women and men.keys() | women.keys() == listed
    row = results(here / "exp")["t"]
    assert int(row["num_target"]) + int(row["num_nontarget"]) == len(men) + len(women) == len(listed)
    assert content_id(here / "exp/m/ubm.h5") != content_id(here / "exp/f/ubm.h5")


def test_sre02_takes_its_parts_by_name(sre02, here):
    train = [f"--train={sre02.root / 'train' / folder}" for folder in ("male", "female")]
    recipe("sre02", *train, "--test-audio", sre02.root / "test", "--trials", sre02.trials, "--stop-stage", 0, "exp")
    assert (here / "exp/data/m/trials").exists() and (here / "exp/data/f/trials").exists()


def test_sre04_gives_four_systems_in_two_conditions(sre02, here):
    tree = sre04_tree(here / "discs", women=10, men=1, tests=2, seconds=1.0, suffix=".sph:{side}", two_channels=True)
    keys = ["--sre02", sre02.root, "--key", tree.key, "--model-map", tree.model_map]
    recipe("sre04", *TINY_UBM, *keys, "--cohort-size", 2, tree.root, "exp")
    systems = ["none", "cwhs", "cwhs-t", "cwcs-online"]
    rows = results(here / "exp")
    assert list(rows) == [f"{condition}/{system}" for condition in ("1side", "8sides") for system in systems]
    assert (rows["1side/none"]["num_target"], rows["8sides/none"]["num_target"]) == ("20", "10")
