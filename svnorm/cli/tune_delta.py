from pathlib import Path
from typing import Any

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.input_options import input_options
from svnorm.io.archive import Output
from svnorm.io.method_files import MethodFiles
from svnorm.io.scores import write_scores
from svnorm.methods.catalogue import CATALOGUE
from svnorm.methods.tuning import cross_fitted_delta
from svnorm.norm.formulas import DELTA_PERCENT
from svnorm.norm.genders import warn_of_absent_genders


@click.command(cls=Command)
@click.option(
    "--method",
    type=click.Choice([name for name, method in CATALOGUE.items() if method.delta == "tuned"]),
    default="delta",
    help="The normalization.",
)
@options.labels_option
@click.option("--cluster-percent", type=options.PERCENT, default=DELTA_PERCENT, help="The share of top clusters.")
@input_options("z-scores", "t-scores", "cohorts", "clusters", "cluster-scores")
@options.num_threads_option
@click.argument("scores", metavar="SCORES...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="OUT", type=options.OutputPath("scores"))
def tune_delta(
    method: str,
    trials: Path | None,
    cluster_percent: float,
    threads: int,
    scores: tuple[Path, ...],
    output: Output,
    **paths: Any,
) -> None:
    """Normalize with the offset that gives the lowest EER on the other half of the target speakers.

    The offsets tried are 0, 0.1, 0.25, 0.5, 1 and 2 times the spread of --z-scores. Those chosen are logged.

    \b
    Example:
      svnorm tune-delta --z-scores exp/z.h5 --clusters exp/clusters.h5 --cluster-scores exp/c.h5 exp/raw.h5 exp/delta.h5
    """
    files = MethodFiles(**paths)
    inputs = files.norm_inputs(cluster_percent=cluster_percent, threads=threads)
    normalized = cross_fitted_delta(method, files.labelled(scores, trials), inputs)
    warn_of_absent_genders(normalized.models, inputs)
    write_scores(output, normalized)
