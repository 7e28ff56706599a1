from pathlib import Path

import click

from svnorm.backends.gmm import supervectors
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.features import read_features
from svnorm.io.models import read_ubm, write_whitening

WEIGHT = options.Number(min=0)


@click.command(cls=Command)
@click.option("--posterior-power", type=options.POSITIVE, default=supervectors.POSTERIOR_POWER, help="1 is plain MAP.")
@click.option("--total-weight", type=WEIGHT, default=supervectors.TOTAL_WEIGHT, help="Of all variation.")
@click.option("--within-weight", type=WEIGHT, default=supervectors.WITHIN_WEIGHT, help="Of each speaker's variation.")
@options.num_threads_option
@click.argument("ubm", metavar="UBM.h5", type=options.INPUT)
@click.argument("feats", metavar="FEATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="WHITENING.h5", type=options.OutputPath("whitening"))
def train_whitening(
    posterior_power: float,
    total_weight: float,
    within_weight: float,
    threads: int,
    ubm: Path,
    feats: tuple[Path, ...],
    output: Output,
) -> None:
    """Learn from background features which supervector directions are common or come from the channel.

    It works best where speakers have several recordings. The result holds the UBM, for extract-supervectors.

    \b
    Example:
      svnorm train-whitening exp/ubm.h5 exp/background.h5 exp/whitening.h5
    """
    weights = total_weight, within_weight
    write_whitening(
        output, supervectors.train_whitening(read_ubm(ubm), read_features(feats), posterior_power, *weights, threads)
    )
