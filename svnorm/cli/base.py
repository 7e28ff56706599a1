"""What every command does besides its own work: option files, logging, and care for its output."""

import logging
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from svnorm.cli.assignments import DialectOption, check_no_conflicts, read_config, scan_command_line
from svnorm.cli.options import OutputPath, PipedInput, overwrite_option
from svnorm.errors import InputError
from svnorm.shipped import config_file

OUT_OF_DATE = 3


class _LogLine(logging.Formatter):
    """Warnings are marked, so that a recipe can pick them out of a job's log."""

    def __init__(self, command: str) -> None:
        super().__init__()
        self.command = command

    def format(self, record: logging.LogRecord) -> str:
        return f"{self.command}: {'warning: ' if record.levelno >= logging.WARNING else ''}{record.getMessage()}"


def _without_pipes(value: Any, ctx: click.Context, spooled: ExitStack) -> Any:
    if type(value) is tuple:
        return tuple(_without_pipes(item, ctx, spooled) for item in value)
    if not isinstance(value, PipedInput):
        return value
    if not ctx.params.get("allow_commands"):
        advice = "If you mean it, give --allow-commands" if "allow_commands" in ctx.params else "Pipe it in, and name -"
        raise InputError(f"{value.command!r} is a shell command. {advice}.")
    from svnorm.io.spool import output_of

    return spooled.enter_context(output_of(value.command, value.suffix))


class Command(click.Command):
    """Use as `@click.command(cls=Command)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if any(isinstance(param.type, OutputPath) for param in self.params):
            self.params.append(overwrite_option())
        self.params.append(
            click.Option(
                ["--config"],
                type=click.Path(path_type=Path),
                is_eager=True,
                expose_value=False,
                callback=self._load_config,
                help="A file of --name=value lines, or a shipped one such as mfcc_sre02. The command line wins.",
            )
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        args, assignments = scan_command_line(ctx, args)
        ctx.meta["assignments"] = assignments
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        # click would process an earlier --config before --help, and so download its model or run its method file.
        if help_names := [assignment.name for assignment in assignments if assignment.name in ctx.help_option_names]:
            return super().parse_args(ctx, help_names)
        check_no_conflicts(ctx, assignments)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        handler = logging.StreamHandler(sys.stderr)
        handler.setFormatter(_LogLine(ctx.command_path))
        logging.basicConfig(handlers=[handler], force=True)
        logging.getLogger("svnorm").setLevel(logging.INFO)
        with ExitStack() as spooled:
            ctx.params = {name: _without_pipes(value, ctx, spooled) for name, value in ctx.params.items()}
            for param in self.params:
                if isinstance(param.type, OutputPath) and param.name:
                    return self._invoke_with_output(ctx, param.name, param.type)
            if ctx.find_root().params.get("check"):
                ctx.exit(OUT_OF_DATE)
            return super().invoke(ctx)

    def given_texts(self, arguments: list[str]) -> dict[str, Any]:
        """The text that some arguments, such as an earlier call's, give each parameter. Nothing is run or opened."""
        ctx = click.Context(self)
        return self.make_parser(ctx).parse_args(scan_command_line(ctx, arguments)[0])[0]

    def _invoke_with_output(self, ctx: click.Context, name: str, result: OutputPath) -> None:
        from svnorm.cli.provenance import Plan, call_of
        from svnorm.io.overwriting import note_output

        root, path, call = ctx.find_root().params, ctx.params[name], call_of(ctx)
        plan = Plan(ctx, path, result, call)
        if (root.get("reuse") or root.get("check")) and plan.is_done():
            return
        if root.get("check"):
            ctx.exit(OUT_OF_DATE)
        ctx.params[name] = plan.begin()
        super().invoke(ctx)
        note_output(path, call)

    def _load_config(self, ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
        if path is None or ctx.resilient_parsing:
            return
        path = ctx.meta["config"] = config_file(path)
        assignments, command_line = read_config(ctx, path), ctx.meta["assignments"]
        for param in self.params:
            if isinstance(param, DialectOption):
                assignments = param.translate(ctx, path, assignments, command_line)
        check_no_conflicts(ctx, assignments)
        defaults: dict[str, Any] = {}
        # A flag may have no --no-name, in which case only its default can carry the command line's --name=false.
        flags = [assignment for assignment in command_line if assignment.option.is_flag]
        for assignment in (*assignments, *flags):
            if assignment.option.multiple:
                defaults.setdefault(assignment.parameter, []).append(assignment.convert_text(ctx))
            else:
                defaults[assignment.parameter] = assignment.convert_text(ctx)
        ctx.default_map = defaults
