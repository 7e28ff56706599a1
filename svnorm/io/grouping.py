"""The file of `--by`: lines of an id and its group, or a table with headings."""

import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from operator import itemgetter
from pathlib import Path

from svnorm.errors import InputError, some
from svnorm.evaluation.grouping import NO_PARTITION, Grouping, KeyEntry
from svnorm.io.list_layout import MOST_TITLE_LINES, split_line
from svnorm.io.text import name_of, plain_heading, read_lines_with_tabs, read_map

BLANK = "(blank)"
_SEPARATORS = "\t;, "
_TRIAL_HEADINGS = ("modelid", "segmentid")  # of NIST's keys
# The primary cost of SRE18's telephone trials has a partition for each combination of these values.
_NIST_PARTITION_VALUES = {
    "numenrollsegs": ("1", "3"),
    "phonenummatch": ("y", "n"),
    "gender": ("male", "female"),
    "sourcetype": ("pstn", "voip"),
}
_NIST_PARTITIONS = {values: index for index, values in enumerate(product(*_NIST_PARTITION_VALUES.values()))}
_VIDEO_SOURCE = "vast"  # in the column data_source; these trials have a cost of their own

Condition = tuple[str, ...]  # a row's cells in the columns that decide its partition

log = logging.getLogger(__name__)


def read_grouping(path: Path, headings: Sequence[str], side: str | None) -> Grouping:
    """Several headings give a group for each combination of their values."""
    if not headings:
        return Grouping([read_map(path, "id group")], name_of(path), side)
    header, rows = _read_table(path, headings)
    chosen = [header.index(plain_heading(heading)) for heading in headings]
    groups = [" ".join(_tidy(row[column]) or BLANK for column in chosen) for row in rows]
    if set(_TRIAL_HEADINGS) <= set(header) and not side:
        return Grouping([], name_of(path), by_trial=_index_key(header, rows, groups, name_of(path)))
    by_id, clashes = [], []
    for column in range(len(header)):
        group_of: dict[str, str] = {}
        pairs = zip((row[column] for row in rows), groups, strict=True)
        if twice := [name for name, group in pairs if group_of.setdefault(name, group) != group]:
            clashes.append(twice[0])
        else:
            by_id.append(group_of)
    source = f"{name_of(path)}, in which {clashes[0]!r} is in two groups," if clashes else name_of(path)
    return Grouping(by_id, source, side)


def _index_key(
    header: list[str], rows: list[list[str]], groups: list[str], source: str
) -> dict[tuple[str, str], KeyEntry]:
    """Map each (model, test) pair of a NIST key to its group and partition."""
    model, test = map(header.index, _TRIAL_HEADINGS)
    headings = [heading for heading in (*_NIST_PARTITION_VALUES, "datasource") if heading in header]
    columns = list(map(header.index, headings))
    conditions = [tuple(map(row.__getitem__, columns)) for row in rows]
    values_of = {
        cells: dict(zip(headings, map(_normalize_value, cells), strict=True)) for cells in dict.fromkeys(conditions)
    }
    partition_of = _assign_nist_partitions(values_of, source) if _NIST_PARTITION_VALUES.keys() <= set(header) else {}

    @cache
    def build_entry(group: str, cells: Condition) -> KeyEntry:
        return KeyEntry(group, partition_of.get(cells, NO_PARTITION), values_of[cells].get("phonenummatch") == "y")

    return dict(zip(map(itemgetter(model, test), rows), map(build_entry, groups, conditions), strict=True))


def _assign_nist_partitions(values_of: Mapping[Condition, Mapping[str, str]], source: str) -> dict[Condition, int]:
    """Return the partition of each telephone condition, or none at all if NIST has no partition for one of them."""
    partition_of = {}
    for cells, values in values_of.items():
        if values.get("datasource") == _VIDEO_SOURCE:
            continue
        combination = tuple(values[heading] for heading in _NIST_PARTITION_VALUES)
        if combination not in _NIST_PARTITIONS:
            log.warning(
                "%s: %r is none of SRE18's partitions, so NIST's primary cost is not given", source, " ".join(cells)
            )
            return {}
        partition_of[cells] = _NIST_PARTITIONS[combination]
    return partition_of


def _normalize_value(cell: str) -> str:
    """Undo a spreadsheet's changes of case, and its 1.0 for 1."""
    return cell.lower().removesuffix(".0")


def _read_table(path: Path, headings: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    lines = list(read_lines_with_tabs(path))
    start, separator = _find_header(lines, headings, name_of(path))
    header, rows = list(map(plain_heading, split_line(lines[start][1], separator))), []
    for number, line in lines[start + 1 :]:
        cells = split_line(line, separator, len(header))
        if any(cells[len(header) :]) or (len(cells) < len(header) and any(header[len(cells) :])):
            raise InputError(
                f"{name_of(path)}, line {number}: found {len(cells)} cells under {len(header)} headings. "
                "Put tabs between the cells, or quotes around one that holds the separator."
            )
        if any(cells):
            rows.append(cells + [""] * (len(header) - len(cells)))
    return header, rows


def _find_header(lines: list[tuple[int, str]], headings: Sequence[str], source: str) -> tuple[int, str]:
    for place, (_, line) in enumerate(lines[: 1 + MOST_TITLE_LINES]):
        separator = _separator_of(line)
        if set(map(plain_heading, headings)) <= set(map(plain_heading, split_line(line, separator))):
            return place, separator
    first = split_line(lines[0][1], _separator_of(lines[0][1])) if lines else []
    raise InputError(f"{source} has no heading {some(headings)}. Its first line has {some(first, 12)}.")


def _separator_of(line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "", line)
    return next((separator for separator in _SEPARATORS if separator in unquoted), "\t")


def _tidy(name: str) -> str:
    """Names that look the same are one group, however their spaces and accents are stored."""
    return " ".join(unicodedata.normalize("NFC", name).split())
