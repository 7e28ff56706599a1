"""Quotes that do not enclose a cell are text, in tables and in lists."""

import json

import pytest

from svnorm.io.grouping import read_grouping
from svnorm.io.scores import read_trials
from tests.corpora.trees import write_lines
from tests.support import refusal, svnorm


@pytest.mark.parametrize(
    ("delimiter", "sentence", "accent"),
    [
        ("\t", '"An open quote.', "none"),
        ("\t", '"', ""),
        ("\t", '"An open quote.', 'a closing one"'),
        ("\t", '"An open quote.', '"quoted"'),
        (",", '"An open quote.', "none"),
        (";", '"An open quote.', "none"),
        (" ", '"Open', "none"),
    ],
)
def test_table_cell_may_start_with_unmatched_quote(here, delimiter, sentence, accent):
    rows = [("id", "sentence", "gender", "accent"), ("a", sentence, "female", accent), ("b", "Plain", "male", "none")]
    table = write_lines(here / "table", map(delimiter.join, rows))
    assert read_grouping(table, ["gender"], None).by_id[0] == {"a": "female", "b": "male"}


@pytest.mark.parametrize("comment", ["none", 'closed"'])
def test_list_cell_may_start_with_unmatched_quote(here, comment):
    lines = [
        "model\tsentence\ttest\tcomment\tlabel",
        f'a\t"An open quote.\tx\t{comment}\ttarget',
        "b\tA plain one.\ty\tnone\tnontarget",
    ]
    trials = read_trials(write_lines(here / "trials", lines))
    assert (list(trials.tests.ids), list(trials.labels)) == (["x", "y"], [True, False])


def test_quoted_comma_does_not_replace_missing_cell(here):
    write_lines(here / "scores", ["a x 1.5 target", "a y 0.5 nontarget"])
    write_lines(here / "table", ["id,city,gender", 'a,"Paris, Texas"'])
    assert "line 2: found 2 cells" in refusal("compute-eer --by table --by-column gender scores")


def test_common_voice_table_gives_eer_by_gender(shared):
    table, scores = shared / "saved/common_voice.tsv", shared / "saved/common_voice.scores"
    groups = json.loads(svnorm("compute-eer --json --by", table, "--by-column gender", scores))["by"]
    eers = {name: group["eer_percent"] for name, group in groups.items()}
    assert eers == pytest.approx({"female": 23.33, "male": 10}, abs=0.01)
