import logging
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.system import removing
from svnorm.system.folder import System

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.argument("system", type=options.FOLDER)
@click.argument("speaker")
def remove_speaker(system: Path, speaker: str) -> None:
    """Delete an enrolled speaker's name, model and features from a system. A rebuild does not bring them back.

    \b
    Example:
      svnorm remove-speaker exp/system speaker7
    """
    removing.remove_speaker(System(system), speaker)
    log.info("removed %r", speaker)
