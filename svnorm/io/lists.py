"""Trial and score lists as text, in the forms that other toolkits and spreadsheets write."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, count, islice
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats, Ints, Names, spans
from svnorm.errors import InputError
from svnorm.io.list_columns import ColumnReader, Rows, TextColumn
from svnorm.io.list_layout import DIGIT_LABELS, WORD_LABELS, Layout, Line, Purpose, detect_layout
from svnorm.io.text import content_lines, name_of, read_blocks
from svnorm.tables.roster import Roster
from svnorm.tables.scores import first_occurrences
from svnorm.tables.trials import Trials

SAMPLE_LINES = 2000
BLOCKS_AT_ONCE = 128
_IGNORED = 2  # the code of an ignored label, beside 0 for nontarget and 1 for target

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ParsedList:
    trials: Trials | None  # It is None for lines of only a score and a label.
    scores: Floats | None
    is_target: Bools | None
    ignored_count: int = 0  # The number of lines that were left out for their label.


def parse_list(
    path: Path, purpose: Purpose, columns: Sequence[str] | None = None, ignored_labels: Collection[str] = ()
) -> ParsedList:
    ignored_labels = {label.lower() for label in ignored_labels}
    source = name_of(path)
    blocks = read_blocks(path)
    opening, sample = _read_sample(blocks)
    if not sample:
        raise InputError(f"{source} is empty: it holds no {purpose}")
    parser = _Parser(detect_layout(sample, purpose, columns, source, ignored_labels), source, ignored_labels)
    for warning in parser.layout.warnings:
        log.warning("%s: %s", source, warning)
    blocks = chain(opening, blocks)
    while stretch := list(islice(blocks, BLOCKS_AT_ONCE)):
        for rows in parser.reader.read(stretch):
            parser.add(rows)
    return parser.finish()


def _read_sample(blocks: Iterator[tuple[int, str]]) -> tuple[list[tuple[int, str]], list[Line]]:
    """The first blocks, which a pipe could not give again, and enough of their lines to show the layout."""
    opening: list[tuple[int, str]] = []
    sample: list[Line] = []
    for block in blocks:
        opening.append(block)
        sample += islice(content_lines(*block), SAMPLE_LINES)
        if len(sample) >= SAMPLE_LINES:
            break
    return opening, sample


class _Parser:
    def __init__(self, layout: Layout, source: str, ignored_labels: Collection[str]) -> None:
        self.layout, self.source = layout, source
        self.label_codes = {**WORD_LABELS, **DIGIT_LABELS, **dict.fromkeys(ignored_labels, _IGNORED)}
        self.reader = ColumnReader(layout, source)
        # Each new text gets the next number.
        self.numbering: dict[str, dict[str, int]] = {
            role: defaultdict(count().__next__) for role in ("model", "test", "label")
        }
        self.parts: dict[str, list[Any]] = defaultdict(list)
        self.line_numbers: list[Sequence[int]] = []

    def add(self, rows: Rows) -> None:
        numbers, words = rows.line_numbers, dict(rows.words)
        self.line_numbers.append(numbers)
        if "side" in words and "test" in words:
            words["test"] = _with_call_sides(words["test"], words["side"])
        if rows.scores is not None:
            self.parts["score"].append(rows.scores)
        for role, column in words.items():
            if role == "label":
                self.parts[role].append(self._labels(column, numbers))
            elif role in self.numbering:
                self.parts[role].append(self._numbered(role, column))
                if "" in self.numbering[role]:
                    self.reader.refuse(numbers[column.first_row_of("")], f"the {role} id is empty")

    def finish(self) -> ParsedList:
        whole = {role: np.concatenate(self.parts.pop(role)) for role in list(self.parts)}
        ignored_count = self._drop_ignored_rows(whole) if "label" in whole else 0
        scores, labels = whole.get("score"), whole["label"].view(bool) if "label" in whole else None
        if "model" not in whole or "test" not in whole:
            return ParsedList(None, scores, labels, ignored_count)
        models, tests = Roster.of(self.numbering["model"]), Roster.of(self.numbering["test"])
        trials = Trials(models, tests, whole["model"], whole["test"], labels, ignored=ignored_count)
        parsed = self._without_repeats(trials.compact() if ignored_count else trials, scores)
        return replace(parsed, ignored_count=ignored_count)

    def _drop_ignored_rows(self, columns: dict[str, Any]) -> int:
        """Remove the rows with an ignored label from `columns`, and return their number."""
        is_kept = columns["label"] != _IGNORED
        ignored_count = len(is_kept) - int(np.count_nonzero(is_kept))
        if ignored_count == len(is_kept):
            raise InputError(f"{self.source}: --ignore-label leaves out all {ignored_count} lines")
        if ignored_count:
            log.info("%s: --ignore-label leaves out %d of %d lines", self.source, ignored_count, len(is_kept))
            columns.update({role: column[is_kept] for role, column in columns.items()})
            self.line_numbers = [list(compress(chain.from_iterable(self.line_numbers), is_kept))]
        return ignored_count

    def _without_repeats(self, trials: Trials, scores: Floats | None) -> ParsedList:
        """A pair may be on several lines, if they agree."""
        first = first_occurrences(trials)
        if first is None:
            return ParsedList(trials, scores, trials.is_target)
        for what, values in (("score", scores), ("label", trials.is_target)):
            if values is not None and (values != values[first]).any():
                clash = int((values != values[first]).argmax())
                here, there = self._line_of(clash), self._line_of(first[clash])
                self.reader.refuse(here, f"{trials.describe(clash)} is on line {there} too, with another {what}")
        kept = first == np.arange(len(first))
        log.warning("%s: %d repeated lines count once", self.source, len(kept) - kept.sum())
        trials = trials[kept]
        return ParsedList(trials, None if scores is None else scores[kept], trials.is_target)

    def _labels(self, column: TextColumn, numbers: Sequence[int]) -> Ints:
        places = self._numbered("label", column)
        spellings = list(self.numbering["label"])
        meanings = [self.label_codes.get(text.lower()) for text in spellings]
        if None in meanings:
            text = spellings[meanings.index(None)]
            problem = (
                f"unknown label {text!r}. Write target or nontarget, or 1 or 0, or leave such lines out with "
                "--ignore-label of compute-eer, report, import-scores or copy-list"
            )
        elif {"-1", "0"} <= set(spellings) and self.label_codes["-1"] == self.label_codes["0"]:
            text = max("-1", "0", key=spellings.index)
            problem = "both 0 and -1 are labels. Write only one of them for a nontarget"
        else:
            return np.array(meanings, np.int8)[places]
        self.reader.refuse(numbers[column.first_row_of(text)], problem)

    def _numbered(self, role: str, column: TextColumn) -> Ints:
        return np.fromiter(map(self.numbering[role].__getitem__, column.texts), np.int32)[column.places]

    def _line_of(self, row: int) -> int:
        return next(islice(chain.from_iterable(self.line_numbers), int(row), None))


def _with_call_sides(tests: TextColumn, sides: TextColumn) -> TextColumn:
    """Side a of a call keeps the test's id. Any other is added to it, as in `xqza:b`."""
    if {side.lower() for side in sides.texts} == {"a"}:
        return tests
    pairs = zip(tests.as_list(), map(str.lower, sides.as_list()), strict=True)
    ids = [test if side == "a" else f"{test}:{side}" for test, side in pairs]
    return TextColumn(ids, np.arange(len(ids)))


def quoted(ids: Names) -> Names:
    """Ids as fields of a list, in quotes where they would not read back as themselves."""
    needs_quotes = re.compile(r'[\s",;]|^#')
    return np.array(
        ['"' + name.replace('"', '""') + '"' if needs_quotes.search(name) else name for name in ids], object
    )


def format_list(trials: Trials, scores: Floats | None, with_labels: bool) -> Iterator[str]:
    """Lines of `model test [score] [label]`, many at a time. A score reads back unchanged."""
    import pyarrow
    from pyarrow import compute

    models = pyarrow.array(quoted(trials.models.ids).tolist(), pyarrow.string())
    tests = pyarrow.array(quoted(trials.tests.ids).tolist(), pyarrow.string())
    for rows in spans(len(trials), 1 << 16):
        columns = [models.take(trials.model_rows[rows]), tests.take(trials.test_rows[rows])]
        if scores is not None:
            columns.append(pyarrow.array(scores[rows]).cast(pyarrow.string()))
        if with_labels and trials.is_target is not None:
            columns.append(compute.if_else(trials.is_target[rows], "target", "nontarget"))
        yield "\n".join(compute.binary_join_element_wise(*columns, " ").to_pylist()) + "\n"
