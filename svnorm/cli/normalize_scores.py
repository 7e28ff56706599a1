from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.input_options import input_options
from svnorm.io.archive import Output
from svnorm.io.method_files import MethodFiles
from svnorm.io.models import read_models
from svnorm.io.scores import write_scores
from svnorm.methods.method import Method
from svnorm.methods.normalizing import normalize
from svnorm.norm.formulas import DELTA_PERCENT, TEST_CLUSTER_PERCENT
from svnorm.norm.genders import warn_of_absent_genders


@click.command(cls=Command)
@click.option(
    "--method", type=options.MethodName(), required=True, help="A name from list-methods, or FILE.py:FUNCTION."
)
@click.option("--top", type=int, help="Take moments over only the N highest cohort scores.")
@click.option("--delta", type=options.Number(min=0), help="The offset, on the scale of the scores; see tune-delta.")
@click.option(
    "--cluster-percent",
    type=options.PERCENT,
    help=f"The share of top clusters. [default: {DELTA_PERCENT:g} for delta, {TEST_CLUSTER_PERCENT:g} for tc]",
)
@options.fewest_models_option
@input_options(
    "targets",
    "t-scores",
    "z-scores",
    "zt-scores",
    "cohorts",
    "clusters",
    "cluster-scores",
    "utt2condition",
    "calibration",
)
@options.num_threads_option
@click.argument("scores", metavar="SCORES...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="OUT", type=options.OutputPath("scores"))
def normalize_scores(
    method: Method,
    top: int | None,
    delta: float | None,
    cluster_percent: float | None,
    fewest_models: int | None,
    threads: int,
    scores: tuple[Path, ...],
    output: Output,
    **paths: Any,
) -> None:
    """Normalize scores against a cohort. Scores are archives or text, and are matched by id.

    `svnorm list-methods` shows what each method needs. z, t, zt, s and as take --cohorts of any kind too.

    \b
    Example:
      svnorm normalize-scores --method as --top 100 --t-scores exp/t.h5 --z-scores exp/z.h5 exp/raw.h5 exp/as.h5
    """
    files = MethodFiles(**paths)
    inputs = files.norm_inputs(
        top=top, delta=delta, cluster_percent=cluster_percent, fewest_models=fewest_models, threads=threads
    )
    if files.targets and method.formula.of_targets:
        inputs = replace(inputs, targets=method.formula.taken_from(read_models(files.targets)))
    normalized = normalize(method, files.scores(scores), inputs)
    warn_of_absent_genders(normalized.models, inputs)
    write_scores(output, normalized)
