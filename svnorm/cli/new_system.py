from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.system import starting


@click.command(cls=Command)
@options.model_option
@click.option(
    "--background", metavar="AUDIO_DIR", type=options.FOLDER, help="Recordings for the pool: see adapt-system."
)
@options.channel_option
@options.num_threads_option
@click.argument("system", type=options.FOLDER)
def new_system(model: Path, background: Path | None, channel: int | None, threads: int, system: Path) -> None:
    """Start a system folder from the default neural model and its shipped calibration, ready for enroll.

    The folder holds a copy of the model, so it can be moved to a machine without a network.

    \b
    Example:
      svnorm new-system office
    """
    starting.new_system(system, model, background, channel, threads)
