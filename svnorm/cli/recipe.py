import os
import sys
from pathlib import Path

import click

from svnorm.shipped import RECIPES

NAMES = ["demo", "custom", "folder", "embeddings", "scores", "voxceleb", "ntimit", "sre02", "sre04"]


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("name", type=click.Choice(NAMES))
@click.argument("arguments", metavar="[ARGS]...", nargs=-1, type=click.UNPROCESSED)
def recipe(name: str, arguments: tuple[str, ...]) -> None:
    """Run a recipe with this installation of svnorm. `svnorm recipe NAME --help` gives its arguments.

    \b
    Example:
      svnorm recipe folder my_recordings exp/mine
    """
    # The recipe must call this svnorm, which is not always on the PATH, nor always beside Python.
    launcher = Path(sys.argv[0])
    programs = (launcher if launcher.name == "svnorm" else Path(sys.executable)).absolute().parent
    path = os.pathsep.join([str(programs), *os.get_exec_path()])
    os.execvpe("bash", ["bash", str(RECIPES / name / "run.sh"), *arguments], {**os.environ, "PATH": path})
