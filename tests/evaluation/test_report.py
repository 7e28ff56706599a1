import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from svnorm.evaluation.sweep_points import SweepPoint
from svnorm.io import report
from svnorm.io.archive import Output
from svnorm.io.ownership import record_files
from svnorm.io.report import read_paper
from svnorm.io.scores import write_scores, write_trials
from svnorm.io.sweeps import read_sweep, write_sweep
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores
from svnorm.tables.trials import Trials
from tests.support import ROOT, refusal, svnorm

pytestmark = pytest.mark.usefixtures("here")

POINTS = [
    SweepPoint("cohort-size", "at", 20, 0, 7.25, 0.03),
    SweepPoint("cohort-size", "at", 80, 0, 6.5, 0.02),
    SweepPoint("delta", "delta", 0.5, 20, 8.0, 0.04),
    SweepPoint("tc-share", "tc", 30, 0, 5.75, 0.01),
]


def save(path, separation, speakers=20, prefix="s", keep=slice(None), **notes):
    """Synthetic scores with five tests for each speaker."""
    models = Roster.of(f"{prefix}{number}" for number in range(speakers))
    trials = Trials.all_pairs(models, Roster.of(f"{prefix}-u{number}" for number in range(5 * speakers)))
    trials = replace(trials, is_target=trials.model_rows == trials.test_rows % speakers)
    values = np.random.default_rng(0).normal(size=len(trials)) + separation * trials.labels
    write_scores(Output(Path(path)), PairScores(trials[keep], values[keep], space=prefix, notes=notes))
    return trials


