import logging
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.system import index
from svnorm.system.folder import System

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.option("--num-clusters", type=options.COUNT, help="[default: a third of the speakers, up to 100]")
@options.seed_option
@options.num_threads_option
@click.argument("system", type=options.FOLDER)
def cluster_speakers(num_clusters: int | None, seed: int, threads: int, system: Path) -> None:
    """Cluster a system's enrolled speakers, for `identify --top-clusters`. It changes no score.

    Speakers enrolled afterwards are always searched, so run it again after adding many.

    \b
    Example:
      svnorm cluster-speakers --num-clusters 100 exp/system
    """
    clusters = index.cluster_speakers(System(system), num_clusters, seed, threads)
    log.info("%d speakers in %d clusters", len(clusters.models), len(clusters))
