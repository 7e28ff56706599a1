"""The option parser that all recipes share."""

import pytest

from tests.recipes.running import recipe
from tests.support import ROOT

RECIPES = sorted(path.parent.name for path in ROOT.glob("recipes/*/run.sh"))

pytestmark = pytest.mark.usefixtures("here")


def parse_options(name, *arguments, status=2):
    """Return standard error. The final --help ends the recipe as soon as its options are parsed."""
    return recipe(name, *arguments, "--help", status=status).stderr


@pytest.mark.parametrize("name", RECIPES)
def test_switch_refuses_other_values_than_true_and_false(name):
    for arguments in (
        ["--sweep=0"],
        ["--sweep=1"],
        ["--sweep=no"],
        ["--sweep="],
        ["--sweep", "0"],
        ["--sweep", "False"],
    ):
        assert "--sweep takes true or false" in parse_options(name, *arguments)
    assert parse_options(name, "--sweep=false", "--same-gender", "exp", "--skip-missing", "true", status=0) == ""


@pytest.mark.parametrize("name", RECIPES)
def test_single_valued_option_refuses_two_values(name):
    assert "--stop_stage=2 conflicts with" in parse_options(name, "--stop-stage", "1", "--stop_stage=2")
    assert "conflicts with" in parse_options(name, "--sweep", "--sweep=false")
    assert parse_options(name, "--nj", "2", "--nj=2", "--baseline=t", "--baseline=z", status=0) == ""


@pytest.mark.parametrize(
    ("name", "option", "is_repeatable"),
    [
        ("folder", "--channel", False),
        ("embeddings", "--train", False),
        ("embeddings", "--embeddings", True),
        ("sre02", "--train", True),
        ("sre02", "--index", True),
        ("voxceleb", "--audio", True),
        ("scores", "--t-scores", True),
    ],
)
def test_only_documented_options_are_repeatable(name, option, is_repeatable):
    message = parse_options(name, option, "1", option, "2", status=0 if is_repeatable else 2)
    assert ("conflicts with" in message) != is_repeatable


def test_text_option_with_boolean_value_is_not_a_switch():
    assert "--title=x conflicts with --title=true" in parse_options("custom", "--title", "true", "--title", "x")
