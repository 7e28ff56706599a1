from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.datadir import read_data_dir
from svnorm.methods.method import Method
from svnorm.system import building
from svnorm.system.everyone import Everyone


@click.command(cls=Command)
@click.option("--calibration", type=options.INPUT, required=True, help="Trained on the DIRs' normalized scores.")
@click.option("--method", type=options.MethodName(), default="as", help="Their normalization: any of list-methods.")
@click.option("--top", type=click.IntRange(min=2), help="Its --top. [default: as the calibration records]")
@click.option("--relevance", type=options.POSITIVE, help="As given to map-adapt. [default: as the models record]")
@click.option("--speakers", type=options.FOLDER, help="Enrol these, from prepare-data folder, in place of the targets.")
@options.channel_option
@options.num_threads_option
@click.argument("sources", metavar="DIR...", type=options.FOLDER, nargs=-1, required=True)
@click.argument("system", type=options.FOLDER)
def make_system(
    calibration: Path,
    method: Method,
    top: int | None,
    relevance: float | None,
    speakers: Path | None,
    channel: int | None,
    threads: int,
    sources: tuple[Path, ...],
    system: Path,
) -> None:
    """Gather a recipe's files into a folder that enroll, verify and identify use, and that can be moved.

    Each DIR is a subsystem. It holds pool.h5 and targets.h5, with model.h5, or whitening.h5, or ubm.h5,
    feats_cohort.h5 and feats_enroll.h5; and the method's clusters and cohorts under a recipe's names. Speakers
    that were added to an earlier SYSTEM are never lost.

    \b
    Example:
      svnorm make-system --calibration exp/calibration.h5 --top 75 exp/best exp/system
    """
    everyone = Everyone(read_data_dir(speakers), channel, threads) if speakers else None
    building.make_system(sources, calibration, method, top, relevance, system, everyone)
