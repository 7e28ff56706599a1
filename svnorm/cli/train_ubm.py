from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.errors import InputError
from svnorm.io.archive import Output
from svnorm.io.features import read_features
from svnorm.io.models import read_ubm, write_ubm

DEFAULT_COMPONENTS = 512


@click.command(cls=Command)
@click.option("--num-gauss", type=options.COUNT, help=f"Components. [default: {DEFAULT_COMPONENTS}, or as --init]")
@click.option("--num-iters", type=click.IntRange(min=0), default=20, help="EM passes; 0 gives the starting point.")
@click.option("--init", type=options.INPUT, help="A UBM to go on from, in place of random frames.")
@options.seed_option
@options.num_threads_option
@click.argument("feats", metavar="FEATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="UBM.h5", type=options.OutputPath("ubm"))
def train_ubm(
    num_gauss: int | None,
    num_iters: int,
    init: Path | None,
    seed: int,
    threads: int,
    feats: tuple[Path, ...],
    output: Output,
) -> None:
    """Train a diagonal Gaussian mixture on features by EM, and write it as a UBM.

    Each pass logs the likelihood of the model that it started from.

    \b
    Example:
      svnorm train-ubm --num-gauss 1024 exp/background.h5 exp/ubm.h5
    """
    from svnorm.backends.gmm import em

    features = read_features(feats)
    ubm = read_ubm(init) if init else em.initial_ubm(features, num_gauss or DEFAULT_COMPONENTS, seed)
    if num_gauss not in (None, len(ubm.weights)):
        raise InputError(f"--num-gauss is {num_gauss}, but {init} has {len(ubm.weights)} components")
    write_ubm(output, em.train(ubm, features, num_iters, seed, threads))
