from pathlib import Path

import click

from svnorm.backends.enrolment import enrolment_of, plan_enrolment
from svnorm.backends.gmm.models import DEFAULT_RELEVANCE
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.datadir import read_model2utt
from svnorm.io.enrolled_models import write_enrolled_models
from svnorm.io.features import read_features
from svnorm.io.groups import read_cohorts
from svnorm.io.models import read_ubm
from svnorm.io.no_speech import read_no_speech
from svnorm.parallel import Shard
from svnorm.tables.no_speech import drop_no_speech


@click.command(cls=Command)
@click.option(
    "--relevance", type=options.POSITIVE, default=DEFAULT_RELEVANCE, help="Frames that weigh as the prior does."
)
@options.model2utt_option
@click.option(
    "--cohorts",
    "cohorts_path",
    type=options.INPUT,
    help="Make a CWHS model for each claimant of these cohorts. FEATS must hold the pool's speech too.",
)
@options.num_threads_option
@options.shard_option
@click.argument("ubm_path", metavar="UBM.h5", type=options.INPUT)
@click.argument("feats", metavar="FEATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="MODELS.h5", type=options.OutputPath("models"))
def map_adapt(
    relevance: float,
    model2utt: Path | None,
    cohorts_path: Path | None,
    threads: int,
    shard: Shard,
    ubm_path: Path,
    feats: tuple[Path, ...],
    output: Output,
) -> None:
    """Adapt the UBM's means to each speaker's features, and write the speaker models.

    \b
    Example:
      svnorm map-adapt exp/ubm.h5 exp/enroll.h5 exp/targets.h5
    """
    from svnorm.backends.gmm.adaptation import adapt, adapt_from_cohorts

    ubm = read_ubm(ubm_path)
    features = read_features(feats)
    enrolments = read_model2utt(model2utt)
    cohorts = None
    if cohorts_path is not None:
        cohorts = read_cohorts(cohorts_path)
        enrolments = enrolments or enrolment_of(cohorts.claimants, features.roster)
    usable_enrollments, no_speech = drop_no_speech(features.roster, read_no_speech(feats), enrolments)
    plan = plan_enrolment(features.roster, usable_enrollments, features.source)
    rows = shard.of(len(plan.models))
    if cohorts is None:
        models = adapt(ubm, features, plan, relevance, rows, threads)
    else:
        models = adapt_from_cohorts(ubm, features, plan, cohorts, relevance, rows, threads)
    write_enrolled_models(output, models, no_speech)
