from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.system import recalibrating
from svnorm.system.folder import System
from svnorm.system.summary import errors_as_text


@click.command(cls=Command)
@click.option(
    "--restore", is_flag=True, help="Take no AUDIO_DIR, and go back to the calibration that adapt-system replaced."
)
@options.channel_option
@options.num_threads_option
@click.argument("system", type=options.FOLDER)
@click.argument("audio_dir", type=options.FOLDER, required=False)
def calibrate_system(restore: bool, channel: int | None, threads: int, system: Path, audio_dir: Path | None) -> None:
    """Fit a system's calibration to labelled recordings of your own, and print the errors to expect.

    AUDIO_DIR has a folder for each speaker, as for the folder recipe. They need not be enrolled, and nobody is enrolled
    or removed. If the recordings do not fit their labels, the calibration stays as it is.

    \b
    Example:
      svnorm calibrate-system office labelled
    """
    if restore == (audio_dir is not None):
        raise click.UsageError("give SYSTEM AUDIO_DIR, or --restore SYSTEM")
    opened = System(system)
    if audio_dir is None:
        recalibrating.restore_calibration(opened)
    else:
        recalibrating.calibrate_system(opened, audio_dir, channel, threads)
    click.echo(opened.read(errors_as_text))
