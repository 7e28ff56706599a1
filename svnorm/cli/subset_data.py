from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.options import FOLDER, INPUT, audio_root_option, overwrite_option
from svnorm.cli.provenance import call_of
from svnorm.corpora.subsets import combine, select_speakers
from svnorm.corpora.writing import write_corpus
from svnorm.io.datadir import read_data_dir
from svnorm.io.text import read_ids


@click.command(cls=Command, params=[overwrite_option()])
@click.option("--speakers", type=INPUT, help="Keep the speakers in the first column of this file.")
@click.option("--gender", type=click.Choice(["m", "f"], case_sensitive=False), help="Keep this gender of spk2gender.")
@audio_root_option
@click.argument("data_dirs", metavar="DATA_DIR...", type=INPUT, nargs=-1, required=True)
@click.argument("out_dir", type=FOLDER)
def subset_data(
    speakers: Path | None, gender: str | None, audio_root: Path | None, data_dirs: tuple[Path, ...], out_dir: Path
) -> None:
    """Take some speakers, or one gender, of data directories.

    Reads each DATA_DIR and writes one data directory, OUT_DIR. With no option it only combines them. An id that
    stands for different things in two of them is refused. Paths in wav.scp are copied as they are.

    \b
    Example:
      svnorm subset-data --gender f data/background data/background_f
    """
    whole = combine({directory: read_data_dir(directory, needs_audio=False) for directory in data_dirs})
    subset = select_speakers(whole, read_ids(speakers) if speakers else None, gender, audio_root)
    write_corpus(out_dir, {".": subset}, data_dirs, call_of(click.get_current_context()))
