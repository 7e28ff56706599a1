from pathlib import Path

import click

from svnorm.backends.plda.adaptation import BETWEEN_SCALE, WITHIN_SCALE, adapt_as_kaldi, adapt_by_coral
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.features import read_embeddings
from svnorm.io.plda import read_plda, write_plda

SHARE = options.Number(min=0)


@click.command(cls=Command)
@click.option(
    "--method", type=click.Choice(["kaldi", "coral"]), default="kaldi", help="ivector-adapt-plda's, or CORAL."
)
@click.option("--within-covar-scale", type=SHARE, default=WITHIN_SCALE, help="kaldi: its share of the excess variance.")
@click.option(
    "--between-covar-scale", type=SHARE, default=BETWEEN_SCALE, help="kaldi: its share of the excess variance."
)
@click.argument("plda", metavar="PLDA.h5", type=options.INPUT)
@click.argument("inputs", metavar="EMBEDDINGS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="ADAPTED.h5", type=options.OutputPath("plda"))
def adapt_plda(
    method: str,
    within_covar_scale: float,
    between_covar_scale: float,
    plda: Path,
    inputs: tuple[Path, ...],
    output: Output,
) -> None:
    """Adapt a PLDA to unlabelled embeddings of a new domain, and centre it on them.

    \b
    Example:
      svnorm adapt-plda --method coral exp/plda.h5 exp/unlabelled.h5 exp/adapted.h5
    """
    trained, embeddings = read_plda(plda), read_embeddings(inputs)
    if method == "coral":
        write_plda(output, adapt_by_coral(trained, embeddings))
    else:
        write_plda(output, adapt_as_kaldi(trained, embeddings, within_covar_scale, between_covar_scale))
