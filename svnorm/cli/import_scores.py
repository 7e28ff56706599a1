from dataclasses import replace
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.label_options import ignore_label_option
from svnorm.io.archive import Output
from svnorm.io.scores import read_score_file, read_trials, write_scores
from svnorm.io.text import read_map
from svnorm.tables.scores import merge_scores, select_trials, transposed


@click.command(cls=Command)
@click.option("--trials", type=options.INPUT, help="Keep only these trials, with their labels.")
@options.skip_missing_option
@ignore_label_option
@click.option("--transpose", is_flag=True, help="Swap the models and the tests, for a back end that is symmetric.")
@click.option("--model2spk", type=options.INPUT, help="Lines of 'model speaker'. [default: each model is a speaker]")
@click.option(
    "--utt2spk", type=options.INPUT, help="Lines of 'utterance speaker'. A model's id is that model's speech."
)
@click.argument("inputs", metavar="SCORES...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="OUT.h5", type=options.OutputPath("scores"))
def import_scores(
    trials: Path | None,
    skip_missing: bool,
    ignored_labels: tuple[str, ...],
    transpose: bool,
    model2spk: Path | None,
    utt2spk: Path | None,
    inputs: tuple[Path, ...],
    output: Output,
) -> None:
    """Join another system's score lists in one archive that knows their speakers.

    \b
    Example:
      svnorm import-scores --utt2spk data/cohort/utt2spk z.txt exp/z.h5
    """
    scores = merge_scores([read_score_file(path, None, ignored_labels) for path in inputs])
    scores = transposed(scores) if transpose else scores
    if trials:
        scores = select_trials(scores, read_trials(trials, None, ignored_labels), skip_missing)
    of_models = read_map(model2spk, "model speaker") if model2spk else {}
    of_utterances = read_map(utt2spk, "utterance speaker") if utt2spk else {}
    models = scores.models.with_speakers(of_utterances | of_models)
    models = replace(models, speakers=models.speakers_or_ids)
    tests = scores.tests.with_speakers(of_models | of_utterances)
    # In a list of trials, model 7 and test 7 may well be strangers.
    write_scores(output, scores.with_rosters(models, tests if trials else tests.with_speakers_from([models])))
