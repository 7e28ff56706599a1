from dataclasses import replace
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.evaluation.metrics import DEFAULT_COSTS
from svnorm.system import revising
from svnorm.system.folder import System
from svnorm.system.summary import errors_as_text


def _share(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    number = options.Number().convert(text.removesuffix("%"), param, ctx)
    return float(number / 100 if text.endswith("%") else number)


@click.command(cls=Command)
@click.option("--false-accept-rate", callback=_share, metavar="RATE", help="Of impostors' attempts, as 0.001 or 0.1%.")
@click.option("--p-target", type=options.Number(0, 1, True, True), help="The share of true attempts. [default: 0.01]")
@click.option("--c-miss", type=options.POSITIVE, help="The cost of a miss. [default: 10]")
@click.option("--c-fa", type=options.POSITIVE, help="The cost of a false accept. [default: 1]")
@click.option("--threshold", type=options.Number(), help="A log-likelihood ratio.")
@click.argument("system", type=options.FOLDER)
def set_threshold(
    false_accept_rate: float | None, threshold: float | None, system: Path, **costs: float | None
) -> None:
    """Store a system's threshold, by a false-accept rate, by costs or as a ratio, and print the errors to expect.

    A rate is kept as such, so the threshold follows a new calibration. Without options, the default costs hold again.

    \b
    Example:
      svnorm set-threshold --false-accept-rate 0.1% office
    """
    given = {name: value for name, value in costs.items() if value is not None}
    opened = System(system)
    revising.set_threshold(opened, threshold, replace(DEFAULT_COSTS, **given) if given else None, false_accept_rate)
    click.echo(opened.read(errors_as_text))
