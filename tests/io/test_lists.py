import csv
import gzip
import io
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svnorm import limits
from svnorm.errors import InputError
from svnorm.io.lists import format_list, parse_list
from svnorm.tables.roster import Roster
from svnorm.tables.trials import Trials

ROWS = [
    ("spk1", "id01/abc/001.wav", 1.5, True),
    ("spk1", "007", -0.25, False),
    ("é", "1e5", 0.125, False),
    ("NA", "=1+1", 3.0, True),
    ("<b>", "7", -2.5, False),
]
NUMERIC_ROWS = [("1001", "2001", 0.5, True), ("1001", "2002", -1.5, False), ("1002", "2002", 2.25, True)]


def read(content, purpose="scores", columns=None):
    """The rows of a list, with None for whatever it lacks."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "list"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        parsed = parse_list(path, purpose, columns and columns.split(","))
    trials = parsed.trials
    ids = [trials.models.ids[trials.model_rows], trials.tests.ids[trials.test_rows]] if trials else [None, None]
    found = [*ids, parsed.scores, parsed.is_target]
    length = max(len(column) for column in found if column is not None)
    return list(zip(*([None] * length if column is None else column.tolist() for column in found), strict=True))


def written(form, rows=ROWS):
    return "".join(
        form.format(m=m, t=t, s=s, comma=str(s).replace(".", ","), w="target" if y else "nontarget", d=int(y), y=y)
        + "\n"
        for m, t, s, y in rows
    )


def only(fields, rows):
    return [tuple(value if name in fields else None for name, value in zip("mtsl", row, strict=True)) for row in rows]


@pytest.mark.parametrize("rows", [ROWS, NUMERIC_ROWS], ids=["odd ids", "numeric ids"])
@pytest.mark.parametrize(
    ("purpose", "header", "form", "fields"),
    [
        ("trials", "", "{m} {t} {w}", "mtl"),
        ("trials", "", "{m} {t}", "mt"),
        ("trials", "", "{d} {m} {t}", "mtl"),
        ("trials", "", "{m} {t} {d}", "mtl"),
        ("trials", "modelid\tsegmentid\tside\ttargettype\n", "{m}\t{t}\ta\t{w}", "mtl"),
        ("trials", "modelid\tsegment\tside\n", "{m}\t{t}\tA", "mt"),
        ("trials", "enroll,test,target\n", "{m},{t},{y}", "mtl"),
        ("trials", "target,test,key\n", "{m},{t},{w}", "mtl"),
        ("trials", "first,second,same\n", "{m},{t},{d}", "mtl"),
        ("scores", "modelid\tsegmentid\tside\tLLR\n", "{m}\t{t}\ta\t{s}", "mts"),
        ("scores", "", "{m} {t} {s}", "mts"),
        ("scores", "", "{s} {w}", "sl"),
        ("scores", "", "{s} {d}", "sl"),
        ("scores", "", "{m} {t} {s} {w}", "mtsl"),
        ("scores", "", "{m} {t} {d} {s}", "mtsl"),
        ("scores", "", "{m} {t} {s} {d}", "mtsl"),
        ("scores", "", "{d} {m} {t} {s}", "mtsl"),
        ("scores", "", "{s} {m} {t}", "mts"),
        ("scores", "", "{m};{t};{comma}", "mts"),
        ("scores", "", "{m} {t} {comma}", "mts"),
        ("scores", "", '{m},{t},"{comma}"', "mts"),
        ("scores", "", ",{m}, {t}, {s},,", "mts"),
        ("scores", "", '"{m}" "{t}" "{s}"', "mts"),
        ("scores", "", " {m} \t\t{t}  {s} ", "mts"),
        ("scores", ",Score,Test ID,Label,Model ID\n", "9,{s},{t},{y},{m}", "mtsl"),
        ("scores", "model,test,score,accepted\n", "{m},{t},{s},{d}", "mts"),
        ("scores", "model,test,Wert\n", "{m},{t},{s}", "mts"),
        ("scores", "Results of system A\n\nmodel;test;score\n;;\n", "{m};{t};{s}", "mts"),
        ("scores", "My baseline scores\n", "{m} {t} {s}", "mts"),
        ("scores", "Modell,Aufnahme,Wert\n", "{m},{t},{s}", "mts"),
    ],
)
def test_forms(purpose, header, form, fields, rows):
    assert read(header + written(form, rows), purpose) == only(fields, rows)


@given(
    st.permutations(range(4)),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from([("nontarget", "target"), ("NonTarget", "Target"), ("FALSE", "TRUE"), (0, 1), (-1, 1)]),
    st.sets(st.sampled_from(["bom", "gzip", "title", "blanks", "comments", "no last newline"])),
)
def test_a_list_reads_the_same_however_it_is_saved(order, delimiter, newline, quoting, labels, habits):
    text = io.StringIO()
    text.write(f"Exported from my experiment{newline}" * ("title" in habits))
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=quoting)
    for row in [("model", "test", "score", "label"), *((m, t, s, labels[y]) for m, t, s, y in ROWS)]:
        writer.writerow([row[place] for place in order])
        text.write(newline * ("blanks" in habits) + f"# a b 1.0 target{newline}" * ("comments" in habits))
    content = text.getvalue().rstrip() if "no last newline" in habits else text.getvalue()
    content = content.encode("utf-8-sig" if "bom" in habits else "utf-8")
    assert read(gzip.compress(content) if "gzip" in habits else content) == ROWS


IDS = st.text("ab01 \té\"',;#=/<.", min_size=1, max_size=6).map(lambda name: f"{name.strip()}x")


@given(st.dictionaries(st.tuples(IDS, IDS), st.tuples(st.floats(-1e30, 1e30), st.booleans()), min_size=1))
def test_what_is_written_reads_back(table):
    rows = [(*pair, *values) for pair, values in table.items()]
    models, tests, scores, labels = zip(*rows, strict=True)
    places = np.arange(len(rows))
    trials = Trials(Roster.of(models), Roster.of(tests), places, places, np.array(labels))
    assert read("".join(format_list(trials, np.array(scores), with_labels=True))) == rows


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("damage", ["{m} {t}", "{m} {s}", "{m} {t} x", "{m} {t} NA", "{m} {t} {s} {s}", "{m}"])
@pytest.mark.parametrize("line", [1, 2, 9000])
def test_a_damaged_line_is_named_wherever_it_is(line, damage, delimiter):
    lines = [f"m{number % 7} t{number} {number / 8}" for number in range(line + 20)]
    lines[line - 1] = damage.format(m="m99", t="t0000", s=0.5)
    with pytest.raises(InputError, match=f"line {line}:"):
        read("\n".join(lines).replace(" ", delimiter))


@pytest.mark.parametrize(
    ("purpose", "content", "message"),
    [
        ("scores", "", "is empty"),
        ("scores", "# nothing\n\n", "is empty"),
        ("scores", ",,\n", "line 1: expected"),
        ("scores", "model,test,score\n", "a header but no scores"),
        ("scores", "a x 1.5\nb x nan\nc x 2.5\n", "line 2: the score 'nan'"),
        ("scores", "a x -inf\nb x 1.5\nc x 2.5\n", "line 1: the score '-inf'"),
        ("scores", "1.5,target\n#N/A,target\n0.5,nontarget\n", "line 2: the score '#N/A'"),
        ("scores", "a,x,1.5\n,x,2.5\n", "line 2: the model id is empty"),
        ("scores", "a x 1.5\n\nb x 2.5\na x 3.5\n", "line 4: model 'a' on 'x' is on line 1 too, with another score"),
        ("trials", "a x target\na x nontarget\n", "line 2: .* with another label"),
        ("trials", "a x target\nb x imposter\nc x imposter\nd x imposter\n", "line 2: unknown label 'imposter'"),
        ("trials", "alice one imposter\nb x target\nc x nontarget\n", "line 1: unknown label 'imposter'"),
        ("trials", "a x 1\nb x 0\nc x -1\n", "line 3: both 0 and -1"),
        ("scores", "alice 0.5\nb x 1.5\nc x 2.5\n", "line 1: expected"),
        ("scores", "3\n5 target\n2 nontarget\n", "line 1: expected"),
        ("scores", "a x 1.5\nmodel test score\nb x 2.5\n", "line 2: a header below scores"),
        ("scores", "a x 1 0\nb x 0 1\n", "model,test,score,label or model,test,label,score.*--columns"),
        ("trials", "1 x 0\n0 y 1\n", "ambiguous.*--trial-columns"),
        ("scores", "model,test,score,llr\na,x,1.5,2.5\n", "'score', 'llr' could be the score"),
        ("scores", "a,x,0,53\nb,x,0,12\n", "one score with a decimal comma"),
        ("scores", "a;x;1,234\nb;x;987\n", "decimals or thousands"),
        ("scores", "1 1001 2001\n0 1001 2002\n", "as in a trial list"),
        ("scores", "1001 2001 target\n1001 2002 nontarget\n", "Check the order of the arguments"),
        ("scores", "1 a x\n0 b x\n", "Check the order of the arguments"),
        ("scores", "one,two,label\na,2001,1\nb,2002,0\n", "line 2: expected scores"),
        ("trials", "a x 0.5\nb x 1.5\n", "Check the order of the arguments"),
        ("scores", "é x 1.5\n".encode("latin-1"), "not UTF-8"),
        ("scores", "a x 1.5\n".encode("utf-16"), "not UTF-8"),
        ("scores", gzip.compress(b"a x 1.5\n" * 100, mtime=0)[:-12], "damaged gzip"),
        ("scores", b"a x 1.5\n" + b"a" * (limits.LINE_CHARACTERS + 1), "line 2: over the limit"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_refusals(purpose, content, message):
    with pytest.raises(InputError, match=message):
        read(content, purpose)


def test_columns_settle_an_ambiguity():
    assert read("a x 1 0\nb x 0 1\n", columns="model,test,label,score") == [("a", "x", 0, True), ("b", "x", 1, False)]
    assert read("model,test,score,llr\na,x,1.5,2.5\n", columns="test,model,-,score") == [("x", "a", 2.5, None)]


def test_the_other_side_of_a_call_is_another_test():
    rows = read("modelid\tsegmentid\tside\tLLR\nm\tx\ta\t1.5\nm\tx\tB\t2.5\n")
    assert [test for _, test, _, _ in rows] == ["x", "x:b"]


@pytest.mark.parametrize(
    ("content", "count", "warning"),
    [
        ("a x 1.5\na x 1.5\n", 1, "1 repeated lines count once"),
        ("Final run\na x 1.5\n", 1, "line 1 is taken for a title and left out: 'Final run'"),
        ("model,test,distance\na,x,1.5\n", 1, "'distance' is taken for the score"),
        ("a x 1\nb x 0\n", 2, "Is this a trial list?"),
    ],
)
def test_no_guess_is_silent(content, count, warning, caplog):
    assert len(read(content)) == count
    assert warning in caplog.text


def test_a_long_list_with_odd_lines_far_from_its_start():
    rows = [(f"m{number % 50}", f"t{number}", number / 4, number % 9 == 0) for number in range(12_000)]
    lines = written("{m},{t},{s},{w}", rows).splitlines()
    lines[3000:3000], lines[6000], lines[9000:9000] = [",,,"], lines[5999].replace(",", " , "), ["# c,o,m,ment"]
    assert read("\n".join(lines)) == rows


def numbered_rows(form, count=12):
    rows = [(f"spk{number % 3}", f"utt{number}", 0.1234 + number, number % 2 == 0) for number in range(count)]
    return written(form, rows)


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.parametrize(
    ("title", "form"),
    [
        ("System version 2 1", "{m} {t} {s} {d}"),
        ("System version 2.5 1", "{m} {t} {s} {w}"),
        ("Results run 3", "{m} {t} {s}"),
        ("Baseline,release,2.1", "{m},{t},{s}"),
        ("Experiment 7 2024", "{m} {t} {s}"),
        ("实验 结果 3", "{m} {t} {s}"),
    ],
)
def test_a_title_that_fits_the_columns_is_refused(title, form, count):
    with pytest.raises(InputError, match=f"line 1: '{title}' is unlike the rows"):
        read(f"{title}\n{numbered_rows(form, count)}")
    assert len(read(f"#{title}\n{numbered_rows(form, count)}")) == count


def test_a_title_that_fits_is_found_below_another_title():
    with pytest.raises(InputError, match="line 2: 'ResNet34 v2 3' is unlike"):
        read("My scores\nResNet34 v2 3\n" + numbered_rows("{m} {t} {s}"))


@pytest.mark.parametrize(
    ("purpose", "content"),
    [
        ("trials", "Trial list 1\n" + numbered_rows("{m} {t} {d}")),
        ("scores", "Results run 3\nalice kxyz 0.123\nbob mbcd 1.456\n"),
    ],
)
def test_a_line_that_may_be_a_title_is_named(purpose, content, caplog):
    read(content, purpose)
    assert "line 1 is read as a row, but is unlike those below it" in caplog.text


@pytest.mark.parametrize("opening", ["spk9 utt99 3", "spk1 hello 3", "model test score\nResults run 3"])
def test_a_first_row_with_a_whole_score_is_still_a_row(opening, caplog):
    assert len(read(f"{opening}\n" + numbered_rows("{m} {t} {s}"))) == 13
    assert not caplog.text
