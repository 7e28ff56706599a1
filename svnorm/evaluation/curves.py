"""Curves that are small enough to keep for each system of a report."""

import numpy as np

from svnorm.arrays import Floats
from svnorm.evaluation.metrics import Roc, convex_hull

CURVE_POINTS = 600
PRIOR_LOG_ODDS = np.linspace(-8, 3, 111)


def probit(rates: Floats | float) -> Floats:
    """The axis of a DET plot, with rates of 0 and 1 far outside any plot but finite."""
    from scipy.special import ndtri

    return np.asarray(ndtri(np.clip(rates, 1e-8, 1 - 1e-8)))


def thinned(curve: Roc) -> Roc:
    """Corners that are evenly spaced along the DET curve, and both of its ends."""
    if len(curve.miss) <= CURVE_POINTS:
        return curve
    distance = (probit(curve.miss) - probit(curve.false_alarm))[1:-1]
    inner = 1 + np.searchsorted(distance, np.linspace(distance[0], distance[-1], CURVE_POINTS))
    kept = np.unique([0, *inner, len(curve.miss) - 1])
    return Roc(curve.thresholds[kept], curve.miss[kept], curve.false_alarm[kept])


def bayes_errors(targets: Floats, nontargets: Floats, curve: Roc) -> Floats:
    """From sorted log-likelihood ratios: the actual and the least normalized error at each of `PRIOR_LOG_ODDS`."""
    priors = 1 / (1 + np.exp(-PRIOR_LOG_ODDS))
    miss, rejected = (np.searchsorted(side, -PRIOR_LOG_ODDS) / len(side) for side in (targets, nontargets))
    hull_miss, hull_false_alarm = convex_hull(curve)
    least = (np.outer(priors, hull_miss) + np.outer(1 - priors, hull_false_alarm)).min(axis=1)
    return np.asarray(np.stack([priors * miss + (1 - priors) * (1 - rejected), least]) / np.minimum(priors, 1 - priors))
