from dataclasses import replace
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.plda import read_kaldi_plda, write_plda


@click.command(cls=Command)
@click.option("--mean", type=options.INPUT, help="mean.vec, which is taken from every embedding.")
@click.option("--transform", type=options.INPUT, help="transform.mat, the LDA.")
@click.option(
    "--input-dim", type=options.COUNT, help="The embeddings' dimension. Needed for --transform without --mean."
)
@click.option("--length-norm/--no-length-norm", default=None, help="ivector-normalize-length. [default: with either]")
@click.option("--normalize-length/--no-normalize-length", default=True, help="As for ivector-plda-scoring.")
@click.argument("plda", type=options.INPUT)
@click.argument("output", metavar="PLDA.h5", type=options.OutputPath("plda"))
def import_plda(
    mean: Path | None,
    transform: Path | None,
    input_dim: int | None,
    length_norm: bool | None,
    normalize_length: bool,
    plda: Path,
    output: Output,
) -> None:
    """Read a Kaldi PLDA back end, binary or text. It then gives the scores of Kaldi's speaker recipes, with --num-utts.

    \b
    Example:
      svnorm import-plda --mean xvectors/mean.vec --transform xvectors/transform.mat xvectors/plda exp/plda.h5
    """
    read = read_kaldi_plda(plda, mean, transform, input_dim)
    length_norm = read.length_norm if length_norm is None else length_norm
    write_plda(output, replace(read, length_norm=length_norm, rescales=normalize_length))
