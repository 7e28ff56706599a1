import click

from svnorm.cli.base import Command
from svnorm.methods.catalogue import CATALOGUE


@click.command(cls=Command)
def list_methods() -> None:
    """Print every method, with the options that normalize-scores needs for it.

    \b
    Example:
      svnorm list-methods
    """
    for method in CATALOGUE.values():
        needs = list(method.formula.needs)
        needs += ["cohorts"] if method.normalizes_by_cohort else []
        only = f" ({' or '.join(method.back_ends)} only)" if method.back_ends else ""
        click.echo(f"{method.name:15}{method.summary}{only}")
        if needs:
            click.echo(" " * 17 + " ".join(f"--{name.replace('_', '-')}" for name in needs))
