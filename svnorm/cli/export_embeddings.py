from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.specifiers import ArkOutput, ark_target
from svnorm.io.archive import Output
from svnorm.io.ark_writing import write_ark
from svnorm.io.features import read_embeddings


@click.command(cls=Command)
@options.allow_commands_option
@click.argument("inputs", metavar="EMBEDDINGS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="ARK", type=ArkOutput())
def export_embeddings(allow_commands: bool, inputs: tuple[Path, ...], output: Output) -> None:
    """Write embeddings as a Kaldi ark of vectors, in order of id. ARK is a file, or as ark,t:- or ark,scp:A,B in Kaldi.

    \b
    Example:
      svnorm export-embeddings exp/test.h5 ark,scp:xvector.ark,xvector.scp
    """
    embeddings = read_embeddings(inputs)
    rows = embeddings.roster.ids.argsort()
    write_ark(
        ark_target(output, allow_commands), zip(embeddings.roster.ids[rows], embeddings.vectors[rows], strict=True)
    )
