from pathlib import Path

from svnorm.cli import report as command
from tests.support import svnorm

CALL = "report --cache-dir cache a=scores.txt out"


def write_scores(top):
    lines = [f"m{n % 5} t{n} {top if n < 9 else n / 50} {'target' if n < 9 else 'nontarget'}" for n in range(40)]
    Path("scores.txt").write_text("\n".join(lines))


def test_a_report_is_drawn_again_only_when_something_has_changed(here, monkeypatch):
    drawn, draw = [], command.draw_report
    monkeypatch.setattr(command, "draw_report", lambda *given: drawn.append(1) or draw(*given))
    write_scores(9)
    printed, page = svnorm(CALL), Path("out/report.html").read_bytes()
    Path("out/report.html").unlink()
    assert (svnorm(CALL), Path("out/report.html").read_bytes(), len(drawn)) == (printed, page, 1)

    write_scores(0)
    assert svnorm(CALL) != printed
    svnorm(CALL, "--title Another")
    assert "Another" in Path("out/report.html").read_text(encoding="utf-8")
    kept = bytearray(Path("cache/report.zip").read_bytes())
    kept[500] ^= 1
    Path("cache/report.zip").write_bytes(kept)
    svnorm(CALL, "--title Another")
    assert len(drawn) == 4
