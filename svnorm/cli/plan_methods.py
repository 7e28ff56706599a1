import shlex
from pathlib import Path
from typing import Any

import click

from svnorm.backends.registry import BACK_ENDS
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.find_stale import is_current
from svnorm.errors import InputError
from svnorm.planning.experiment import Plan
from svnorm.planning.given_scores import GIVEN
from svnorm.planning.jobs import STEPS
from svnorm.planning.settings import Settings


@click.command(cls=Command)
@click.option("--methods", default="all", help="Names from list-methods, or FILE.py:FUNCTION.")
@click.option("--system", help="The method that becomes EXP/system. auto: neural or best if among them, else as.")
@click.option("--back-end", type=click.Choice([*BACK_ENDS, GIVEN]), default="gmm", help="Of the folders' models.")
@click.option("--cohort-size", type=options.COUNT, help="Models in a chosen cohort.")
@click.option("--z-cohort-size", type=options.COUNT, help="The same for Z-norm, if it differs.")
@click.option("--num-clusters", type=options.COUNT, help="Speaker model clusters.")
@click.option("--top", type=options.COUNT, help="Of AS-norm.")
@click.option("--embedding-top", type=options.COUNT, help="The same on embeddings, if it differs.")
@click.option("--paper-delta", type=options.Number(min=0), help="The offset that a paper prints.")
@options.fewest_models_option
@click.option("--paper-clusters", is_flag=True, help="Cluster the targets too, and rank clusters by one member.")
@click.option("--same-gender", is_flag=True, help="Choose cohorts among the claimant's own gender.")
@options.skip_missing_option
@click.option("--sweep/--no-sweep", default=True, help="Measure the methods over their settings too.")
@click.option("--sweep-sizes", default="10 20 30 60 120", help="The sweep's cohort sizes.")
@click.option("--max-cells", type=options.COUNT, help="Past this size of a cohort matrix of embeddings, use moments.")
@click.option("--per-utterance", is_flag=True, help="The targets are the tests' own embeddings.")
@click.option("--conditions", is_flag=True, help="Report each folder apart, and sweep nothing.")
@click.option("--neural/--no-neural", default=True, help="Without the model, best stands in for the neural rows.")
@click.option("--stale", is_flag=True, help="Of a step's commands, leave out those whose outputs are up to date.")
@click.option("--speakers", help="For make-system.")
@options.channel_option
@click.argument("step", metavar="STEP", type=click.Choice(["folders", *STEPS, "rows", "system"]))
@click.argument("exp", type=options.FOLDER)
@click.argument("folders", metavar="FOLDER=TRIALS...", nargs=-1, required=True)
def plan_methods(
    methods: str, system: str | None, stale: bool, step: str, exp: Path, folders: tuple[str, ...], **chosen: Any
) -> None:
    """Print the commands that some methods need at one step of a recipe, a line each.

    Each EXP/FOLDER holds targets.h5, pool.h5 and the features or embeddings that a recipe leaves there.

    \b
    Step     Prints
    folders  the folders that the methods need, once it has checked them
    scores, cohorts, cohort_models, cohort_scores, normalization
             commands that can run at once, when those of the steps before have run
    rows     the arguments of report
    system   the commands that make EXP/system, to run in order

    \b
    Example:
      svnorm plan-methods --methods "t smc-t" --cohort-size 30 --num-clusters 10 scores exp gmm=data/trials
    """
    trials = {name: Path(path) for name, _, path in (folder.partition("=") for folder in folders)}
    plan = Plan(exp, trials, methods, system, Settings(**chosen))
    if step == "folders":
        try:
            lines = [plan.needed_folders()]
        except InputError as error:
            raise click.UsageError(str(error)) from None
    elif step == "rows":
        lines = [plan.report_arguments()]
    elif step == "system" and system is None:
        raise click.UsageError("the step system needs --system")
    elif step == "system":
        lines = plan.system_commands()
    else:
        lines = [words for words in plan.commands(step) if not (stale and is_current(words[1:]))]
    for words in lines:
        click.echo(shlex.join(words))
