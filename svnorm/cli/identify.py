from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.answering import json_option, print_answers, threshold_option
from svnorm.cli.base import Command
from svnorm.system.decisions import Batch, Identity
from svnorm.system.folder import System


def _format_answer(speaker: str | None) -> str:
    if speaker is None:
        return "unknown"
    return f'"{speaker}"' if speaker.strip('" ') == "unknown" else speaker


@click.command(cls=Command)
@click.option("--best", type=options.COUNT, default=5, help="Speakers to print for each recording.")
@click.option("--unknown", is_flag=True, help="Print only the answer: the best speaker, or 'unknown'.")
@threshold_option
@click.option("--top-clusters", type=options.COUNT, help="Search only this many clusters; see cluster-speakers.")
@json_option
@options.channel_option
@options.num_threads_option
@click.argument("system", type=options.FOLDER)
@options.recordings_argument
def identify(
    best: int,
    unknown: bool,
    threshold: float | None,
    top_clusters: int | None,
    as_json: bool,
    channel: int | None,
    threads: int,
    system: Path,
    recordings: tuple[Path, ...],
) -> None:
    """Find the enrolled speakers that best match each recording. Prints 'speaker ratio recording', split by tabs.

    The ratio is that of verify. With --unknown or --json, the best speaker is the answer only if its ratio reaches the
    threshold plus ln(1 + (N - 1) / 20), with N enrolled. --unknown prints a speaker named unknown in double quotes.

    \b
    Example:
      svnorm identify --unknown exp/system call.wav
    """

    def lines_of(identity: Identity, recording: str) -> list[str]:
        rows = [(candidate.speaker, candidate.ratio) for candidate in identity.candidates]
        if unknown:
            rows = [(_format_answer(identity.speaker), rows[0][1] if rows else float("-inf"))]
        return [f"{name}\t{ratio:.5f}\t{recording}" for name, ratio in rows]

    batch = Batch(System(system), recordings, channel, threshold, threads)
    print_answers(batch.identities(best, top_clusters), as_json, lines_of)
