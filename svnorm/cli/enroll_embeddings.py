from pathlib import Path
from typing import Any

import click

from svnorm.backends.compensation import compensation_for
from svnorm.backends.cosine import COSINE, enrol
from svnorm.backends.enrolment import plan_enrolment
from svnorm.backends.plda import models as plda_models
from svnorm.backends.plda.adaptation import recentred
from svnorm.backends.registry import embedding_back_ends
from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.datadir import read_model2utt
from svnorm.io.enrolled_models import write_enrolled_models
from svnorm.io.features import read_embeddings
from svnorm.io.no_speech import read_no_speech
from svnorm.io.plda import read_plda
from svnorm.tables.no_speech import drop_no_speech


@click.command(cls=Command)
@click.option(
    "--back-end", type=click.Choice(list(embedding_back_ends())), help="[default: cosine, or plda with --plda]"
)
@options.model2utt_option
@click.option("--per-utterance", is_flag=True, help="A model for each utterance, as VoxCeleb's trials need.")
@click.option("--center", type=options.INPUT, help="Embeddings whose mean is taken from models and tests alike.")
@click.option("--compensate", is_flag=True, help="Weigh recordings by length; for the default model, weaken channels.")
@click.option("--plda", type=options.INPUT, help="Make models for this PLDA. --center then replaces its centring.")
@click.argument("inputs", metavar="EMBEDDINGS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="MODELS.h5", type=options.OutputPath("models"))
def enroll_embeddings(
    back_end: str | None,
    model2utt: Path | None,
    per_utterance: bool,
    center: Path | None,
    compensate: bool,
    plda: Path | None,
    inputs: tuple[Path, ...],
    output: Output,
) -> None:
    """Make a model for each speaker, for PLDA or for cosine scoring, where it is the average of unit vectors.

    \b
    Example:
      svnorm enroll-embeddings --center exp/cohort.h5 exp/enroll.h5 exp/targets.h5
    """
    if per_utterance and model2utt:
        raise click.UsageError("give either --per-utterance or --model2utt")
    back_end = back_end or (plda_models.PldaModels.kind if plda else COSINE)
    if plda and back_end != plda_models.PldaModels.kind:
        raise click.UsageError(f"--plda does not go with --back-end {back_end}")
    if compensate and back_end != COSINE:
        raise click.UsageError(f"--compensate is for cosine scoring, not {back_end}")
    embeddings = read_embeddings(inputs)
    plan, no_speech = None, read_no_speech(inputs)
    if not per_utterance:
        enrollments, no_speech = drop_no_speech(embeddings.roster, no_speech, read_model2utt(model2utt))
        plan = plan_enrolment(embeddings.roster, enrollments, embeddings.source)
    background = read_embeddings([center]) if center else None
    if plda:
        trained = recentred(read_plda(plda), background) if background else read_plda(plda)
        models: Any = plda_models.enrol(trained, embeddings, plan)
    elif compensate:
        models = enrol(embeddings, plan, background, compensation_for(embeddings.origin, embeddings.vectors.shape[1]))
    else:
        models = embedding_back_ends()[back_end].made_from(embeddings, plan, background)
    write_enrolled_models(output, [models], no_speech)
