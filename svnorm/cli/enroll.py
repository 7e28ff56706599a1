import logging
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.errors import InputError
from svnorm.system.folder import System
from svnorm.system.registering import Enrolling, enroll_each, speakers_in

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.option("--replace", is_flag=True, help="Replace the speaker's model if there is one.")
@click.option("--add", is_flag=True, help="Add the recordings to the speech of a speaker who is enrolled.")
@click.option(
    "--folder", is_flag=True, help="Take AUDIO_DIR for SPEAKER AUDIO..., and enrol each folder in it by name."
)
@options.channel_option
@options.num_threads_option
@click.argument("system", type=options.FOLDER)
@click.argument("speaker")
@click.argument("recordings", metavar="AUDIO...", type=options.INPUT, nargs=-1)
def enroll(
    replace: bool,
    add: bool,
    folder: bool,
    channel: int | None,
    threads: int,
    system: Path,
    speaker: str,
    recordings: tuple[Path, ...],
) -> None:
    """Add a speaker to a system folder, from one or more recordings. Nothing is retrained.

    With --folder, a speaker who cannot be enrolled gets an error, the others are enrolled, and it exits 1.

    \b
    Example:
      svnorm enroll exp/system speaker7 monday.wav tuesday.m4a
      svnorm enroll --folder exp/system recordings
    """
    if folder == bool(recordings):
        raise click.UsageError("give SYSTEM SPEAKER AUDIO..., or --folder SYSTEM AUDIO_DIR")
    opened = System(system)
    wanted = speakers_in(Path(speaker)) if folder else {speaker: list(recordings)}
    failures = enroll_each(opened, wanted, Enrolling(replace, add, channel), threads)
    if not folder and failures:
        raise failures[speaker]
    if failures:
        listing = "\n".join(f"  {name}: {error}" for name, error in failures.items())
        raise InputError(f"{len(wanted) - len(failures)} speakers were enrolled, and these were not:\n{listing}")
    who = f"{len(wanted)} speakers" if folder else repr(speaker)
    log.info("enrolled %s", who)
