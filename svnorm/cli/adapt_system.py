from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.system import adapting
from svnorm.system.folder import System


@click.command(cls=Command)
@options.channel_option
@options.num_threads_option
@click.argument("system", type=options.FOLDER)
@click.argument("audio_dir", type=options.FOLDER)
def adapt_system(channel: int | None, threads: int, system: Path, audio_dir: Path) -> None:
    """Make a system's pool from recordings of the place where it is used: at any depth, and without labels.

    They may hold the enrolled speakers' own voices, and they replace any earlier ones. Enrolled speakers stay, and
    the system can be used meanwhile.

    \b
    Example:
      svnorm adapt-system office last_week
    """
    adapting.adapt_system(System(system), audio_dir, channel, threads)
