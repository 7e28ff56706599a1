"""The options that break results down by group."""

import functools
from collections.abc import Callable
from typing import Any

import click

from svnorm.cli.options import INPUT
from svnorm.evaluation.grouping import SIDES
from svnorm.io.grouping import read_grouping


def group_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options below. They reach it as `by`, and as `grouping`, a function that reads the file."""

    @click.option("--by", type=INPUT, help="Also measure groups: lines of a speaker, a model or a test, and its group.")
    @click.option(
        "--by-column", multiple=True, help="--by is a table, and this heading has the groups. Can be repeated."
    )
    @click.option(
        "--by-side", type=click.Choice(SIDES), help="Whose group a trial has. [default: the model's, if all are listed]"
    )
    @functools.wraps(command)
    def with_groups(by_column: tuple[str, ...], by_side: str | None, **arguments: Any) -> None:
        by = arguments["by"]
        if not by and (by_column or by_side):
            raise click.UsageError("--by-column and --by-side go with --by")
        command(grouping=lambda: read_grouping(by, by_column, by_side) if by else None, **arguments)

    return with_groups
