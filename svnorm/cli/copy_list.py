from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.label_options import ignore_label_option
from svnorm.cli.options import INPUT, OutputPath, parse_columns
from svnorm.io.archive import Output, kind_of
from svnorm.io.atomic import write_text
from svnorm.io.scores import format_scores, read_score_file, read_trials, write_scores, write_trials


@click.command(cls=Command)
@click.option("--trials", "as_trials", is_flag=True, help="Read a trial list, or take only the trials of scores.")
@click.option(
    "--columns",
    callback=parse_columns,
    help="The columns of a text IN, from model, test, score, label, side, and - for one to ignore.",
)
@ignore_label_option
@click.argument("source", metavar="IN", type=INPUT)
@click.argument("output", metavar="OUT", type=OutputPath("scores", "trials"))
def copy_list(
    as_trials: bool, columns: list[str] | None, ignored_labels: tuple[str, ...], source: Path, output: Output
) -> None:
    """Convert a trial or score list.

    Reads an archive, or text in any form that svnorm knows. Writes an archive if OUT ends in .h5, and otherwise
    lines of 'model test score', or with --trials 'model test', followed by the label if IN has labels.

    \b
    Example:
      svnorm copy-list --columns model,test,label,score speechbrain.txt scores.h5
    """
    if as_trials or kind_of(source) == "trials":
        return write_trials(output, read_trials(source, columns, ignored_labels))
    scores = read_score_file(source, columns, ignored_labels)
    if not output.is_archive:
        return write_text(output.path, format_scores(scores, with_labels=True), output.approve)
    write_scores(output, scores)
