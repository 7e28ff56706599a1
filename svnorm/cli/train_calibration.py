from pathlib import Path
from typing import Any

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.input_options import input_options
from svnorm.evaluation.metrics_text import describe_calibration
from svnorm.evaluation.terms import MEASURES, quality_terms
from svnorm.evaluation.training import Training, untrained
from svnorm.io.archive import Output
from svnorm.io.calibration import read_side_info, write_calibration
from svnorm.io.method_files import MethodFiles
from svnorm.io.scores import read_systems
from svnorm.methods.learning import learning_from
from svnorm.methods.normalizing import apply_formula
from svnorm.norm.formulas import LEARNED


@click.command(cls=Command)
@options.labels_option
@options.skip_missing_option
@click.option("--prior", type=options.Number(0, 1, True, True), default=0.5, help="The weight of the target trials.")
@click.option("--duration", is_flag=True, help="Also use the log of each test's frame count.")
@options.side_info_option
@click.option(
    "--quality", type=click.Choice(list(MEASURES)), multiple=True, help="Also use this, of both sides. Can be repeated."
)
@input_options("t-scores", "z-scores", "cohorts")
@click.argument("scores", metavar="SCORES...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="CALIBRATION.h5", type=options.OutputPath("calibration"))
def train_calibration(
    trials: Path | None,
    skip_missing: bool,
    prior: float,
    duration: bool,
    side_info: Path | None,
    quality: tuple[str, ...],
    scores: tuple[Path, ...],
    output: Output,
    **paths: Any,
) -> None:
    """Learn to turn scores into log-likelihood ratios. Several SCORES are systems to fuse.

    It prints Cllr and the actual DCF on these trials, and cross-fitted on halves of the target speakers. With
    --t-scores and --z-scores, SCORES are raw, and the result is the method `learned`, which uses all known quality.

    \b
    Example:
      svnorm train-calibration --trials dev/trials dev/as.h5 exp/calibration.h5
    """
    systems = read_systems(scores, trials, skip_missing)
    files = MethodFiles(**paths)
    if not (files.t_scores or files.z_scores or files.cohorts):
        form = untrained(prior, uses_duration=duration, uses_side_info=bool(side_info), terms=quality_terms(quality))
        training = Training(systems, form, read_side_info(side_info))
    elif len(systems) > 1 or duration or side_info or quality:
        raise click.UsageError(
            "with cohort scores, give one file of SCORES, and no --duration, --side-info or --quality"
        )
    else:
        raw = systems[0].with_rosters(files.with_speakers(systems[0].trials).models, systems[0].tests)
        training = learning_from(apply_formula(LEARNED, raw, files.norm_inputs()), prior)
    calibration, labels = training.result(), systems[0].trials.labels
    write_calibration(output, calibration)
    click.echo(f"on the training trials: {describe_calibration(calibration.apply(training.inputs), labels)}")
    if training.cross_fitted is None:
        click.echo("not cross-fitted, since a half of the speakers has too few trials")
    else:
        click.echo(f"cross-fitted: {describe_calibration(training.cross_fitted, labels)}")
