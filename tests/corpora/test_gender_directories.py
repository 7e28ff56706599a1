"""NIST's directories of one gender may be named in the plural."""

import pytest

from tests.corpora.outputs import speakers_of, trials_of
from tests.corpora.trees import sre02_tree, sre04_tree
from tests.support import svnorm


def rename_to_plural(root):
    for directory in [*root.rglob("male"), *root.rglob("female")]:
        directory.rename(directory.with_name(f"{directory.name.title()}s"))


@pytest.mark.parametrize("options", ["", "--train sre02/train/Males --train sre02/train/Females"])
def test_sre02_finds_plural_directories(here, options):
    sre02_tree(here / "sre02", men=6, women=9, tests=1, train_seconds=0.02, seconds=0.02)
    svnorm("prepare-data sre02 sre02 expected")
    rename_to_plural(here / "sre02")
    svnorm("prepare-data sre02", options, "sre02 actual")
    for gender in "mf":
        assert trials_of(here / "actual" / gender / "trials") == trials_of(here / "expected" / gender / "trials")


@pytest.mark.parametrize("sre02_directory", ["sre02", "sre02/train/Females"])
def test_sre04_finds_plural_directories(here, sre02_directory):
    sre02_tree(here / "sre02", men=2, women=3, tests=1, train_seconds=0.02, seconds=0.02)
    tree = sre04_tree(here / "sre04", women=4, men=1, tests=1, seconds=0.02)
    command = ["prepare-data sre04 --key", tree.key, "--model-map", tree.model_map, "--sre02"]
    svnorm(*command, "sre02 sre04 expected")
    rename_to_plural(here)
    next(here.glob("sre04/**/Males/1side.trn")).write_text("9999 absent.sph\n")  # Men's lists must not be read.
    svnorm(*command, sre02_directory, "sre04 actual")
    assert speakers_of(here / "actual/background") == speakers_of(here / "expected/background")
    assert trials_of(here / "actual/1side/trials") == trials_of(here / "expected/1side/trials")
