"""The one place where text is read: UTF-8, gzipped or not, with any line ending."""

import gzip
import io
import re
import shlex
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from svnorm import limits
from svnorm.errors import InputError
from svnorm.io.atomic import STANDARD_STREAM

GZIP_MAGIC = b"\x1f\x8b"
BLOCK_CHARACTERS = 1 << 16
_COMMENT = re.compile(r"#(?!N/A|NAME\?|[A-Z/0]+!)")  # A spreadsheet's failed cell, such as #VALUE!, is no comment.


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def read_blocks(path: Path) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, each run with the number of its first line and ending in a newline."""
    number = 1
    with ExitStack() as stack:
        try:
            raw: Any = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(path.open("rb"))
            if raw.peek(2)[:2] == GZIP_MAGIC:
                raw = stack.enter_context(gzip.open(raw))
            stream = io.TextIOWrapper(raw, encoding="utf-8-sig")
            while block := stream.read(BLOCK_CHARACTERS):
                block += stream.readline(limits.LINE_CHARACTERS)
                _check_last_line(path, number, block)
                if "\0" in block:
                    raise UnicodeError
                # Files joined with cat keep their byte-order marks.
                yield number, block.replace("\ufeff", "").removesuffix("\n") + "\n"
                number += block.count("\n")
        except UnicodeError:
            raise InputError(f"{name_of(path)} is not UTF-8 text. Save it with the encoding UTF-8.") from None
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or f"damaged gzip file ({error})"
            raise InputError(f"cannot read {name_of(path)}: {reason}") from None


def _check_last_line(path: Path, first_number: int, block: str) -> None:
    """The block's other lines are no longer than a block."""
    if len(block) - block.rfind("\n", 0, -1) > limits.LINE_CHARACTERS:
        number = first_number + block.count("\n", 0, -1)
        raise InputError(
            f"{name_of(path)}, line {number}: over the limit of {limits.LINE_CHARACTERS:,} "
            "characters for a line. Is this a list?"
        )


def content_lines(first_number: int, block: str) -> Iterator[tuple[int, str]]:
    """The numbered lines of a block, stripped of spaces, without blank lines and # comments."""
    for number, line in enumerate(block.split("\n"), first_number):
        if line.strip() and not _COMMENT.match(line.lstrip()):
            yield number, line.strip(" ")


def read_lines_with_tabs(path: Path) -> Iterator[tuple[int, str]]:
    """A tab at either end of a line marks an empty cell."""
    for first_number, block in read_blocks(path):
        yield from content_lines(first_number, block)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in read_lines_with_tabs(path))


def command_words(command: str) -> list[str]:
    """The words of a shell command in a list, any of which may name a file."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:  # The shell will report the open quote.
        return []


def report(problem: str, problems: list[str] | None) -> None:
    """Raise the problem, or add it to `problems` for a caller that wants them all at once."""
    if problems is None:
        raise InputError(problem)
    problems.append(problem)


def read_map(path: Path, form: str, fields: int | None = 1, problems: list[str] | None = None) -> dict[str, str]:
    """Lines of an id and a value, such as `form`. With `fields=None` the value is the rest of the line."""
    values: dict[str, str] = {}
    for number, line in read_lines(path):
        key, *rest = line.split(None, 1) if fields is None else line.split()
        value = " ".join(rest)
        if len(rest) != (1 if fields is None else fields):
            report(f"{name_of(path)}, line {number}: expected '{form}', found {line[:200]!r}", problems)
        elif values.setdefault(key, value) != value:
            report(
                f"{name_of(path)}, line {number}: {key!r} is listed twice, as {values[key]!r} and {value!r}",
                problems,
            )
    return values


def read_ids(path: Path) -> list[str]:
    """The distinct first words of a file's lines."""
    return list(dict.fromkeys(line.split()[0] for _, line in read_lines(path)))


def ark_and_offset(place: str) -> tuple[str, int | None]:
    """From Kaldi's `file.ark:offset`. Any other text is all a name."""
    ark, _, offset = place.rpartition(":")
    return (ark, int(offset)) if ark and offset.isdecimal() else (place, None)


def plain_heading(heading: str) -> str:
    """Without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", heading).casefold()