def results():
    with open("out/results.tsv", encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def column(name):
    return [row[name] for row in results()]


@pytest.fixture
def without_figures(monkeypatch):
    monkeypatch.setattr(report, "draw_figures", lambda comparison: [])


def test_a_whole_report():
    save("none.h5", 1)
    save("t.h5", 2, cohort_size=110, models_scored=111, normal_share=0.9)
    save("tc.h5", 3)
    write_sweep(Output(Path("sweep.h5")), POINTS)
    assert read_sweep(Path("sweep.h5")) == POINTS
    printed = svnorm(
        "report --sweep sweep.h5 --paper", ROOT / "recipes/sre02/paper.tsv", "none=none.h5 t=t.h5 tc=tc.h5 out"
    )
    assert column("cohort_size") == ["0", "110", ""]
    assert column("models_scored") == ["1", "111", ""]
    assert column("normal_percent") == ["", "90", ""]
    assert column("eer_vs_none") == ["", "better", "better"]
    assert column("min_dcf_vs_t") == ["worse", "", "better"]
    assert column("paper_eer_percent") == ["11.02", "8.1", "7.99"]
    page = Path("out/report.html").read_text(encoding="utf-8")
    for row in results():
        assert float(row["eer_low"]) < float(row["eer_percent"]) < float(row["eer_high"])
        assert f"{float(row['eer_percent']):.2f}" in printed
    for cell in ("(10.05) 7.25", "(7.99) 5.75", "(8.99)"):
        assert cell in printed and cell in page
    names = ["bars", "det", "distributions", "sweep-cohort-size", "sweep-delta", "sweep-tc-share"]
    for form, magic in (("png", b"\x89PNG"), ("pdf", b"%PDF")):
        assert sorted(path.stem for path in Path("out/figures").glob(f"*.{form}")) == names
        assert Path(f"out/figures/det.{form}").read_bytes().startswith(magic)
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * len(names)


def test_conditions_odd_names_degenerate_scores_and_stale_figures():
    save("perfect.h5", 100)
    save("other.h5", 2, speakers=12)
    Path("tied").write_text("a x 1.5 target\nb x 1.5 nontarget\n")
    Path("out/figures").mkdir(parents=True)
    for name in ("figures/sweep-delta.pdf", "figures/mine.png", "sweeps.tsv"):
        Path("out", name).touch()
    record_files([Path("out/figures/sweep-delta.pdf"), Path("out/sweeps.tsv")])
    odd = r"_<b>$\x$"
    svnorm(
        f"report --title '<i>' --note '<u>' 1side/none=other.h5 '1side/{odd}=other.h5' ../é/1+1=tied",
        "8sides/t=perfect.h5 out",
    )
    assert column("condition") == ["1side", "1side", "../é", "8sides"]
    assert column("method") == ["none", odd, "1+1", "t"]
    assert column("eer_vs_none") == ["", "same", "", ""]
    assert column("eer_percent")[2:] == ["50", "0"]
    assert not re.search("<[biu]>", Path("out/report.html").read_text(encoding="utf-8"))
    left = {path.name for path in Path("out").rglob("*")}
    assert {"mine.png", "det-1side.pdf", "det-8sides.pdf"} <= left
    assert not {"sweep-delta.pdf", "sweeps.tsv"} & left


def test_a_name_given_twice_pools_its_files_and_weights_their_notes(without_figures):
    save("f.h5", 2, speakers=20, prefix="f", cohort_size=65, delta=1)
    save("m.h5", 2, speakers=10, prefix="m", cohort_size=45)
    svnorm("report t=f.h5 t=m.h5 =1+1=f.h5 =1+1=m.h5 out")
    assert column("method") == ["t", "'=1+1"]
    assert [results()[0][name] for name in ("cohort_size", "delta", "num_target")] == ["61", "", "150"]


def test_back_end_comes_from_archive_or_option(without_figures):
    save("f.h5", 2, prefix="ubm-f")
    save("m.h5", 2, prefix="ubm-m")
    save("llr.h5", 2, prefix="plda-0", calibrated=1)
    svnorm("copy-list f.h5 text")
    svnorm("report --back-end c/named=ECAPA a/gmm=f.h5 a/gmm=m.h5 b/llr=llr.h5 c/text=text c/named=text out")
    assert column("back_end") == ["GMM-UBM", "PLDA", "", "ECAPA"]
    assert column("fitted_on_trials") == ["nothing", "unknown (given calibration)", "", ""]
    assert "--back-end x is none of" in refusal("report --back-end x=PLDA gmm=f.h5 out", status=2)


def test_missing_trials_are_refused_or_counted_and_never_compared(without_figures):
    write_trials(Output(Path("trials")), save("none.h5", 1))
    save("t.h5", 3, keep=slice(3, None))
    assert "different trials" in refusal("report none=none.h5 t=t.h5 out")
    assert "3 of 2000 trials" in refusal("report --trials trials none=none.h5 t=t.h5 out")
    assert not Path("out").exists()
    assert "skipped trials" in svnorm("report --trials trials --skip-missing none=none.h5 t=t.h5 out")
    assert (column("skipped_trials"), column("eer_vs_none")) == (["0", "3"], ["", ""])


def test_wrong_calls(without_figures):
    save("a.h5", 1)
    Path("paper").write_text("results\tnone\t0\t3.64%\t-\t-\n")
    assert "NAME=SCORES" in refusal("report a.h5 out", status=2)
    assert "Add the output folder" in refusal("report none=a.h5 t=a.h5", status=2)
    assert "Give those costs first" in refusal("report --paper paper --cost-set sre10 none=a.h5 out", status=2)
    assert "paper, line 1" in refusal("report --paper paper none=a.h5 out")
    assert "gone.h5" in refusal("report none=gone.h5 out")
    svnorm("report none=a.h5 out")
    assert "also an input" in refusal("report none=out/results.tsv out")


@pytest.mark.parametrize("recipe", ["ntimit", "sre02"])
def test_a_papers_main_rows_agree_with_its_sweeps(recipe):
    entries = read_paper(ROOT / "recipes" / recipe / "paper.tsv")
    swept = {(entry.method, entry.x): entry.eer_percent for entry in entries if entry.table != "results"}
    main = {entry.method: entry for entry in entries if entry.table == "results"}
    for method in ("at", "smc-z", "smc-t", "delta-t"):
        assert main[method].eer_percent == swept[method, main[method].x]
    assert main["tc"].eer_percent == swept["tc", 30]
