"""Metrics for groups of trials, such as each gender's, with intervals and at the thresholds of all the trials."""

from dataclasses import asdict
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats, Ints
from svnorm.evaluation.bootstrap import FEWEST_SPEAKERS, count_by_speaker, resample_errors
from svnorm.evaluation.curves import thinned
from svnorm.evaluation.expected import independent_counts, wilson
from svnorm.evaluation.grouping import Groups
from svnorm.evaluation.intervals import (
    compute_false_alarm_bounds,
    compute_interval,
    compute_metric_bounds,
    compute_miss_bounds,
)
from svnorm.evaluation.metrics import Costs, Metrics, evaluate_sorted, roc, split_by_label
from svnorm.evaluation.trial_counts import count_no_speech
from svnorm.tables.scores import PairScores

COMMON_THRESHOLDS = {"eer": "threshold", "min_dcf": "min_dcf_threshold"}


def evaluate_groups(
    scores: PairScores, speakers: tuple[Ints, Ints], groups: Groups, costs: Costs, overall: Metrics
) -> dict[str, dict[str, Any]]:
    """Each group's figures by name. What cannot be measured, as without nontarget trials, is left out."""
    thresholds = {name: getattr(overall, field) for name, field in COMMON_THRESHOLDS.items()}
    results = {}
    for number, name in enumerate(groups.names):
        chosen = groups.of_trial == number
        trials = scores.trials[chosen]
        values, labels = scores.values[chosen], trials.labels
        claimed, actual = np.unique([side[chosen] for side in speakers], return_inverse=True)[1].reshape(2, -1)
        own = claimed, actual
        results[name] = (
            _metrics(values, labels, own, costs) | _rates_at(thresholds, values, labels, own) | count_no_speech(trials)
        )
    return results


def _metrics(scores: Floats, is_target: Bools, speakers: tuple[Ints, Ints], costs: Costs) -> dict[str, Any]:
    if is_target.all() or not is_target.any():
        return {"num_target": int(is_target.sum()), "num_nontarget": int((~is_target).sum())}
    ordered = split_by_label(scores, is_target, allow_rejections=True)
    figures = asdict(evaluate_sorted(*ordered, costs))
    if len(np.unique(speakers[0][is_target])) < FEWEST_SPEAKERS:
        return figures
    counts = count_by_speaker(scores, is_target, speakers, thinned(roc(*ordered)).thresholds)
    replicates = resample_errors(counts, [costs], 0)
    if replicates is not None:
        bounds = compute_metric_bounds(counts, [costs])
        for index, (name, unit) in enumerate({"eer": 1, "min_dcf": costs.trivial_cost}.items()):
            figures[f"{name}_low"], figures[f"{name}_high"] = compute_interval(
                replicates[index] / unit, bounds[index] / unit
            )
    return figures


def _rates_at(
    thresholds: dict[str, float], scores: Floats, is_target: Bools, speakers: tuple[Ints, Ints]
) -> dict[str, float]:
    figures: dict[str, float] = {}
    ascending, columns = np.unique(list(thresholds.values()), return_inverse=True)
    counts = count_by_speaker(scores, is_target, speakers, ascending)
    kinds = {"miss": compute_miss_bounds, "false_alarm": compute_false_alarm_bounds}
    for (kind, compute_bounds), cluster_count in zip(
        kinds.items(), independent_counts(*speakers, is_target), strict=True
    ):
        if not cluster_count:
            continue
        rates, *bounds = compute_bounds(counts)[:, columns]
        # Wilson's interval takes each cluster for one trial, but cannot see that pairs of speakers share a speaker.
        ends = np.concatenate([bounds, wilson(rates, cluster_count)[1:]])
        percents = 100 * np.stack([rates, ends.min(axis=0), ends.max(axis=0)])
        for name, (percent, low, high) in zip(thresholds, percents.T.tolist(), strict=True):
            stem = f"{kind}_at_{name}"
            figures |= {f"{stem}_percent": percent, f"{stem}_low": low, f"{stem}_high": high}
    return figures
