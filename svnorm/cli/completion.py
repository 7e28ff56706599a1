import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete svnorm's commands and options.

    \b
    Example:
      eval "$(svnorm completion bash)"
    """
    completer = get_completion_class(shell)
    if completer is not None:
        click.echo(completer(ctx.find_root().command, {}, "svnorm", "_SVNORM_COMPLETE").source())
