"""Long lists are cut by Arrow, and must read exactly as they do line by line."""

import numpy as np
import pytest

from svnorm.errors import InputError
from svnorm.io import list_columns
from svnorm.io.lists import parse_list

LINES = 10_000
ODD_LINES = [
    "",
    "# a comment",
    "é{0}007{0}1e-3{0}Target",
    '"a"{0}NA{0}+.5{0}target',
    "a{0}{0}0.5{0}target",
    "a {0} b{0} 0.5 {0}target ",
    "a\xa0b{0}c{0}0.5{0}target",
    "a{0}b{0}nan{0}target",
    "a{0}b{0}0x10{0}target",
    "a{0}b{0}0.5{0}imposter",
    "a{0}b{0}0.5",
    "{0}{0}{0}",
    "spk0{0}utt0{0}9.5{0}target",
]


def outcome(path):
    try:
        parsed = parse_list(path, "scores")
    except InputError as error:
        return str(error)
    trials = parsed.trials
    ids = trials.models.ids[trials.model_rows], trials.tests.ids[trials.test_rows]
    return [column.tolist() for column in (*ids, parsed.scores, parsed.is_target)]


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
@pytest.mark.parametrize("odd_line", ODD_LINES)
def test_both_ways_agree(tmp_path, monkeypatch, delimiter, odd_line):
    scores = np.random.default_rng(0).normal(size=LINES).tolist()
    lines = [delimiter.join([f"spk{n % 70}", f"utt{n}", repr(score), "nontarget"]) for n, score in enumerate(scores)]
    lines.insert(9000, odd_line.format(delimiter))
    (tmp_path / "list").write_text("\n".join(lines), encoding="utf-8")
    taken, plain = [], list_columns.ColumnReader._with_arrow
    monkeypatch.setattr(
        list_columns.ColumnReader, "_with_arrow", lambda *given: taken.append(plain(*given)) or taken[-1]
    )
    monkeypatch.setattr(list_columns, "WORTH_ARROW", 1)
    with_arrow = outcome(tmp_path / "list")
    assert any(taken)
    monkeypatch.setattr(list_columns, "WORTH_ARROW", 1 << 40)
    assert with_arrow == outcome(tmp_path / "list")
