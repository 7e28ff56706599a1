import logging
from dataclasses import replace
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.evaluation.metrics_text import describe_calibration
from svnorm.io.archive import Output
from svnorm.io.calibration import read_calibration, read_side_info
from svnorm.io.scores import read_systems, write_scores
from svnorm.tables.spaces import CALIBRATED_SPACE

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.option("--trials", type=options.INPUT, help="The trials to write. [default: those of the first SCORES]")
@options.skip_missing_option
@options.side_info_option
@click.argument("calibration", metavar="CALIBRATION.h5", type=options.INPUT)
@click.argument("scores", metavar="SCORES...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="OUT", type=options.OutputPath("scores"))
def apply_calibration(
    trials: Path | None,
    skip_missing: bool,
    side_info: Path | None,
    calibration: Path,
    scores: tuple[Path, ...],
    output: Output,
) -> None:
    """Turn scores into natural log-likelihood ratios. Give the systems in the order of training.

    If the trials have labels, Cllr and the actual DCF are logged.

    \b
    Example:
      svnorm apply-calibration exp/calibration.h5 eval/as.h5 eval/llr.h5
    """
    systems = read_systems(scores, trials, skip_missing)
    ratios = read_calibration(calibration).ratios(systems, read_side_info(side_info))
    write_scores(output, replace(systems[0], values=ratios, space=CALIBRATED_SPACE, notes={"calibrated": 1}))
    labels = systems[0].trials.is_target
    if labels is not None and labels.any() and not labels.all():
        log.info("%s", describe_calibration(ratios, labels))
