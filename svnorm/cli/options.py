"""Argument types and options that many commands share."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from svnorm.errors import InputError
from svnorm.parallel import Shard, available_cores
from svnorm.shipped import DEFAULT_MODEL, MODEL_VARIABLE

_SPECIFIER = re.compile(r"((?:[a-z]{1,3},)*(?:ark|scp)(?:,[a-z]{1,3})*):(.+)", re.DOTALL)


def split_specifier(text: str) -> tuple[list[str], str]:
    """The flags of Kaldi's `ark,t:FILE` and the like, and the rest. A file that has such a name is taken as it is."""
    parts = _SPECIFIER.fullmatch(text)
    return (parts[1].split(","), parts[2].strip()) if parts and not os.path.exists(text) else ([], text)


@dataclass(frozen=True)
class PipedInput:
    """`Command` runs it, if commands are allowed, and hands on a file of its output."""

    command: str
    suffix: str


class InputPath(click.Path):
    """A file or data directory that is read. Its contents, not its name, go into the job id."""

    def __init__(self) -> None:
        super().__init__(path_type=Path, allow_dash=True, readable=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        flags, name = split_specifier(value) if isinstance(value, str) else ([], value)
        if flags and name.endswith("|"):
            return PipedInput(name, ".scp" if "scp" in flags else "")
        return super().convert(name, param, ctx)


class OutputPath(click.Path):
    """The command's result, which reaches it as an `Output`. These are the kinds that it can be.

    A result that `joins_shards` stands for their whole job, so that a recipe sees it as that job's result.
    """

    def __init__(self, *kinds: str, joins_shards: bool = False) -> None:
        super().__init__(path_type=Path, allow_dash=True, readable=False)
        self.kinds, self.joins_shards = kinds, joins_shards


class Number(click.FloatRange):
    """A range that NaN and infinity are outside of."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class MethodName(click.ParamType):  # type: ignore[type-arg]
    """A name from the catalogue, or FILE.py:FUNCTION. `finder` names the catalogue's function that looks it up."""

    name = "method"

    def __init__(self, finder: str = "find_method") -> None:
        self.finder = finder

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if ctx and ctx.resilient_parsing:  # Shell completion must not run FILE.py.
            return value
        from svnorm.methods import catalogue

        try:
            return getattr(catalogue, self.finder)(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


class ModelPath(InputPath):
    """A network's file. One on the hub is fetched first."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if ctx and ctx.resilient_parsing:  # Shell completion must not download.
            return value
        from svnorm.io.hub import local_file

        return local_file(str(value))


INPUT = InputPath()
FOLDER = click.Path(path_type=Path, file_okay=False)
COUNT = click.IntRange(min=1)
POSITIVE = Number(min=0, min_open=True)
PERCENT = Number(min=0, max=100, min_open=True)


def _parse_shard(ctx: click.Context, param: click.Parameter, value: str) -> Shard:
    parts = re.fullmatch(r"(\d+)/(\d+)", value)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise click.BadParameter(f"expected K/N with K from 1 to N, such as 2/8, found {value!r}")
    return Shard(int(parts[1]), int(parts[2]))


def parse_columns(ctx: click.Context, param: click.Parameter, value: str | None) -> list[str] | None:
    from svnorm.io.list_layout import ROLES

    columns = value.lower().replace(",", " ").split() if value else []
    if not set(columns) <= set(ROLES) or any(columns.count(role) > 1 for role in ROLES[:-1]):
        raise click.BadParameter(f"name each column once, from {', '.join(ROLES)}")
    return columns or None


def overwrite_option() -> click.Option:
    """It stays out of the command's parameters, so that it is no part of a job id and no option file can set it."""
    return click.Option(
        ["--overwrite"],
        is_flag=True,
        expose_value=False,
        callback=lambda ctx, _, value: ctx.meta.update(overwrite=value),
        help="Replace the output even if it is not an earlier version of this result.",
    )


num_threads_option = click.option(
    "--num-threads",
    "threads",
    type=COUNT,
    default=available_cores,
    show_default="the cores this process may use",
    help="Threads to work in.",
)
shard_option = click.option(
    "--shard",
    default="1/1",
    metavar="K/N",
    callback=_parse_shard,
    help="Do only part K of N; see merge-archives.",
)
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, help="Seed of the random choices.")
skip_missing_option = click.option(
    "--skip-missing", is_flag=True, help="Leave out, and count, trials whose model, test or score is absent."
)
audio_root_option = click.option(
    "--audio-root", type=FOLDER, help="Where relative paths in wav.scp start. [default: here]"
)
channel_option = click.option(
    "--channel", type=COUNT, help="The channel to take, from 1, of recordings that have several channels or tracks."
)
allow_commands_option = click.option(
    "--allow-commands", is_flag=True, help="Run the shell commands in scp files, and in ark: and scp: names."
)
ark_root_option = click.option(
    "--ark-root", type=FOLDER, help="Where to find the arks that an scp names. [default: as named, or else beside it]"
)
skip_bad_option = click.option("--skip-bad", is_flag=True, help="Go on without the recordings that cannot be used.")
model_option = click.option(
    "--model",
    metavar="M",
    type=ModelPath(),
    envvar=MODEL_VARIABLE,
    default=DEFAULT_MODEL,
    show_default=f"${MODEL_VARIABLE}, or else CAM++ from the hub",
    help="An ONNX file, hf://OWNER/REPOSITORY[@REVISION]/FILE, or an archive from fetch-model.",
)
model2utt_option = click.option(
    "--model2utt", type=INPUT, help="Lines of 'model utterance ...'. [default: a model for each speaker]"
)
closed_set_option = click.option(
    "--closed-set", is_flag=True, help="Put the targets in the pool too. This flatters the results."
)
fewest_models_option = click.option(
    "--fewest-models",
    type=click.IntRange(min=0),
    help="tc adds clusters until it has this many models. 0 adds only what a deviation needs. [default: 10]",
)
labels_option = click.option("--trials", type=INPUT, help="The labels. [default: those that SCORES holds]")
side_info_option = click.option("--side-info", type=INPUT, help="Lines of 'test number', such as a log duration.")
recordings_argument = click.argument("recordings", metavar="AUDIO...", type=INPUT, nargs=-1, required=True)
