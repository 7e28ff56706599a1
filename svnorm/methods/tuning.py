"""Choosing the offset of delta-norm, whose right size depends on the scale of the scores."""

import logging
from dataclasses import replace

import numpy as np

from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.evaluation.crossfit import speaker_folds
from svnorm.evaluation.metrics import evaluate
from svnorm.methods.method import Method
from svnorm.methods.normalizing import normalize
from svnorm.norm.inputs import NormInputs, with_shared_speakers
from svnorm.norm.sides import z_moments
from svnorm.tables.scores import PairScores
from svnorm.tables.spaces import extended
from svnorm.tables.trials import Trials

TUNED = "tuned"  # the offset in the space of scores whose halves have different ones
SPREAD_MULTIPLES = (0, 0.1, 0.25, 0.5, 1, 2)

log = logging.getLogger(__name__)


def impostor_spread(raw: PairScores, inputs: NormInputs) -> float:
    """The deviation of all the claimants' scores on other speakers' impostor utterances."""
    trials, inputs = with_shared_speakers(raw.trials.compact(), inputs)
    moments = z_moments(
        Trials.all_pairs(trials.models, trials.tests[:1]),
        NormInputs(z_scores=inputs.z_scores, threads=inputs.threads),
    )
    mean = np.average(moments.mean, weights=moments.count)
    return float(np.sqrt(np.average(moments.deviation**2 + (moments.mean - mean) ** 2, weights=moments.count)))


def offset_line(method: str | Method, raw: PairScores, inputs: NormInputs, spread: float) -> tuple[PairScores, Floats]:
    """Normalized scores are linear in the offset: those at none, and their change for an offset of `spread`."""
    at_zero = normalize(method, raw, replace(inputs, delta=0.0))
    at_spread = normalize(method, raw, replace(inputs, delta=spread))
    return at_zero, at_spread.values - at_zero.values


def cross_fitted_delta(method: str | Method, raw: PairScores, inputs: NormInputs) -> PairScores:
    """Each half of the speakers gets the offset with the lowest EER on the other half."""
    labels, spread = raw.trials.labels, impostor_spread(raw, inputs)
    base, slope = offset_line(method, raw, inputs, spread)
    values, offsets = base.values.copy(), []
    for fold in speaker_folds(raw.trials):
        if len(np.unique(labels[fold.tune])) < 2:
            raise InputError("choosing delta needs target and nontarget trials within each half of the speakers")
        scores, steps, truth = base.values[fold.tune], slope[fold.tune], labels[fold.tune]
        best = min(SPREAD_MULTIPLES, key=lambda multiple: evaluate(scores + multiple * steps, truth).eer_percent)
        values[fold.apply] += best * slope[fold.apply]
        offsets.append(best * spread)
        log.info("delta %.4g, or %g of the impostor spread, for %d trials", offsets[-1], best, fold.apply.sum())
    space = extended(base.space, delta=offsets[0] if len(set(offsets)) == 1 else TUNED)
    notes = {**base.notes, "delta": float(np.mean(offsets)), "cross_fitted": 1}
    return replace(base, values=values, space=space, notes=notes)
