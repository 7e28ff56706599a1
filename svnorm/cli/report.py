import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.cost_options import cost_options
from svnorm.cli.group_options import group_options
from svnorm.cli.label_options import ignore_label_option
from svnorm.cli.options import FOLDER, INPUT, seed_option, skip_missing_option
from svnorm.errors import InputError
from svnorm.evaluation.comparison import BASELINES, Comparison
from svnorm.evaluation.grouping import Grouping
from svnorm.evaluation.metrics import DEFAULT_COSTS, Costs
from svnorm.evaluation.summary import Summarizer, Summary
from svnorm.io.final_scores import read_final_scores
from svnorm.io.report import PRINTED, draw_report, read_paper, report_files, write_report
from svnorm.io.report_cache import cached
from svnorm.io.scores import read_trials
from svnorm.io.sweeps import read_sweep
from svnorm.methods.catalogue import families

Systems = dict[tuple[str, str], list[Path]]  # the files of each condition and method


def _split_assignment(value: str, expected: str) -> tuple[tuple[str, str], str]:
    """Split `[CONDITION/]METHOD=TEXT`. `expected` describes that form in the error."""
    parts = re.fullmatch(r"(.+?)=(.+)", value)
    if not parts or not parts[1].isprintable() or parts[1].endswith("/"):
        raise click.BadParameter(f"expected {expected}, found {value!r}")
    condition, _, method = parts[1].rpartition("/")
    return (condition, method), parts[2]


def _parse_systems(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Systems:
    systems: Systems = {}
    for value in values:
        name, path = _split_assignment(value, "NAME=SCORES, such as t=exp/t.h5")
        systems.setdefault(name, []).append(Path(path))
    return systems


def _parse_back_ends(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[tuple[str, str], str]:
    return dict(_split_assignment(value, "NAME=TEXT, such as t=PLDA") for value in values)


@click.command(cls=Command)
@click.option("--trials", "trials_path", type=INPUT, help="The labelled trials. [default: those in the scores]")
@skip_missing_option
@ignore_label_option
@click.option("--title", default="Speaker verification results", help="The page's title.")
@click.option("--note", "notes", multiple=True, help="A paragraph below the title. Can be repeated.")
@click.option("--sweep", "sweep_path", type=INPUT, help="An archive from svnorm sweep, to draw.")
@click.option("--paper", "paper_path", type=INPUT, help="A table of published results, to show beside the measured.")
@click.option(
    "--baseline", "baselines", multiple=True, help="Test the others against it. Repeatable. [default: none, t]"
)
@click.option(
    "--calibrated", is_flag=True, help="All scores are log-likelihood ratios. svnorm's archives say so anyway."
)
@click.option(
    "--back-end",
    "back_ends",
    metavar="NAME=TEXT",
    multiple=True,
    callback=_parse_back_ends,
    help="Describe a system's back end. Can be repeated. [default: as its archive records]",
)
@group_options
@cost_options
@seed_option
@click.option("--cache-dir", type=FOLDER, help="Keep a copy here, for a run with the same inputs and options.")
@click.argument("systems", metavar="NAME=SCORES...", nargs=-1, required=True, callback=_parse_systems)
@click.argument("folder", metavar="OUT_DIR", type=FOLDER)
def report(
    trials_path: Path | None,
    skip_missing: bool,
    ignored_labels: tuple[str, ...],
    title: str,
    notes: tuple[str, ...],
    sweep_path: Path | None,
    paper_path: Path | None,
    baselines: tuple[str, ...],
    calibrated: bool,
    back_ends: dict[tuple[str, str], str],
    by: Path | None,
    grouping: Callable[[], Grouping | None],
    all_costs: list[Costs],
    seed: int,
    cache_dir: Path | None,
    systems: Systems,
    folder: Path,
) -> None:
    """Compare systems in a table and an HTML page.

    Reads each system's scores. Prints their error rates with 95% intervals over speakers, and whether each
    beats the baselines. Writes report.html, results.tsv, .md and .tex, and figures/ (PNG and PDF) in OUT_DIR. Of
    several costs, the first is that of the figures and the tests.

    A NAME that is given twice pools its files, as for a system for each gender. NAME can be CONDITION/METHOD:
    each condition has its own trials, and systems are compared within it.

    \b
    Example:
      svnorm report --trials data/trials none=exp/raw.h5 t=exp/t.h5 tc=exp/tc.h5 exp
    """
    inputs = [path for path in (trials_path, sweep_path, paper_path, by, *chain(*systems.values())) if path]
    _guard(folder, inputs)
    if (paper_path or sweep_path) and all_costs[0] != DEFAULT_COSTS:
        raise click.UsageError(f"the minDCFs of --paper and --sweep are at {DEFAULT_COSTS}. Give those costs first.")
    if unknown := set(baselines) - {method for _, method in systems}:
        raise click.UsageError(f"--baseline {min(unknown)} is none of the systems' names")
    if unmatched := back_ends.keys() - systems.keys():
        raise click.UsageError(f"--back-end {'/'.join(filter(None, min(unmatched)))} is none of the systems' names")

    def draw() -> dict[str, bytes]:
        sweep = read_sweep(sweep_path) if sweep_path else []
        paper = read_paper(paper_path) if paper_path else []
        trials = read_trials(trials_path, None, ignored_labels) if trials_path else None
        summarizer = Summarizer(all_costs, seed, grouping(), calibrated)
        summaries = [
            summarizer.summarize(
                *name, read_final_scores(paths, trials, skip_missing, None, ignored_labels), back_ends.get(name, "")
            )
            for name, paths in systems.items()
        ]
        if not skip_missing:
            _check_same_trials(summaries)
        tested_against = list(dict.fromkeys(baselines)) or BASELINES
        return draw_report(Comparison(summaries, all_costs, sweep, paper, families(), tested_against), title, notes)

    contents = cached(cache_dir, click.get_current_context().params, inputs, draw)
    write_report(folder, contents)
    click.echo(contents[PRINTED].decode(), nl=False)


def _guard(folder: Path, inputs: list[Path]) -> None:
    if "=" in str(folder) and Path(str(folder).partition("=")[2]).is_file():
        raise click.UsageError(f"the last argument, {folder}, names a system. Add the output folder.")
    for path in inputs:
        if path.exists() and any(map(path.samefile, report_files(folder))):
            raise InputError(f"the output {path} is also an input. Write to another folder.")


def _check_same_trials(summaries: list[Summary]) -> None:
    firsts: dict[str, Summary] = {}
    for system in summaries:
        first = firsts.setdefault(system.condition, system)
        if system.trials_digest != first.trials_digest:
            raise InputError(
                f"the systems {first.method!r} and {system.method!r} have different trials or labels. Give --trials, "
                "name them CONDITION/METHOD with two conditions, or give --skip-missing to list them without a verdict."
            )
