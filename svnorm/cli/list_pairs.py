import logging
from pathlib import Path
from typing import Any

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.input_options import input_options
from svnorm.cohorts.clustering import top_count
from svnorm.io.archive import Output
from svnorm.io.method_files import MethodFiles
from svnorm.io.scores import read_trials, write_trials
from svnorm.norm.formulas import TEST_CLUSTER_PERCENT
from svnorm.norm.needs import cohort_pairs, search_pairs, top_cluster_pairs

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.option("--trials", type=options.INPUT, help="The trials to be normalized.")
@input_options("cohorts", "clusters", "cluster-scores")
@click.option(
    "--cluster-percent", type=options.PERCENT, default=TEST_CLUSTER_PERCENT, help="The share of top clusters."
)
@options.fewest_models_option
@click.argument("output", metavar="PAIRS", type=options.OutputPath("trials"))
def list_pairs(
    trials: Path | None, cluster_percent: float, fewest_models: int | None, output: Output, **paths: Any
) -> None:
    """Write the (model, test) pairs that are needed, as a list for `score-trials --trials`.

    \b
    --trials, --cohorts                     each claimant's cohort on its tests, for T-norm
    --trials, --clusters, --cluster-scores  the pool models of each test's top clusters, for TC-norm
    --clusters, --cluster-scores            all models of each test's top clusters, for identification

    \b
    Example:
      svnorm list-pairs --trials data/trials --cohorts exp/smc.h5 exp/pairs
    """
    files = MethodFiles(**paths)
    given = files.norm_inputs()
    listed = files.with_speakers(read_trials(trials).compact()) if trials else None
    if listed and given.cohorts and not given.clusters:
        pairs = cohort_pairs(listed, given.cohorts)
    elif given.cohorts or not given.clusters or not given.cluster_scores:
        raise click.UsageError("give --trials with --cohorts, or --clusters with --cluster-scores")
    elif listed:
        pairs = top_cluster_pairs(listed, given.clusters, given.cluster_scores, cluster_percent, fewest_models)
    else:
        pairs = search_pairs(given.clusters, given.cluster_scores, top_count(len(given.clusters), cluster_percent))
    write_trials(output, pairs)
    log.info("%d pairs, or %.1f models for each test", len(pairs), len(pairs) / len(pairs.tests))
