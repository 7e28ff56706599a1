"""Binomial 95% bounds, which widen bootstrap intervals when errors are few.

A bootstrap only redistributes the errors that were observed, so with none its interval is zero wide. These bounds are
Clopper-Pearson intervals at an effective sample size: the number of trials divided by the design effect of speakers.
"""

from collections.abc import Sequence

import numpy as np

from svnorm.arrays import Floats
from svnorm.evaluation.bootstrap import SpeakerCounts, interval
from svnorm.evaluation.metrics import Costs, equal_error_rate

TAIL_PROBABILITY = 0.025


def compute_miss_bounds(counts: SpeakerCounts) -> Floats:
    """Return the miss rate and its lower and upper bound, of shape (3, thresholds)."""
    return 1 - _compute_acceptance_bounds([counts.targets])[[0, 2, 1]]


def compute_false_alarm_bounds(counts: SpeakerCounts) -> Floats:
    """Return the false alarm rate and its lower and upper bound, of shape (3, thresholds)."""
    return _compute_acceptance_bounds([counts.nontargets_by_model, counts.nontargets_by_test])


def _compute_acceptance_bounds(sides: Sequence[Floats]) -> Floats:
    """Bound the fraction of accepted trials. Each of `sides` counts the same trials by the speaker of one side."""
    from scipy.special import betaincinv

    sides = [side[side[:, 0] > 0] for side in sides]
    trial_count = sides[0][:, 0].sum()
    rate = sides[0][:, 1:].sum(axis=0) / trial_count
    binomial_variance = trial_count * rate * (1 - rate)
    variance = binomial_variance + sum(_estimate_variance(side, rate) - binomial_variance for side in sides)
    # Few errors cannot show how they cluster. The estimate therefore starts from one error that fills a whole
    # cluster, which is a speaker's target trials or the nontarget trials of an unordered pair of speakers.
    cluster_size = max(trial_count * len(sides) / np.prod([len(side) for side in sides]), 1)
    sample_size = trial_count / np.maximum((cluster_size + variance) / (1 + binomial_variance), 1)
    accepted, rejected = rate * sample_size, (1 - rate) * sample_size
    low = np.where(accepted > 0, betaincinv(accepted, rejected + 1, TAIL_PROBABILITY), 0)
    high = np.where(rejected > 0, betaincinv(accepted + 1, rejected, 1 - TAIL_PROBABILITY), 1)
    return np.stack([rate, low, high])


def _estimate_variance(side: Floats, rate: Floats) -> Floats:
    """Estimate the variance of the number of accepted trials from its spread among speakers."""
    residuals = side[:, 1:] - side[:, :1] * rate
    return np.asarray(np.square(residuals).sum(axis=0) * len(side) / max(len(side) - 1, 1))


def compute_metric_bounds(counts: SpeakerCounts, all_costs: Sequence[Costs]) -> Floats:
    """Return the bounds of the EER in percent and of each raw minDCF, of shape (1 + costs, 2).

    The thresholds of `counts` must span all scores. The deviations of the two error rates add in quadrature.
    """
    miss = _tighten_ascending(compute_miss_bounds(counts))
    false_alarm = _tighten_ascending(compute_false_alarm_bounds(counts)[:, ::-1])[:, ::-1]
    signs = np.array([-1, 1])
    curves = (miss, false_alarm[0]), (miss[0], false_alarm)
    eers = [equal_error_rate(*np.broadcast_arrays(*rates)) for rates in curves]
    bounds = [100 * np.clip(eers[0][0] + signs * np.hypot(*(values[1:] - values[0] for values in eers)), 0, 1)]

    # The outer thresholds stand for accepting and rejecting everything, whose costs have no sampling error.
    for rates in (miss, false_alarm):
        rates[1:, [0, -1]] = rates[0, [0, -1]]
    for costs in all_costs:
        deviations = np.hypot(
            costs.miss_weight * (miss[1:] - miss[0]), costs.false_alarm_weight * (false_alarm[1:] - false_alarm[0])
        )
        bounds.append((costs.of(miss[0], false_alarm[0]) + signs[:, None] * deviations).min(axis=1).clip(0))
    return np.array(bounds)


def _tighten_ascending(rates: Floats) -> Floats:
    """Tighten the bounds of a rate that cannot fall: each also holds at the thresholds on one side of its own."""
    rate, low, high = rates
    return np.stack([rate, np.maximum.accumulate(low), np.minimum.accumulate(high[::-1])[::-1]])


def compute_interval(replicates: Floats, bounds: Floats) -> tuple[float, float]:
    """Return the smallest interval that contains both the bootstrap's percentile interval and `bounds`."""
    low, high = interval(replicates)
    return min(low, float(bounds[0])), max(high, float(bounds[1]))
