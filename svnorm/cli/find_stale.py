import io
import logging
import os
import sys
from contextlib import redirect_stderr
from itertools import islice

import click

from svnorm.cli.base import Command
from svnorm.cli.main import svnorm


@click.command(cls=Command)
def find_stale() -> None:
    """Print the places, from 0, of the commands whose outputs are not up to date, as `svnorm --check` would find.

    Standard input has each command's number of arguments and then those, each ended by a zero byte.

    \b
    Example:
      printf '%s\\0' 3 train-ubm feats.h5 ubm.h5 | svnorm find-stale
    """
    for place, arguments in enumerate(read_commands()):
        if not is_current(arguments):
            click.echo(place)


def read_commands() -> list[list[str]]:
    """Read the arguments of each command from standard input."""
    words = iter(os.fsdecode(sys.stdin.buffer.read()).split("\0")[:-1])
    return [list(islice(words, int(count))) for count in words]


def is_current(arguments: list[str]) -> bool:
    """A command that is wrong counts as stale, so that running it gives its message."""
    if not os.path.exists(arguments[-1]):
        return False
    handlers = logging.root.handlers[:]  # The checked command replaces them with its own.
    try:
        with redirect_stderr(io.StringIO()):
            return not svnorm.main(["--check", *arguments], "svnorm", standalone_mode=False)
    except click.ClickException:
        return False
    finally:
        logging.root.handlers = handlers
