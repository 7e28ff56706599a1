from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.method_files import files_in
from svnorm.io.sweeps import write_sweep
from svnorm.methods.layout import Folder
from svnorm.methods.method import Method
from svnorm.methods.sweeps import Experiment, needs_of, run_sweeps


@click.command(cls=Command)
@click.option(
    "--methods",
    type=options.MethodName("find_methods"),
    default="all random",
    help="Those that have no sweep are passed over.",
)
@click.option("--sizes", default="10 20 30 60 120", help="Cohort sizes. The whole pool is always added.")
@click.option("--same-gender", is_flag=True, help="Choose cohorts among the claimant's own gender.")
@options.fewest_models_option
@options.seed_option
@options.num_threads_option
@click.argument("folders", metavar="DIR...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="SWEEP.h5", type=options.OutputPath("sweep"))
def sweep(
    methods: list[Method],
    sizes: str,
    same_gender: bool,
    fewest_models: int | None,
    seed: int,
    threads: int,
    folders: tuple[Path, ...],
    output: Output,
) -> None:
    """Measure error rates over cohort size, delta's offset and TC-norm's share of clusters, for `report --sweep`.

    Each DIR is a recipe's folder of one back end's models and scores. Several, such as one for each gender,
    are normalized apart and measured together.

    \b
    Example:
      svnorm sweep --sizes "20 40 60" exp/gmm exp/sweep.h5
    """
    words = sizes.replace(",", " ").split()
    if not all(word.isdigit() and int(word) >= 2 for word in words):
        raise click.BadParameter("expected whole numbers from 2 up", param_hint="--sizes")
    experiments = []
    for folder in map(Folder, folders):
        files = files_in(folder, needs_of(methods))
        inputs = files.norm_inputs(fewest_models=fewest_models, threads=threads)
        selection = files.selection(same_gender=same_gender, seed=seed)
        experiments.append(Experiment(files.labelled([folder["raw"]], None), inputs, selection))
    write_sweep(output, list(run_sweeps(experiments, methods, [int(word) for word in words])))
