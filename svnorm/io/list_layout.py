"""Work out from the first lines of a trial or score list what its columns are."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias

from svnorm.errors import InputError
from svnorm.io.list_titles import RowText, id_shape, judge_row
from svnorm.io.text import plain_heading

Purpose: TypeAlias = Literal["trials", "scores"]
Line: TypeAlias = tuple[int, str]  # A line's number and its text.
Column: TypeAlias = Sequence[str]
Roles: TypeAlias = tuple[str, ...]

WORD_LABELS = {
    **dict.fromkeys(["target", "tgt", "true", "yes"], True),
    **dict.fromkeys(["nontarget", "non-target", "non_target", "imp", "false", "no"], False),
}
DIGIT_LABELS = {"1": True, "1.0": True, "0": False, "0.0": False, "-1": False}
SPOOF_LABEL = "spoof"  # ASVspoof's third label. Layouts with it are detected, so that an error can name it.
ROLES = ("model", "test", "score", "label", "side", "-")
DELIMITERS = (";", ",", "\t", None)  # None means any white space.
MOST_TITLE_LINES = 5

_QUOTED_TEXT = r'"([^"]*(?:""[^"]*)*)"'
_WHITESPACE_CELL = re.compile(rf"{_QUOTED_TEXT}(?!\S)|(\S+)")
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_FAILED_VALUE = re.compile(r"n/?a|nan|null|impost[eo]r|genuine|(non.?)?targ?e?t|#.+", re.IGNORECASE)
_ATTACK = re.compile(r"bonafide|A\d\d")
_ID_SUFFIX = "(id|name|file|path|utt|utterance|wav|speaker|spk|segment|model)*"
_HEADINGS = {
    "model": re.compile(f"(model|enrol+(ment|ed)?|claim(ant|ed)?|ref(erence)?|train|speaker|spk){_ID_SUFFIX}"),
    "test": re.compile(f"(test|seg(ment)?|probe|query|utt(erance)?|verif(y|ication)){_ID_SUFFIX}"),
    "score": re.compile(r"(raw|norm(alized)?|plda|cosine)?(scores?|llr|similarity)|cosine"),
    "label": re.compile(r"labels?|key|(is)?target(type)?|(trial)?type|(ground)?truth|(is)?same(speaker)?|ytrue"),
    "side": re.compile("side"),
}
_ASVSPOOF_KEYS = ["model test attack word", "model test any any attack word any any"]
_WESPEAKER_AS_NORM = "model test score word number number number number"  # each side's norm and cohort mean follow
# Without a header, the forms that other toolkits write, in the terms of `_kinds`. The first group with a form
# that fits decides, and two that fit in one group are ambiguous.
_FORMS: dict[Purpose, list[list[str]]] = {
    "trials": [
        ["model test word", "word model test"],
        ["model test digit", "digit model test"],
        ["model test score word", "model test word score"],
        ["model test score digit", "model test digit score", "digit model test score"],
        ["model test"],
        [*_ASVSPOOF_KEYS, _WESPEAKER_AS_NORM],
    ],
    "scores": [
        ["model test score word", "model test word score", "word model test score"],
        ["model test score digit", "model test digit score", "digit model test score"],
        ["model test score", "fraction model test"],
        ["score word", "word score"],
        ["score digit", "digit score"],
        [_WESPEAKER_AS_NORM],
    ],
}
_ROLE_OF_KIND = {"word": "label", "digit": "label", "fraction": "score", "attack": "-", "number": "-", "any": "-"}


@dataclass(frozen=True)
class Layout:
    delimiter: str | None
    roles: Roles
    first_line: int  # The first line of data, below any title and header.
    decimal_comma: bool
    warnings: list[str]  # There is one for each thing that was a guess.


def split_line(line: str, delimiter: str | None, column_count: int = 0) -> list[str]:
    """Split `line` at `delimiter`, or at any white space if that is None.

    Double quotes are syntax only where they enclose a whole cell. Any other quote is text, because tab-separated
    files such as Common Voice's have no quoting, and `csv` would read from such a quote to the end of the line.
    """
    if delimiter is None:
        return _match_cells(_WHITESPACE_CELL, line) if '"' in line else line.split()
    if '"' in line or delimiter == " ":
        cells = _match_cells(_compile_cell_pattern(delimiter), line)
        # Literal quotes in two cells look like one quoted cell, but the line then has too few cells.
        has_literal_quotes = delimiter == "\t" and len(cells) < column_count == line.count("\t") + 1
        if not has_literal_quotes:
            return [cell.strip() for cell in cells]
    return [cell.strip() for cell in line.split(delimiter)]


def _match_cells(pattern: re.Pattern[str], line: str) -> list[str]:
    return [unquoted or quoted.replace('""', '"') for quoted, unquoted in pattern.findall(line)]


@cache
def _compile_cell_pattern(delimiter: str) -> re.Pattern[str]:
    return re.compile(f"(?:^|{delimiter}) *(?:{_QUOTED_TEXT} *(?={delimiter}|$)|([^{delimiter}]*))")


def detect_layout(
    lines: Sequence[Line], purpose: Purpose, columns: Sequence[str] | None, source: str, ignored_labels: Collection[str]
) -> Layout:
    """Of the delimiters that give a known form, take the one that finds scores or labels, and fits most lines."""
    substitutes = {label: "0" if _NUMBER.fullmatch(label) else "nontarget" for label in (SPOOF_LABEL, *ignored_labels)}
    samples = [_Sample(lines, delimiter, purpose, source, substitutes) for delimiter in DELIMITERS]
    readings = [(sample, roles) for sample in samples if (roles := sample.roles(columns))]
    if readings:
        sample, roles = max(readings, key=_rank_of_reading)
        return sample.layout(roles)
    below_header = max(sample.above_body for sample in samples)
    number, line = lines[min(below_header, len(lines) - 1)]
    expected = "model test score" if purpose == "scores" else "model test target|nontarget"
    raise InputError(
        f"{source}, line {number}: expected {purpose} like '{' '.join(columns) if columns else expected}', found "
        f"{line[:200]!r}. Labels are target or nontarget, or 1 or 0. Check the order of the arguments, or name the "
        f"columns {_where_to_name(purpose)}."
    )


def _rank_of_reading(reading: tuple["_Sample", Roles]) -> tuple[int, int]:
    sample, roles = reading
    value_columns = {"score", "label"} & set(roles)
    return len(value_columns), len(sample.full_rows)


def _where_to_name(purpose: Purpose) -> str:
    option = "--columns of compute-eer or" if purpose == "scores" else "--trial-columns of compute-eer or --columns of"
    return f"in a header line, or with {option} copy-list"


class _Sample:
    """The first lines of a list, as one delimiter cuts them."""

    def __init__(
        self,
        lines: Sequence[Line],
        delimiter: str | None,
        purpose: Purpose,
        source: str,
        substitutes: Mapping[str, str],
    ) -> None:
        """Replace each extra label by its value in `substitutes`, so that detection treats it as a known label."""
        self.delimiter, self.purpose, self.source = delimiter, purpose, source
        self.lines = dict(lines)
        self.rows = [
            (number, [substitutes.get(field.lower(), field) for field in fields])
            for number, line in lines
            if any(fields := split_line(line, delimiter))
        ]
        opening = [fields for _, fields in self.rows[: MOST_TITLE_LINES + 1]]
        self.above_body = next((count for count, fields in enumerate(opening, 1) if _is_header(fields)), 0)
        self.headings = opening[self.above_body - 1] if self.above_body else []
        body = [fields for _, fields in self.rows[self.above_body :]]
        if self.headings and not body:
            raise InputError(f"{source} has a header but no {purpose}")
        widths = Counter(map(len, reversed(body)))  # In a tie the later width wins, and not a title's.
        width = max(widths, key=widths.__getitem__, default=0)
        self.full_rows = [fields for fields in body if len(fields) == width]
        self.table = list(zip(*self.full_rows, strict=True))
        self.warnings: list[str] = []

    def roles(self, columns: Sequence[str] | None) -> Roles | None:
        if columns and len(columns) == len(self.table):
            return tuple(columns)
        if not columns and self.headings and len(self.headings) == len(self.table):
            return self._roles_from_header()
        # Spreadsheets leave empty columns on either side.
        used = [place for place, column in enumerate(self.table) if any(column)]
        found = columns or self._roles_from_values([self.table[place] for place in used])
        if not found or len(found) != len(used):
            return None
        return tuple(found[used.index(place)] if place in used else "-" for place in range(used[-1] + 1))

    def layout(self, roles: Roles) -> Layout:
        start = self._first_row(roles)
        if not self.headings:
            self._check_for_titles(self.rows[start:], roles)
        scores = [field for _, fields in self.rows[start:] for field in _with_role(fields, roles, "score")]
        commas = [score for score in scores if "," in score]
        if commas and all(map(_THOUSANDS.fullmatch, commas)):
            raise InputError(
                f"{self.source} is ambiguous: the comma in {commas[0]!r} could mark decimals or thousands. "
                "Write the scores with a decimal point and no other mark."
            )
        if "label" not in roles and set(scores) == {"0", "1"}:
            self.warnings.append("every score is 0 or 1. Is this a trial list?")
        decimal_comma = bool(commas) and not any("." in score for score in scores)
        return Layout(self.delimiter, roles, self.rows[start][0], decimal_comma, self.warnings)

    def _roles_from_values(self, table: Sequence[Column]) -> Roles | None:
        kinds = [_kinds(column) for column in table]
        for group in _FORMS[self.purpose]:
            forms = [form for form in map(str.split, group) if len(form) == len(kinds)]
            fitting = [
                tuple(_ROLE_OF_KIND.get(kind, kind) for kind in form)
                for form in forms
                if all(kind in possible for kind, possible in zip(form, kinds, strict=True))
            ]
            if len(fitting) > 1:
                raise self._ambiguity(f"its columns could be {','.join(fitting[0])} or {','.join(fitting[1])}")
            if fitting:
                self._check_whole_scores(fitting[0], table)
                return fitting[0]
        return None

    def _check_whole_scores(self, roles: Roles, table: Sequence[Column]) -> None:
        """Scores that are all whole numbers may be something else."""
        place = roles.index("score") if "score" in roles else 0
        if place == 0 or not all(value.isdigit() for value in table[place]):
            return
        if roles == ("model", "test", "score") and set(table[0]) <= {"0", "1"}:
            raise self._ambiguity("its columns could be model,test,score or, as in a trial list, label,model,test")
        if self.delimiter == "," and all(re.fullmatch(r"-?[01]", value) for value in table[place - 1]):
            raise self._ambiguity("its last two columns could be one score with a decimal comma")

    def _roles_from_header(self) -> Roles | None:
        kinds = [_kinds(column) for column in self.table]
        roles = self._named_roles(kinds)
        self._guess_value_roles(roles, kinds)
        unnamed = [role for role in ("model", "test") if role not in roles]
        if roles.count(None) == len(unnamed):
            roles = [role or unnamed.pop(0) for role in roles]
        has_ids = {"model", "test"} <= set(roles)
        can_give_scores = "score" in roles and (has_ids or "label" in roles)
        usable = has_ids if self.purpose == "trials" else can_give_scores
        return tuple(role or "-" for role in roles) if usable else None

    def _named_roles(self, kinds: Sequence[set[str]]) -> list[str | None]:
        """The role that each heading names, or None."""
        roles = [_heading_role(heading) for heading in self.headings]
        for place, heading in enumerate(self.headings):
            if heading.lower() == "target" and not kinds[place] & {"word", "digit"}:
                roles[place] = "model"
            if heading.lower() in ("", "index", "unnamed: 0"):
                roles[place] = "-"
        for role in ROLES[:-1]:
            headings = [heading for heading, named in zip(self.headings, roles, strict=True) if named == role]
            if len(headings) > 1:
                raise self._ambiguity(f"each of {', '.join(map(repr, headings))} could be the {role}")
        return roles

    def _guess_value_roles(self, roles: list[str | None], kinds: Sequence[set[str]]) -> None:
        """Give a score or a label that no heading names to the one unknown column that could hold it."""
        # Beside scores, a column of ones and zeros may as well be a system's decisions.
        guesses = ["fraction", "word"] if self.purpose == "scores" else ["word", "digit"]
        for kind in guesses:
            role = _ROLE_OF_KIND[kind]
            candidates = [place for place, known in enumerate(roles) if known is None and kind in kinds[place]]
            if len(candidates) == 1 and role not in roles:
                roles[candidates[0]] = role
                self.warnings.append(f"the column {self.headings[candidates[0]]!r} is taken for the {role}")

    def _first_row(self, roles: Roles) -> int:
        """Where the data start. A line that shares anything with them is a damaged row, never a title."""
        fitting = {place: fields for place, (_, fields) in enumerate(self.rows) if _fits(fields, roles)}
        id_shapes = {
            id_shape(name)
            for place, fields in fitting.items()
            for name in _with_role(fields, roles, "model", "test")
            if place >= self.above_body
        }
        titles = self.above_body - 1 if self.headings else min(fitting, default=0)
        for place, (number, fields) in enumerate(self.rows[:titles]):
            looks_like_data = _looks_like_data(fields, roles, id_shapes)
            if self.headings and looks_like_data and place in fitting:
                raise InputError(
                    f"{self.source}, line {self.rows[titles][0]}: a header below {self.purpose}. Remove it."
                )
            if not self.headings and (looks_like_data or place >= MOST_TITLE_LINES):
                return place
            self.warnings.append(f"line {number} is taken for a title and left out: {self.lines[number][:200]!r}")
        return self.above_body or titles

    def _check_for_titles(self, rows: Sequence[tuple[int, list[str]]], roles: Roles) -> None:
        """A title such as `Results run 3` fits the columns as well as a row does."""
        opening = min(MOST_TITLE_LINES, len(rows) // 2)
        body = [_row_text(fields, roles) for _, fields in rows[opening:]]
        for number, fields in rows[:opening]:
            verdict = judge_row(_row_text(fields, roles), body) if _fits(fields, roles) else "row"
            if verdict == "row":
                return
            line = self.lines[number][:200]
            advice = "If it is a title, put # before it. If it is a row, put a header above it: " + " ".join(roles)
            if verdict == "title":
                raise InputError(f"{self.source}, line {number}: {line!r} is unlike the rows below it. {advice}")
            self.warnings.append(f"line {number} is read as a row, but is unlike those below it: {line!r}. {advice}")

    def _ambiguity(self, cause: str) -> InputError:
        return InputError(f"{self.source} is ambiguous: {cause}. Name the columns {_where_to_name(self.purpose)}.")


def _heading_role(heading: str) -> str | None:
    name = plain_heading(heading)
    return next((role for role, pattern in _HEADINGS.items() if pattern.fullmatch(name)), None)


def _is_header(fields: list[str]) -> bool:
    named = {role for field in fields if (role := _heading_role(field)) and field.lower() != "target"}
    if any(_NUMBER.fullmatch(field) for field in fields):
        return False
    if any(field.lower() in WORD_LABELS for field in fields):  # "target" can be a heading too.
        return len(named) >= 2 or "score" in named
    return len(named) >= 2 or (len(fields) > 2 and _heading_role(fields[-1]) in ("score", "label"))


def _kinds(values: Column) -> set[str]:
    """What a column could be. Not every value need agree, so that a bad one gets an error with its own line."""
    half = len(values) / 2
    words = sum(value.lower() in WORD_LABELS for value in values)
    numbers = [value for value in values if _NUMBER.fullmatch(value)]
    fractions = sum(bool(_FRACTION.fullmatch(value)) for value in numbers)
    could_be = {
        "word": words > 0,
        "digit": len(numbers) >= half and sum(value in DIGIT_LABELS for value in numbers) >= 0.9 * len(numbers),
        "score": len(numbers) >= half,
        "fraction": fractions >= half,
        "number": len(numbers) >= half,
        "attack": sum(bool(_ATTACK.fullmatch(value)) for value in values) > half,
        "any": True,
        **dict.fromkeys(["model", "test"], words <= half and fractions <= half),
    }
    return {kind for kind, possible in could_be.items() if possible}


def _with_role(fields: list[str], roles: Roles, *wanted: str) -> list[str]:
    return [field for field, role in zip(fields, roles, strict=False) if role in wanted]


def _row_text(fields: list[str], roles: Roles) -> RowText:
    by_role = dict(zip(roles, fields, strict=False))
    return RowText(_with_role(fields, roles, "model", "test"), by_role.get("score", ""), by_role.get("label", ""))


def _fits(fields: list[str], roles: Roles) -> bool:
    return (
        len(fields) >= len(roles)
        and not any(fields[len(roles) :])
        and all(_with_role(fields, roles, "model", "test"))
        and all(map(_NUMBER.fullmatch, _with_role(fields, roles, "score")))
        and all(label.lower() in WORD_LABELS or label in DIGIT_LABELS for label in _with_role(fields, roles, "label"))
    )


def _looks_like_data(fields: list[str], roles: Roles, id_shapes: set[str]) -> bool:
    has_id = any(id_shape(field) in id_shapes for field in fields)
    has_value = any(_is_value(field) for field in (fields[0], *fields[-2:]))
    only_numbers = all(_NUMBER.fullmatch(field) for field in fields if field)
    return has_id or only_numbers or (has_value and len(fields) <= len(roles) + 1)


def _is_value(field: str) -> bool:
    return field.lower() in WORD_LABELS or bool(_FRACTION.fullmatch(field) or _FAILED_VALUE.fullmatch(field))
