from pathlib import Path

import click

from svnorm.backends.base import representatives_of
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.groups import read_clusters
from svnorm.io.models import read_models, write_models


@click.command(cls=Command)
@click.argument("clusters", metavar="CLUSTERS.h5", type=options.INPUT)
@click.argument("models", metavar="MODELS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="REPRESENTATIVES.h5", type=options.OutputPath("models"))
def make_representatives(clusters: Path, models: tuple[Path, ...], output: Output) -> None:
    """Write a model for each cluster, from the models that were clustered. Their scores are --cluster-scores.

    \b
    Example:
      svnorm make-representatives exp/clusters.h5 exp/pool.h5 exp/representatives.h5
    """
    write_models(output, [representatives_of(read_clusters(clusters), read_models(models))])
