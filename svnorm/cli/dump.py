from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Archive
from svnorm.io.atomic import STANDARD_STREAM, write_text
from svnorm.io.inspection import as_text


@click.command(cls=Command)
@click.argument("archive", metavar="ARCHIVE.h5", type=options.INPUT)
def dump(archive: Path) -> None:
    """Print any archive as text.

    \b
    scores    model test score
    cohorts   claimant member member ...
    clusters  cluster nearest-member member ...
    moments   id mean deviation count
    others    Kaldi's text form; for GMM models, their means

    \b
    Example:
      svnorm dump exp/raw.h5
    """
    write_text(STANDARD_STREAM, as_text(Archive(archive)))
