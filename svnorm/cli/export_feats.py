from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.specifiers import ArkOutput, ark_target
from svnorm.io.archive import Output
from svnorm.io.ark_writing import write_ark
from svnorm.io.features import read_features


@click.command(cls=Command)
@options.allow_commands_option
@click.argument("feats", metavar="FEATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="ARK", type=ArkOutput())
def export_feats(allow_commands: bool, feats: tuple[Path, ...], output: Output) -> None:
    """Write features as a Kaldi ark, in order of id. ARK is a file, or as ark,t:- or ark,scp:A,B in Kaldi.

    \b
    Example:
      svnorm export-feats exp/test.h5 exp/test.ark
    """
    features = read_features(feats)
    rows = features.roster.ids.argsort()
    write_ark(ark_target(output, allow_commands), ((features.roster.ids[row], features.read([row])) for row in rows))
