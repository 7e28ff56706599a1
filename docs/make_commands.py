"""Print commands.md, from each command's --help. Usage: python docs/make_commands.py > docs/commands.md"""

from collections.abc import Iterator

import click

from svnorm.cli.main import COMMANDS, svnorm

HEADER = """\
# Commands

Made from `--help` by `python docs/make_commands.py > docs/commands.md`.

Options come first, then inputs, then the output. Results go to standard output and logs to standard error. The exit
status is 0 when all the work was done, 1 for bad input and 2 for a wrong call. For completion in bash, add
`eval "$(svnorm completion bash)"` to `~/.bashrc`; zsh and fish have scripts too.
"""


def block(context: click.Context) -> str:
    return f"```\n{context.get_help()}\n```\n"


def entries(parent: click.Context, name: str) -> Iterator[str]:
    """A command's help, then that of any commands under it."""
    command = parent.command.get_command(parent, name)
    context = click.Context(command, parent, name, **command.context_settings)
    yield f"### {context.command_path.removeprefix('svnorm ')}\n"
    yield block(context)
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            yield from entries(context, inner)


def page() -> Iterator[str]:
    root = click.Context(svnorm, info_name="svnorm", terminal_width=110, **svnorm.context_settings)
    yield HEADER
    yield block(root)
    for title, section in COMMANDS.items():
        yield f"## {title}\n"
        for name in section:
            yield from entries(root, name)


if __name__ == "__main__":
    print("\n".join(page()), end="")
