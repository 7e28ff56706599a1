from typing import Any

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.input_options import input_options
from svnorm.cohorts.clustering import REPRESENTATIVES, cluster_selection
from svnorm.errors import InputError
from svnorm.io.archive import Output
from svnorm.io.groups import write_clusters
from svnorm.io.method_files import MethodFiles


@click.command(cls=Command)
@click.option("--num-clusters", type=options.COUNT, required=True, help="How many clusters to make.")
@click.option(
    "--representative",
    type=click.Choice(REPRESENTATIVES),
    default="mean",
    help="What ranks a cluster: its members' average, or as in the paper the member nearest its centroid.",
)
@click.option("--joint", is_flag=True, help="Cluster the targets too, as the paper does, and not only assign them.")
@options.closed_set_option
@input_options("pool", "targets", "enroll-scores")
@options.seed_option
@click.argument("output", metavar="CLUSTERS.h5", type=options.OutputPath("clusters"))
def cluster_models(
    num_clusters: int, representative: str, joint: bool, closed_set: bool, seed: int, output: Output, **paths: Any
) -> None:
    """Cluster the pool's models, put each target with its nearest representative, and write the clusters.

    --enroll-scores must hold the clustered models on the enrolment speech of both the pool and the targets.
    Embedding models need none.

    \b
    Example:
      svnorm cluster-models --num-clusters 10 --pool exp/pool.h5 --targets exp/targets.h5 \\
        --enroll-scores exp/zt.h5 --enroll-scores exp/on_enroll.h5 exp/clusters.h5
    """
    files = MethodFiles(**paths)
    if not files.has_models:
        raise InputError(
            "clustering needs the models themselves, not only scores: give archives as --pool and --targets"
        )
    selection, points_of = files.selection(closed_set), files.vectors_of("points")
    write_clusters(output, cluster_selection(selection, points_of, joint, num_clusters, representative, seed))
