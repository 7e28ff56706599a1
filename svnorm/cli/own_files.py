from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.io.ownership import record_files, remove_own, remove_own_under, set_aside


@click.command(cls=Command)
@click.argument("action", type=click.Choice(["record", "clear", "set-aside"]))
@click.argument("paths", metavar="PATH...", type=click.Path(path_type=Path), nargs=-1, required=True)
def own_files(action: str, paths: tuple[Path, ...]) -> None:
    """Record files as a recipe's own, or clear them away without losing anybody else's.

    `clear` deletes a file only if it is on record and unchanged, or is a recipe's intact archive. Any other file is
    renamed PATH.old1. In a folder, other files are left alone. `set-aside` renames whatever is there.

    \b
    Example:
      svnorm own-files clear exp/results.tsv exp/report.html
    """
    if action == "record":
        return record_files([path for path in paths if path.is_file()])
    if action == "set-aside":
        return set_aside([path for path in paths if path.exists()], "an earlier run's result is kept as %s")
    folders = [path for path in paths if path.is_dir() and not path.is_symlink()]
    set_aside(remove_own([path for path in paths if path not in folders]))
    for folder in folders:
        remove_own_under(folder)
