"""Names in figures, in a script that matplotlib's own font lacks."""

from pathlib import Path

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from tests.support import invoke

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("error:Glyph")]


def make_font(path, characters):
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 800))
    pen.lineTo((900, 0))
    pen.closePath()
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder([".notdef", "triangle"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "triangle"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "triangle": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "triangle": (1000, 100)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "psName": "Triangles"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)


def report_with_fonts(monkeypatch, fonts, systems):
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(Path(font).absolute()) for font in fonts])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    Path("scores").write_text("a x 1.5 target\nb x 0.5 nontarget\n")
    result = invoke("report", *(f"{name}=scores" for name in systems), "out")
    assert result.exit_code == 0
    return result.stderr, Path("out/report.html").read_text(encoding="utf-8")


def test_an_installed_font_draws_the_name(monkeypatch):
    make_font("triangles.ttf", "电话基线")
    Path("damaged.ttf").write_text("no font")
    warnings, page = report_with_fonts(monkeypatch, ["damaged.ttf", "triangles.ttf"], ["电话/基线"])
    assert not warnings and "stands for" not in page
    assert all(b"Triangles" in path.read_bytes() for path in Path("out/figures").glob("*.pdf"))


def test_without_a_font_the_name_is_numbered_and_explained(monkeypatch):
    warnings, page = report_with_fonts(monkeypatch, [], ["电话/基线", "电话/Привет", "电话/[1]"])
    key = "[2] stands for 电话, [3] stands for 基线."
    assert key in warnings and key in page
    assert not any(b"LastResort" in path.read_bytes() for path in Path("out/figures").glob("*.pdf"))
    assert "基线" in Path("out/results.tsv").read_text(encoding="utf-8")
