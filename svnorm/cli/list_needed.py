import logging
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.lists import format_list
from svnorm.io.ownership import write_files
from svnorm.io.text import read_ids
from svnorm.methods.layout import Folder
from svnorm.planning.given_scores import absent_pairs
from svnorm.tables.roster import Roster

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.option("--pool", type=options.INPUT, help="The ids of the pool's models. [default: those of the scores]")
@click.option(
    "--impostors", type=options.INPUT, help="The ids of the impostor utterances. [default: those, or the pool]"
)
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.argument("out_dir", type=options.FOLDER)
def list_needed(pool: Path | None, impostors: Path | None, folder: Path, out_dir: Path) -> None:
    """Write the 'model test' pairs of each file of cohort scores that the scores recipe's DIR lacks.

    A model's id as a test stands for its enrolment speech.

    \b
    Example:
      svnorm list-needed --pool data/cohort/spk2utt exp/scores exp/needed
    """
    given = [Roster.of(read_ids(path)) if path else None for path in (pool, impostors)]
    needed = absent_pairs(Folder(folder), *given)
    write_files({out_dir / name: "".join(format_list(pairs, None, False)).encode() for name, pairs in needed.items()})
    for name, pairs in needed.items():
        log.info("%s lists the %d pairs of --%s", out_dir / name, len(pairs), name)
