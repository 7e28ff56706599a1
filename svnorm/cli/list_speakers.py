import json
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.answering import exit_on_errors, json_option
from svnorm.cli.base import Command
from svnorm.system.folder import System
from svnorm.system.listing import list_enrolled_speakers


@click.command(cls=Command)
@json_option
@click.argument("system", type=options.FOLDER)
def list_speakers(as_json: bool, system: Path) -> None:
    """Print the name of each enrolled speaker. The JSON also has their seconds of speech and number of recordings.

    A speaker whose file is missing or damaged gets an error, the others are printed, and it exits 1.

    \b
    Example:
      svnorm list-speakers exp/system
    """
    listing = System(system).read(list_enrolled_speakers)
    lines = [json.dumps(vars(one)) if as_json else one.speaker for one in listing.speakers]
    click.echo("".join(f"{line}\n" for line in lines), nl=False)
    exit_on_errors(listing.errors)
