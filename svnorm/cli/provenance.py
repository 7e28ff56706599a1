"""Read from a command's parameters what its output is made from, for the rules on overwriting and staleness."""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Any, cast

import click

from svnorm.cli.base import Command
from svnorm.cli.options import InputPath, ModelPath, OutputPath, split_specifier
from svnorm.io.external_data import list_data_locations, resolve_data_file
from svnorm.io.overwriting import Call
from svnorm.io.provenance import OutputPlan, Request
from svnorm.parallel import WHOLE

_WITHOUT_EFFECT = ("threads", "shard", "output", "audio_root")


class Plan(OutputPlan):
    """The plan of the command that click is running."""

    def __init__(self, ctx: click.Context, path: Path, result: OutputPath, call: Call) -> None:
        request = _request_of(ctx)
        super().__init__(request, path, result.kinds, call)
        if request.shard != WHOLE and not self.can_be_checked:
            raise click.UsageError(
                "with --shard the output must be an archive (.h5), and no input a pipe, so that merging can check it"
            )


def _request_of(ctx: click.Context) -> Request:
    inputs = {name: _parsed_paths(ctx.params[name]) for name in _input_names(ctx.command.params)}
    for param in ctx.command.params:
        if isinstance(param.type, ModelPath) and param.name:
            model = ctx.params[param.name]
            inputs[param.name] += [resolve_data_file(model, location) for location in list_data_locations(model)]
    return Request(
        command=str(ctx.command.name),
        inputs=inputs,
        options={name: value for name, value in ctx.params.items() if name not in (*inputs, *_WITHOUT_EFFECT)},
        shard=ctx.params.get("shard", WHOLE),
        audio_root=ctx.params.get("audio_root"),
        config=ctx.meta.get("config"),
        joins_shards=_joins_shards(ctx.command),
    )


def call_of(ctx: click.Context) -> Call:
    command = cast(Command, ctx.command)
    line = shlex.join(["svnorm", str(command.name), *ctx.meta["arguments"]])
    printable_line = line.encode(errors="backslashreplace").decode()
    return Call(printable_line, partial(_inputs_in, command), _last_input(command), ctx.meta.get("overwrite", False))


def _inputs_in(command: Command, line: str) -> dict[str, list[str]] | None:
    """The full paths that a command line gives each input, or None if it is no call of this command."""
    try:
        words = shlex.split(line)
        if words[:2] != ["svnorm", command.name]:
            return None
        values = command.given_texts(words[2:])
    except (ValueError, click.ClickException):
        return None
    return {name: _full_paths(values.get(name)) for name in _input_names(command.params)}


def _last_input(command: click.Command) -> str:
    """The argument whose last path is taken for the output, if the user forgets to name one."""
    if _joins_shards(command):  # A shard that is taken for the output is refused as missing.
        return ""
    arguments = _input_names([param for param in command.params if isinstance(param, click.Argument)])
    return arguments[-1] if arguments else ""


def _input_names(params: list[click.Parameter]) -> list[str]:
    return [param.name for param in params if isinstance(param.type, InputPath) and param.name]


def _joins_shards(command: click.Command) -> bool:
    return any(isinstance(param.type, OutputPath) and param.type.joins_shards for param in command.params)


def _full_paths(value: Any) -> list[str]:
    """Before conversion, a parameter holds a text, several, or click's mark for one that was not given."""
    texts = value if isinstance(value, list | tuple) else [value]
    return [os.path.abspath(split_specifier(text)[1]) for text in texts if isinstance(text, str)]


def _parsed_paths(value: Path | tuple[Path, ...] | None) -> list[Path]:
    if value is None:
        return []
    return [value] if isinstance(value, Path) else list(value)
