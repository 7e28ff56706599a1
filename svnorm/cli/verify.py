from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.answering import json_option, print_answers, threshold_option
from svnorm.cli.base import Command
from svnorm.system.decisions import Batch, Verdict
from svnorm.system.folder import System


@click.command(cls=Command)
@threshold_option
@json_option
@options.channel_option
@options.num_threads_option
@click.argument("system", type=options.FOLDER)
@click.argument("speaker")
@options.recordings_argument
def verify(
    threshold: float | None,
    as_json: bool,
    channel: int | None,
    threads: int,
    system: Path,
    speaker: str,
    recordings: tuple[Path, ...],
) -> None:
    """Decide whether each recording is the speaker. Prints 'ratio accept|reject recording', split by tabs.

    The ratio is a calibrated natural log-likelihood ratio. A rejection is a result too, so it exits 0. A recording that
    cannot be used gets an error, the others get their answers, and it exits 1.

    \b
    Example:
      svnorm verify exp/system speaker7 call.wav
    """

    def lines_of(verdict: Verdict, recording: str) -> list[str]:
        return [f"{verdict.ratio:.5f}\t{'accept' if verdict.accept else 'reject'}\t{recording}"]

    print_answers(Batch(System(system), recordings, channel, threshold, threads).verdicts(speaker), as_json, lines_of)
