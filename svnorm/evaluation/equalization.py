"""Metrics in which every partition of the trials has the same weight, as in NIST's scoring script for SRE18."""

from collections.abc import Sequence

import numpy as np

from svnorm.arrays import Bools, Floats, Ints
from svnorm.evaluation.grouping import NO_PARTITION, Groups
from svnorm.evaluation.metrics import PRIMARY_COSTS, Costs, count_rejections, equal_error_rate


def compute_equalized_metrics(
    scores: Floats, is_target: Bools, groups: Groups, all_costs: Sequence[Costs]
) -> dict[str, float]:
    """Return the `equalized_*` metrics over `groups`, and the `nist_*` ones if the costs and partitions are NIST's.

    The costs are means over `all_costs`, so a single operating point gives nothing.
    """
    if len(all_costs) == 1:
        return {}
    partitionings = {"equalized": groups.of_trial}
    if groups.nist_partitions is not None and set(all_costs) == set(PRIMARY_COSTS["sre16"]):
        partitionings["nist"] = groups.nist_partitions
    metrics: dict[str, float] = {}
    for prefix, partitions in partitionings.items():
        is_counted = partitions != NO_PARTITION
        if groups.is_same_number is not None:  # NIST leaves out impostors who call from the enrollment's number.
            is_counted &= is_target | ~groups.is_same_number
        labels = is_target[is_counted]
        if labels.any() and not labels.all():
            values = _evaluate_partitions(scores[is_counted], labels, partitions[is_counted], all_costs)
            metrics |= {f"{prefix}_{name}": value for name, value in values.items()}
    return metrics


def _evaluate_partitions(
    scores: Floats, is_target: Bools, partitions: Ints, all_costs: Sequence[Costs]
) -> dict[str, float]:
    """Average each error rate over the partitions that have its kind of trial.

    Each operating point is minimized separately, at one threshold for all partitions.
    """
    thresholds, indices = np.unique(scores, return_inverse=True)
    rejection_rates = []
    for is_in_class in (is_target, ~is_target):
        class_partitions = partitions[is_in_class]
        weights = 1 / np.bincount(class_partitions)[class_partitions]
        totals = np.append(0, np.cumsum(np.bincount(indices[is_in_class], weights, len(thresholds))))
        rejection_rates.append(totals / totals[-1])
    first = count_rejections(thresholds)  # No threshold accepts a trial without speech.
    miss, false_alarm, thresholds = rejection_rates[0][first:], 1 - rejection_rates[1][first:], thresholds[first:]
    curves = np.array([costs.of(miss, false_alarm) / costs.trivial_cost for costs in all_costs])
    bayes_indices = np.searchsorted(thresholds, [costs.bayes_threshold for costs in all_costs])
    return {
        "eer_percent": 100 * float(equal_error_rate(miss, false_alarm)),
        "min_primary": float(curves.min(axis=1).mean()),
        "act_primary": float(curves[np.arange(len(curves)), bayes_indices].mean()),
    }
