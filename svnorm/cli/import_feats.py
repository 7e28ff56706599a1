from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.arks import ScriptOptions
from svnorm.io.datadir import read_data_dir
from svnorm.io.kaldi_features import import_features
from svnorm.tables.roster import Roster


@click.command(cls=Command)
@click.option("--data", type=options.INPUT, help="A data directory: take its utterances, speakers and genders.")
@options.ark_root_option
@options.allow_commands_option
@click.argument("arks", metavar="ARK_OR_SCP...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="FEATS.h5", type=options.OutputPath("features"))
def import_feats(
    data: Path | None, ark_root: Path | None, allow_commands: bool, arks: tuple[Path, ...], output: Output
) -> None:
    """Read Kaldi feature matrices (binary, compressed or text), and write an archive of features.

    `-` is standard input. svnorm cannot see how they were made, so only their dimension is checked against a UBM.

    \b
    Example:
      svnorm import-feats --data data/enroll data/enroll/feats.scp exp/enroll.h5
    """
    wanted = read_data_dir(data, needs_audio=False).roster() if data else Roster.of([])
    import_features(output, arks, wanted, ScriptOptions(ark_root, allow_commands))
