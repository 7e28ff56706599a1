"""Cut the lines of a list into columns: long plain stretches with Arrow, and any other line by line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.errors import InputError
from svnorm.io.list_layout import Layout, split_line
from svnorm.io.text import content_lines

WORTH_ARROW = 1 << 18  # For fewer characters, importing Arrow takes longer than reading the lines.


@dataclass(frozen=True)
class TextColumn:
    """A column whose row `i` is `texts[places[i]]`."""

    texts: list[str]
    places: Ints

    def first_row_of(self, text: str) -> int:
        return int(np.argmax(self.places == self.texts.index(text)))

    def as_list(self) -> list[str]:
        return [self.texts[place] for place in self.places.tolist()]


@dataclass(frozen=True)
class Rows:
    line_numbers: Sequence[int]
    words: dict[str, TextColumn]  # The keys are the columns' roles.
    scores: Floats | None


@dataclass(frozen=True)
class ColumnReader:
    layout: Layout
    source: str

    def read(self, blocks: Sequence[tuple[int, str]]) -> Iterator[Rows]:
        """Halving a stretch that is not plain confines the slow way to where it is needed."""
        first_number = blocks[0][0]
        texts = [text for _, text in blocks]
        if sum(map(len, texts)) < WORTH_ARROW or len(blocks) == 1:
            yield self._by_line(first_number, "".join(texts))
        elif rows := self._with_arrow(first_number, b"".join(map(str.encode, texts))):
            yield rows
        else:
            yield from self.read(blocks[: len(blocks) // 2])
            yield from self.read(blocks[len(blocks) // 2 :])

    def refuse(self, number: int, problem: str) -> NoReturn:
        raise InputError(f"{self.source}, line {number}: {problem}")

    def _with_arrow(self, first_number: int, content: bytes) -> Rows | None:
        """None unless every line is a full row that the slow way would read alike."""
        if first_number < self.layout.first_line or b"#" in content or b'"' in content:
            return None
        import pyarrow
        from pyarrow import csv

        roles, delimiter = self.layout.roles, self.layout.delimiter
        names = [str(column) if role == "-" else role for column, role in enumerate(roles)]
        kinds = dict.fromkeys(names, pyarrow.dictionary(pyarrow.int32(), pyarrow.string()))
        separator = delimiter or ("\t" if b"\t" in content else " ")
        try:
            table = csv.read_csv(
                pyarrow.BufferReader(content),
                csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
                csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=kinds | {"score": pyarrow.float64()},
                    null_values=[],
                    check_utf8=False,
                    decimal_point="," if self.layout.decimal_comma else ".",
                ),
            )
        except pyarrow.ArrowInvalid:
            return None
        columns = {name: table[name].chunk(0) for name in names}
        scores = _as_numpy(columns.pop("score"), np.float64) if "score" in roles else None
        words = {name: _as_text_column(column) for name, column in columns.items()}
        if any(_splits_otherwise(column.texts, delimiter) for column in words.values()):
            return None
        if scores is not None and not np.isfinite(scores).all():
            return None
        return Rows(range(first_number, first_number + len(table)), words, scores)

    def _by_line(self, first_number: int, text: str) -> Rows:
        roles = self.layout.roles
        numbers, rows = [], []
        for number, line in content_lines(first_number, text):
            fields = split_line(line, self.layout.delimiter, len(roles))
            if number < self.layout.first_line or not any(fields):
                continue
            if len(fields) < len(roles) or any(fields[len(roles) :]):
                self.refuse(number, f"expected '{' '.join(roles)}', found {line[:200]!r}. Fix it, or put # before it")
            numbers.append(number)
            rows.append(fields)
        columns = {role: [fields[column] for fields in rows] for column, role in enumerate(roles)}
        scores = self._scores(columns.pop("score"), numbers) if "score" in roles else None
        words = {role: TextColumn(texts, np.arange(len(rows))) for role, texts in columns.items()}
        return Rows(numbers, words, scores)

    def _scores(self, texts: list[str], numbers: Sequence[int]) -> Floats:
        with_points = [text.replace(",", ".") for text in texts] if self.layout.decimal_comma else texts
        values = np.fromiter(map(_float_or_nan, with_points), np.float64, len(with_points))
        if not np.isfinite(values).all():
            row = int(np.isfinite(values).argmin())
            self.refuse(numbers[row], f"the score {texts[row]!r} is not a finite number")
        return values


def _as_text_column(array: Any) -> TextColumn:
    return TextColumn(array.dictionary.to_pylist(), _as_numpy(array.indices, np.int32))


def _as_numpy(array: Any, kind: type) -> Any:
    """Arrow's own conversion would import pandas, where that is installed."""
    return np.frombuffer(array.buffers()[1], kind, len(array))


def _splits_otherwise(texts: list[str], delimiter: str | None) -> bool:
    """Whether a field is empty, or has white space that the slow way would strip or split at."""
    if delimiter is None:
        return " ".join(texts).split() != texts
    return [text.strip() for text in texts if text] != texts


def _float_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
