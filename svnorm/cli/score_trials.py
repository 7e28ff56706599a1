import logging
from pathlib import Path

import click

from svnorm import limits
from svnorm.backends.base import DEFAULT_TOP_C, score_all, score_listed
from svnorm.backends.moments import score_moments
from svnorm.backends.searching import search_clusters
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.groups import read_clusters, read_cohorts
from svnorm.io.moments import write_moments
from svnorm.io.scores import read_trials, write_scores
from svnorm.io.scoring_inputs import read_models_and_tests, read_no_speech_sides
from svnorm.norm.moments import Axis
from svnorm.norm.needs import cohort_pairs
from svnorm.parallel import WHOLE, Shard

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.option("--trials", "trials_path", type=options.INPUT, help="Score only these pairs. [default: all pairs]")
@options.skip_missing_option
@click.option(
    "--top-c", type=click.IntRange(min=0), default=DEFAULT_TOP_C, help="UBM components per frame; 0 is exact."
)
@click.option("--test-models", type=options.INPUT, multiple=True, help="Embedding models to use as the tests.")
@click.option(
    "--moments",
    type=click.Choice(["test", "model"]),
    help="Keep only the mean and deviation of each test's or each model's scores, for normalize-scores.",
)
@click.option("--top", type=int, help="With --moments, take them over the N highest scores.")
@click.option("--cohorts", type=options.INPUT, help="With --trials: score each claimant's cohort, for T-norm.")
@click.option("--clusters", type=options.INPUT, help="Score only each test's best clusters, if that saves time.")
@click.option("--cluster-percent", type=options.PERCENT, default=20.0, help="With --clusters, the share of the best.")
@options.num_threads_option
@options.shard_option
@click.argument("inputs", metavar="MODELS.h5... FEATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="SCORES", type=options.OutputPath("scores", "moments"))
def score_trials(
    trials_path: Path | None,
    skip_missing: bool,
    top_c: int,
    test_models: tuple[Path, ...],
    moments: Axis | None,
    top: int | None,
    cohorts: Path | None,
    clusters: Path | None,
    cluster_percent: float,
    threads: int,
    shard: Shard,
    inputs: tuple[Path, ...],
    output: Output,
) -> None:
    """Score models on features (the log-likelihood ratio per frame) or on embeddings (the cosine, or PLDA).

    SCORES is an archive if it ends in .h5, and otherwise lines of 'model test score'. Given just two archives
    of embeddings, each embedding of the first is a model. With --trials, an archive also records the trials
    whose model or test has no speech, which the metrics count as rejections.

    \b
    Example:
      svnorm score-trials --trials data/trials exp/targets.h5 exp/test.h5 exp/raw.h5
    """
    if (moments and trials_path) or (top is not None and not moments):
        raise click.UsageError("--top goes with --moments, and --moments does not go with --trials")
    if clusters and (moments or trials_path or shard != WHOLE):
        raise click.UsageError("--clusters does not go with --trials, --moments or --shard")
    if cohorts and not trials_path:
        raise click.UsageError("--cohorts goes with --trials")
    models, tests = read_models_and_tests(inputs, test_models)
    if trials_path:
        trials = read_trials(trials_path)
        no_speech = read_no_speech_sides(inputs, test_models)
        if cohorts:
            trials = cohort_pairs(trials.compact(), read_cohorts(cohorts))
        trials = trials.resolve(models.roster, tests.roster, *no_speech, skip_missing)
        if trials.rejected:
            log.warning("%d trials have a model or test without speech, and count as rejections", len(trials.rejected))
        if trials.skipped:
            log.warning("skipped %d trials whose model or test is absent", trials.skipped)
        places = None
        if shard != WHOLE:
            places = trials.places_on_tests(shard.of(len(tests.roster)))
            trials = trials[places]
        write_scores(output, score_listed(models, tests, trials, top_c, threads), places)
    elif clusters:
        write_scores(output, search_clusters(models, tests, read_clusters(clusters), cluster_percent, top_c, threads))
    elif moments:
        write_moments(output, score_moments(models, tests, moments, top, top_c, shard, threads))
    else:
        if shard != WHOLE:
            tests = tests[shard.of(len(tests.roster))]
        advice = "Give --trials, --moments or --shard."
        limits.check_matrix_size(len(models.roster), len(tests.roster), limits.CELLS_IN_ARCHIVE, advice)
        write_scores(output, score_all(models, tests, top_c, threads))
