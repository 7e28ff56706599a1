"""A table of text cells, for a terminal, Markdown or LaTeX."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_IN_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, LaTeX would take these for its options.
    "[": "{[}",
    "*": "{*}",
    "Δ": r"$\Delta$",
}


@dataclass(frozen=True)
class Table:
    caption: str
    headings: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.headings, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = []
        for name, *values in lines:
            cells = [name.ljust(widths[0]), *map(str.rjust, values, widths[1:])]
            aligned.append("  ".join(cells))
        return "".join(f"{line.rstrip()}\n" for line in [self.caption, *aligned])

    def as_markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", text)

        rules = [":--", *["--:"] * (len(self.headings) - 1)]
        lines = [map(escaped, self.headings), rules, *(map(escaped, row) for row in self.rows)]
        return f"{escaped(self.caption)}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)

    def as_latex(self) -> str:
        """It needs the package booktabs."""
        escapes = str.maketrans(_IN_LATEX)
        head, *body = (
            " & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in [self.headings, *self.rows]
        )
        lines = [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{self.caption.translate(escapes)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.headings) - 1)}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table*}",
        ]
        return "".join(f"{line}\n" for line in lines)


@dataclass(frozen=True)
class Column:
    heading: str
    form: str  # filled from a row, and blank if that lacks a value for it
    in_terminal: bool = True
    key: str = ""  # of a row's text, in place of a form

    def cell(self, row: Mapping[str, Any]) -> str:
        if self.key:
            return row.get(self.key) or ""
        try:
            return self.form.format_map({name: value for name, value in row.items() if value is not None})
        except KeyError:
            return ""


def table_of(caption: str, columns: Sequence[Column], rows: Sequence[Mapping[str, Any]]) -> Table:
    """Without the columns that would be blank."""
    shown = [column for column in columns if any(map(column.cell, rows))]
    return Table(
        caption, [column.heading for column in shown], [[column.cell(row) for column in shown] for row in rows]
    )
