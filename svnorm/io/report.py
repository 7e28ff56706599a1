"""A report's folder: the page, its tables as TSV and its figures. Also the table of a paper's results."""

import base64
import csv
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib.resources import files
from pathlib import Path

import jinja2

from svnorm import __version__
from svnorm.errors import InputError
from svnorm.evaluation.bootstrap import REPLICATES
from svnorm.evaluation.comparison import MAIN_TABLE, Comparison, Published, Row
from svnorm.evaluation.display import group_tables, result_tables, sweep_tables
from svnorm.evaluation.figures import FIGURE_NAME, FORMATS, Picture, draw_figures
from svnorm.evaluation.sweep_points import SWEEP_SETTINGS
from svnorm.io.ownership import remove_own, write_files
from svnorm.io.text import name_of, read_lines

PAGE, RESULTS, SWEEPS, GROUPS = "report.html", "results.tsv", "sweeps.tsv", "groups.tsv"
MARKDOWN, LATEX = "results.md", "results.tex"
PRINTED = "printed"


def read_paper(path: Path) -> list[Published]:
    """A header of Published's fields, then a row for each, with - for a figure that the paper does not give."""
    names = [field.name for field in fields(Published)]
    tables = [MAIN_TABLE, *SWEEP_SETTINGS]
    entries = []
    for number, line in read_lines(path):
        words = line.split()
        if words == names:
            continue
        try:
            numbers = [None if word == "-" else float(word) for word in words[2:]]
            are_finite = all(math.isfinite(value) for value in numbers if value is not None)
            if len(words) != len(names) or words[0] not in tables or not are_finite:
                raise ValueError
        except ValueError:
            raise InputError(
                f"{name_of(path)}, line {number}: expected '{' '.join(names)}', with the table one of "
                f"{', '.join(tables)} and - for a blank, found {line[:200]!r}"
            ) from None
        entries.append(Published(words[0], words[1], *numbers))
    return entries


def draw_report(comparison: Comparison, title: str, notes: Sequence[str]) -> dict[str, bytes]:
    """The content of each file by its name, and the text for the terminal as PRINTED."""
    pictures = draw_figures(comparison)
    contents = {f"figures/{picture.name}.{form}": data for picture in pictures for form, data in picture.files.items()}
    if rows := comparison.sweep_rows():
        contents[SWEEPS] = _tsv(rows)
    if rows := comparison.group_rows():
        contents[GROUPS] = _tsv(rows)
    results, groups = result_tables(comparison, in_terminal=True), group_tables(comparison)
    contents[MARKDOWN] = "\n".join(table.as_markdown() for table in [*results, *groups]).encode()
    contents[LATEX] = "\n".join(table.as_latex() for table in [*results, *groups]).encode()
    contents[PAGE] = _page(comparison, pictures, title, notes)
    contents[RESULTS] = _tsv(comparison.result_rows())
    published = {entry.table for entry in comparison.paper}
    sweeps = [table for name, table in sweep_tables(comparison).items() if name in published]
    contents[PRINTED] = "\n".join(table.as_text() for table in [*sweeps, *groups, *results]).encode()
    return contents


def write_report(folder: Path, contents: Mapping[str, bytes]) -> None:
    """It removes an earlier report. Only a report's own names are written, whatever a cache may hold."""
    own = {folder / name: content for name, content in contents.items() if _is_report_name(name)}
    write_files(own)
    remove_own(set(report_files(folder)) - set(own))


def _is_report_name(name: str) -> bool:
    stem, _, form = name.removeprefix("figures/").rpartition(".")
    is_figure = name.startswith("figures/") and form in FORMATS and FIGURE_NAME.fullmatch(stem)
    return bool(is_figure) or name in (PAGE, RESULTS, SWEEPS, GROUPS, MARKDOWN, LATEX)


def report_files(folder: Path) -> list[Path]:
    """The files in a folder that have the names of a report's."""
    found = [*folder.glob("*.*"), *folder.glob("figures/*")]
    return [path for path in found if _is_report_name(path.relative_to(folder).as_posix()) and path.is_file()]


def _tsv(rows: Sequence[Row]) -> bytes:
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, names, delimiter="\t", lineterminator="\n")
    for row in [{name: name for name in names}, *rows]:
        writer.writerow({name: _cell(value) for name, value in row.items()})
    return text.getvalue().encode()


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula. An apostrophe before it keeps it text."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return f"{value:.6g}" if isinstance(value, float) else value


def _page(comparison: Comparison, pictures: Sequence[Picture], title: str, notes: Sequence[str]) -> bytes:
    source = (files("svnorm.io") / "report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    page: str = template.render(
        title=title,
        notes=notes,
        results=[*result_tables(comparison, in_terminal=False), *group_tables(comparison)],
        sweeps=sweep_tables(comparison).values(),
        pictures=[(picture, base64.b64encode(picture.files["png"]).decode()) for picture in pictures],
        replicates=REPLICATES,
        version=__version__,
    )
    return page.encode(errors="replace")
