"""Option values as the user wrote them, on the command line or in a --config file."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import click

from svnorm.errors import InputError
from svnorm.io.text import read_lines


@dataclass(frozen=True)
class Assignment:
    """One `--name=text`. A flag without a value has the text `true`."""

    option: click.Option
    name: str
    text: str
    location: str = ""  # the file and line, or empty on the command line

    @property
    def parameter(self) -> str:
        return str(self.option.name)

    def convert_text(self, ctx: click.Context) -> Any:
        try:
            value = self.option.type.convert(self.text, self.option, ctx)
        except click.BadParameter as error:
            raise self.build_error(f"{self.name}: {error.message}", ctx) from None
        return not value if self.name in self.option.secondary_opts else value

    def has_same_value(self, other: "Assignment", ctx: click.Context) -> bool:
        """Only flags and numbers are converted, since other conversions may download a model or run a method file."""
        if self.option.is_flag or isinstance(self.option.type, click.types.IntParamType | click.types.FloatParamType):
            return bool(self.convert_text(ctx) == other.convert_text(ctx))
        return self.text == other.text

    def build_error(self, message: str, ctx: click.Context) -> Exception:
        return InputError(f"{self.location}: {message}") if self.location else click.UsageError(message, ctx)

    def __str__(self) -> str:
        return self.name if self.option.is_flag and self.text == "true" else f"{self.name}={self.text}"


class DialectOption(click.Option):
    """An option that names the dialect of the --config file.

    `translate` takes the context, the file's path, its assignments and those of the command line. It returns the
    file's assignments in svnorm's dialect.
    """

    def __init__(self, *args: Any, translate: Callable[..., list[Assignment]], **kwargs: Any) -> None:
        super().__init__(*args, expose_value=False, **kwargs)
        self.translate = translate


def find_option(ctx: click.Context, name: str) -> click.Option | None:
    options = (param for param in ctx.command.get_params(ctx) if isinstance(param, click.Option))
    return next((option for option in options if name in option.opts + option.secondary_opts), None)


def scan_command_line(ctx: click.Context, arguments: Sequence[str]) -> tuple[list[str], list[Assignment]]:
    """Return the arguments with Kaldi's `--flag=true` and `--flag=false` in click's syntax, and their assignments."""
    rewritten: list[str] = []
    assignments = []
    remaining = iter(arguments)
    for argument in remaining:
        name, separator, text = argument.partition("=")
        option = find_option(ctx, name) if name.startswith("-") else None
        if argument == "--":
            rewritten += [argument, *remaining]
        elif option is None:
            rewritten.append(argument)
        elif not option.is_flag:
            separate_values = [] if separator else list(islice(remaining, option.nargs))
            rewritten += [argument, *separate_values]
            assignments.append(Assignment(option, name, text or " ".join(separate_values)))
        elif not separator or (name in option.opts and text.lower() in ("true", "false")):
            text = text.lower() or "true"
            rewritten += [name] if text == "true" else option.secondary_opts[:1]
            assignments.append(Assignment(option, name, text))
        else:
            rewritten.append(argument)  # click refuses any other value of a flag.
    return rewritten, assignments


def read_config(ctx: click.Context, path: Path) -> list[Assignment]:
    assignments = []
    for number, line in read_lines(path):
        location = f"{path}, line {number}"
        match = re.fullmatch(r"(--[\w-]+)(?:\s*=\s*|\s+|$)(.*)", re.sub(r"\s+#.*", "", line))
        name = match[1].lower().replace("_", "-") if match else ""
        option = find_option(ctx, name)
        if not match or option is None or not (option.expose_value or isinstance(option, DialectOption)):
            raise InputError(f"{location}: {line!r} is not a --name=value option of {ctx.command.name}")
        text = re.sub(r"""^(["'])(.*)\1$""", r"\2", match[2]) or ("true" if option.is_flag else "")
        assignments.append(Assignment(option, name, text, location))
    return assignments


def check_no_conflicts(ctx: click.Context, assignments: Iterable[Assignment]) -> None:
    """Refuse a single-valued option that is assigned two different values."""
    first_by_option: dict[click.Option, Assignment] = {}
    for assignment in assignments:
        first = first_by_option.setdefault(assignment.option, assignment)
        if first is not assignment and not first.option.multiple and not first.has_same_value(assignment, ctx):
            raise assignment.build_error(f"{assignment} conflicts with {first}. Give {first.option.opts[0]} once.", ctx)
