from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.cost_options import cost_options
from svnorm.cli.group_options import group_options
from svnorm.cli.label_options import ignore_label_option
from svnorm.cli.options import INPUT, parse_columns, skip_missing_option
from svnorm.evaluation.breakdown import evaluate_groups
from svnorm.evaluation.equalization import compute_equalized_metrics
from svnorm.evaluation.grouping import Grouping
from svnorm.evaluation.metrics import Costs, evaluate_sorted, split_by_label
from svnorm.evaluation.metrics_text import MetricsAtCosts, metrics_as_json, metrics_as_text
from svnorm.evaluation.trial_counts import COUNT_HEADINGS, count_unscored
from svnorm.io.archive import kind_of
from svnorm.io.final_scores import read_labelled_list, read_scores_and_trials
from svnorm.tables.scores import include_rejections


@click.command(cls=Command)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@cost_options
@group_options
@click.option("--columns", callback=parse_columns, help="The columns of text scores, such as model,test,label,score.")
@click.option("--trial-columns", callback=parse_columns, help="The columns of text trials, such as label,model,test.")
@skip_missing_option
@ignore_label_option
@click.argument("paths", metavar="SCORES... [TRIALS]", nargs=-1, required=True, type=INPUT)
def compute_eer(
    as_json: bool,
    all_costs: list[Costs],
    by: Path | None,
    grouping: Callable[[], Grouping | None],
    columns: list[str] | None,
    trial_columns: list[str] | None,
    skip_missing: bool,
    ignored_labels: tuple[str, ...],
    paths: tuple[Path, ...],
) -> None:
    """Compute EER, detection cost and Cllr.

    Reads scores, as archives or text, and prints the metrics of all of them pooled. Of two or more arguments
    the last is the trial list, unless it is an archive of scores. Without a trial list the scores must hold
    their labels, as do the 'score target|nontarget' lines that Kaldi's compute-eer reads. - is standard input.

    Actual DCF and Cllr take the scores for natural log-likelihood ratios.

    The cost options can be repeated, as in --p-target 0.01 --p-target 0.05, and each DCF is reported, with their mean.
    Repeated options go together in order, and one that is given once holds for all. NIST's primary cost
    needs --cost-set sre16, and an SRE18 key as --by, whose partitions it weights equally.

    \b
    Example:
      svnorm compute-eer --by data/enroll/spk2gender exp/scores.h5 data/trials
    """
    if [*paths, by].count(Path("-")) > 1:
        raise click.UsageError("standard input can be read only once. Name a file for the other input.")
    table = None
    if len(paths) == 1 and not by and not kind_of(paths[0]):
        values, labels, ignored_count = read_labelled_list(paths[0], columns, ignored_labels)
        counts = dict.fromkeys(COUNT_HEADINGS, 0) | {"ignored_trials": ignored_count}
    else:
        scores = include_rejections(read_scores_and_trials(paths, skip_missing, columns, trial_columns, ignored_labels))
        values, labels, counts, table = scores.values, scores.trials.labels, count_unscored(scores.trials), grouping()
    ordered = split_by_label(values, labels, allow_rejections=True)
    results, equalized = [MetricsAtCosts(costs, evaluate_sorted(*ordered, costs)) for costs in all_costs], {}
    if table:
        groups, speakers = table.of(scores.trials), scores.trials.speakers_of_trials()
        results = [
            replace(result, groups=evaluate_groups(scores, speakers, groups, result.costs, result.overall))
            for result in results
        ]
        equalized = compute_equalized_metrics(values, labels, groups, all_costs)
    if as_json:
        click.echo(metrics_as_json(results, equalized, counts))
    else:
        click.echo(metrics_as_text(results, equalized, counts), nl=False)
