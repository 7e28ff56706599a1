"""`learned`: one calibration weighs the raw score, the cohort's statistics and each side's quality."""

from dataclasses import replace

from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.shipped import has_shipped_calibration, shipped_calibration
from svnorm.evaluation.terms import known_measures, quality_terms
from svnorm.evaluation.training import Training, untrained
from svnorm.tables.scores import PairScores


def learning_from(scores: PairScores, prior: float = 0.5) -> Training:
    """`scores` are those of the formula `learned`, with their statistics."""
    if start := _shipped_for(scores):
        return Training([scores], replace(start, prior=prior), adjusts=True)
    return Training([scores], untrained(prior, terms=(*scores.statistics, *quality_terms(known_measures(scores)))))


def weighed(scores: PairScores, calibration: Calibration | None) -> PairScores:
    """As log-likelihood ratios. Without a calibration, each half of the speakers gets one from the other half."""
    notes = {**scores.notes, "calibrated": 1}
    if calibration is None:
        notes["cross_fitted"] = int(scores.trials.is_target is not None)
    if calibration is None and scores.trials.is_target is None:
        calibration = _shipped_for(scores)
        if calibration is None:
            raise InputError("learned needs scores with labels, or a --calibration from train-calibration --t-scores")
    ratios = calibration.ratios([scores]) if calibration else learning_from(scores).cross_fitted
    if ratios is None:
        raise InputError("learned needs target and nontarget trials within each half of the speakers")
    return replace(scores, values=ratios, statistics={}, notes=notes)


def _shipped_for(scores: PairScores) -> Calibration | None:
    if not has_shipped_calibration(scores.space) or "chosen_norm" in scores.statistics:
        return None
    return shipped_calibration(round(scores.notes["models_scored"]) - 1)
