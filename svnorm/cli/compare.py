import json
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.answering import json_option
from svnorm.cli.base import Command
from svnorm.evaluation.metrics import DEFAULT_COSTS
from svnorm.system import comparing


@click.command(cls=Command)
@options.model_option
@click.option(
    "--threshold",
    type=options.Number(),
    default=DEFAULT_COSTS.bayes_threshold,
    show_default=f"{DEFAULT_COSTS.bayes_threshold:.2f}, the cheapest at P 0.01, miss 10, false alarm 1",
    help="Accept from this log-likelihood ratio up.",
)
@json_option
@options.channel_option
@options.num_threads_option
@click.argument("first", metavar="A", type=options.INPUT)
@click.argument("second", metavar="B", type=options.INPUT)
def compare(
    model: Path, threshold: float, as_json: bool, channel: int | None, threads: int, first: Path, second: Path
) -> None:
    """Decide whether two recordings are one speaker. Prints 'ratio accept|reject', split by a tab.

    The ratio is a natural log-likelihood ratio, which allows for each side's length, bandwidth and noise. A rejection
    exits 0 too. Replayed or synthetic speech is not detected.

    \b
    Example:
      svnorm compare monday.wav call.m4a
    """
    result = comparing.compare(first, second, model, threshold, channel, threads)
    click.echo(
        json.dumps(vars(result)) if as_json else f"{result.ratio:.5f}\t{'accept' if result.accept else 'reject'}"
    )
