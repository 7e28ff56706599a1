"""Enumerate the commands, for tests that must cover all of them."""

import click

from svnorm.cli.main import svnorm


def iter_commands(group=svnorm, prefix=()):
    """Yield the words that name each command or subcommand, and the command."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from iter_commands(command, (*prefix, name))
        else:
            yield (*prefix, name), command
