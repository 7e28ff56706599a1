"""Telling a title from a row, when the title has as many words as the list has columns and ends in a number."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

_PLAIN_WORD = re.compile(r"[^\W\d_]+(-[^\W\d_]+)*[:.]?")
_SHORT_NUMBER = re.compile(r"[-+]?\d+([.,]\d\d?)?")


@dataclass(frozen=True)
class RowText:
    """A row as it is written. A field that the list lacks is empty."""

    ids: Sequence[str]
    score: str
    label: str


def judge_row(row: RowText, body: Sequence[RowText]) -> Literal["row", "doubtful", "title"]:
    """A title differs from the rows of the `body` both in its words and in how its numbers are written."""
    names = [name for name in row.ids if not name.isdigit()]
    body_ids = [name for other in body for name in other.ids]
    body_shapes = {id_shape(name) for name in body_ids}
    if not names or not body or any(id_shape(name) in body_shapes for name in names):
        return "row"
    has_word = any(map(_PLAIN_WORD.fullmatch, names))
    only_row_with_word = has_word and not any(map(_PLAIN_WORD.fullmatch, body_ids))
    ids_follow_a_pattern = 2 * len(body_shapes) <= len(body_ids)
    if _values_differ(row, body):
        return "title" if only_row_with_word or ids_follow_a_pattern else "doubtful"
    return "doubtful" if only_row_with_word or (has_word and ids_follow_a_pattern) else "row"


def id_shape(name: str) -> str:
    """What ids of one kind have in common, such as spk00 for spk07 and spk12. A bare number keeps its length."""
    return re.sub(r"\d" if name.isdigit() else r"\d+", "0", name)


def _values_differ(row: RowText, body: Sequence[RowText]) -> bool:
    def is_rare(holds: Callable[[RowText], object]) -> bool:
        return bool(holds(row)) and sum(bool(holds(other)) for other in body) <= len(body) / 4

    return (
        is_rare(lambda line: line.score.isdigit())
        or is_rare(lambda line: _SHORT_NUMBER.fullmatch(line.score))
        or is_rare(lambda line: line.label.isdigit())
    )
