from dataclasses import replace
from pathlib import Path

import click

from svnorm.backends.plda import training
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.features import read_embeddings
from svnorm.io.plda import write_plda


@click.command(cls=Command)
@click.option("--num-iters", type=options.COUNT, default=training.DEFAULT_ITERATIONS, help="EM passes.")
@click.option("--lda-dim", type=options.COUNT, help="Keep this many dimensions, by LDA. [default: no LDA]")
@click.option("--length-norm/--no-length-norm", default=True, help="Scale embeddings to one length, after the LDA.")
@click.option(
    "--kaldi-scoring", is_flag=True, help="Average enrolments first and rescale vectors, as Kaldi's recipes do."
)
@click.argument("inputs", metavar="EMBEDDINGS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="PLDA.h5", type=options.OutputPath("plda"))
def train_plda(
    num_iters: int,
    lda_dim: int | None,
    length_norm: bool,
    kaldi_scoring: bool,
    inputs: tuple[Path, ...],
    output: Output,
) -> None:
    """Train a two-covariance PLDA, with its centring and LDA, on embeddings that know their speakers.

    Too few speakers or recordings for the dimension give a regularized model, and a warning.

    \b
    Example:
      svnorm train-plda --lda-dim 150 exp/train.h5 exp/plda.h5
    """
    plda = training.train_plda(read_embeddings(inputs), lda_dim, num_iters, length_norm)
    write_plda(output, replace(plda, averages_first=kaldi_scoring, rescales=kaldi_scoring))
