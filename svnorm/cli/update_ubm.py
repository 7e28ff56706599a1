import logging
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.models import read_statistics, read_ubm, write_ubm

log = logging.getLogger(__name__)


@click.command(cls=Command)
@options.seed_option
@click.argument("ubm_path", metavar="UBM.h5", type=options.INPUT)
@click.argument("stats", metavar="STATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="NEXT.h5", type=options.OutputPath("ubm"))
def update_ubm(seed: int, ubm_path: Path, stats: tuple[Path, ...], output: Output) -> None:
    """Sum the statistics from acc-ubm-stats, and write the next UBM: the second half of an EM pass.

    \b
    Example:
      svnorm update-ubm exp/0.h5 exp/stats.*.h5 exp/1.h5
    """
    from svnorm.backends.gmm.em import describe, update

    ubm = read_ubm(ubm_path)
    statistics = read_statistics(stats, ubm)
    write_ubm(output, update(ubm, statistics, seed))
    log.info("%s", describe(statistics))
