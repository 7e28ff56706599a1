"""All that a report keeps of a system, so that only one system's scores are in memory at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.evaluation.bootstrap import count_by_speaker, resample_errors
from svnorm.evaluation.breakdown import evaluate_groups
from svnorm.evaluation.curves import bayes_errors, thinned
from svnorm.evaluation.descriptions import describe_back_end, describe_fitting
from svnorm.evaluation.equalization import compute_equalized_metrics
from svnorm.evaluation.grouping import Grouping
from svnorm.evaluation.intervals import compute_metric_bounds
from svnorm.evaluation.metrics import Costs, Metrics, Roc, evaluate_sorted, roc, split_by_label
from svnorm.evaluation.trial_counts import count_unscored
from svnorm.tables.roster import digest
from svnorm.tables.scores import PairScores, include_rejections
from svnorm.tables.trials import Trials

HISTOGRAM_BINS = 50
_NOTES_OF_RAW_SCORES = {"cohort_size": 0.0, "models_scored": 1.0}


@dataclass(frozen=True)
class Distributions:
    edges: Floats
    targets: Floats  # the share of the scores in each bin
    nontargets: Floats


@dataclass(frozen=True)
class Summary:
    condition: str
    method: str
    at_costs: Sequence[Metrics]
    notes: Mapping[str, float]
    unscored_counts: Mapping[str, int]  # see `count_unscored`
    trials_digest: int  # equal for systems that were measured on the same trials
    jarque_bera: float | None  # of the impostor scores
    curve: Roc
    distributions: Distributions
    back_end: str | None
    fitted_on_trials: str | None
    replicates: Floats | None  # see `resample_errors`
    bounds: Floats  # see `compute_metric_bounds`
    bayes_errors: Floats | None = None  # of calibrated scores; see `curves.py`
    groups: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    equalized: Mapping[str, float] = field(default_factory=dict)  # see `compute_equalized_metrics`

    @property
    def metrics(self) -> Metrics:
        return self.at_costs[0]

    @property
    def is_calibrated(self) -> bool:
        return self.bayes_errors is not None


@dataclass
class Summarizer:
    """Summarizes systems so that those with the same trials have paired replicates."""

    all_costs: Sequence[Costs]
    seed: int
    grouping: Grouping | None = None
    are_calibrated: bool = False  # Otherwise only the scores that say so are.
    # Only some score files know the speakers, so the first system's numbering serves for the rest.
    _speakers: dict[int, tuple[Ints, Ints]] = field(default_factory=dict)

    def summarize(self, condition: str, method: str, scores: PairScores, back_end: str = "") -> Summary:
        targets, nontargets = scored = split_by_label(scores.values, scores.trials.labels)
        if scores.trials.rejected:
            scores = include_rejections(scores)
            targets, nontargets = split_by_label(scores.values, scores.trials.labels, allow_rejections=True)
        trials = _with_sorted_ids(scores.trials)
        key = digest(*trials.models.ids, *trials.tests.ids, np.sort(2 * trials.pair_keys() + trials.labels))
        if key not in self._speakers:
            self._speakers[key] = trials.speaker_numbers()
        of_models, of_tests = self._speakers[key]
        speakers = of_models[trials.model_rows], of_tests[trials.test_rows]
        whole_curve = roc(targets, nontargets)
        curve = thinned(whole_curve)
        at_costs = [evaluate_sorted(targets, nontargets, costs) for costs in self.all_costs]
        groups, equalized = {}, {}
        if self.grouping:
            grouped = self.grouping.of(trials)
            groups = evaluate_groups(scores, speakers, grouped, self.all_costs[0], at_costs[0])
            equalized = compute_equalized_metrics(scores.values, trials.labels, grouped, self.all_costs)
        is_calibrated = self.are_calibrated or scores.notes.get("calibrated")
        counts = count_by_speaker(scores.values, trials.labels, speakers, curve.thresholds)
        return Summary(
            condition,
            method,
            at_costs,
            {**(_NOTES_OF_RAW_SCORES if method == "none" else {}), **scores.notes},
            count_unscored(trials),
            key,
            _jarque_bera(scored[1]),
            curve,
            _distributions(*scored),
            back_end or describe_back_end(scores.space) or None,
            describe_fitting(scores),
            resample_errors(counts, self.all_costs, self.seed),
            compute_metric_bounds(counts, self.all_costs),
            bayes_errors(targets, nontargets, whole_curve) if is_calibrated else None,
            groups,
            equalized,
        )


def _with_sorted_ids(trials: Trials) -> Trials:
    used = trials.compact()
    return used.against(used.models.sorted(), used.tests.sorted())


def _jarque_bera(ordered: Floats) -> float | None:
    if ordered[0] == ordered[-1]:
        return None
    standard = (ordered - ordered.mean(dtype=np.float64)) / ordered.std(dtype=np.float64)
    squares = standard * standard
    skewness, kurtosis = squares @ standard / len(ordered), squares @ squares / len(ordered)
    return float(len(ordered) / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4))


def _distributions(targets: Floats, nontargets: Floats) -> Distributions:
    # A few outliers should not squeeze the rest into one bin.
    ends = []
    for scores in (targets, nontargets):
        outliers = len(scores) // 200
        ends += [float(scores[outliers]), float(scores[-1 - outliers])]
    margin = (max(ends) - min(ends)) / 20 or 1
    edges = np.linspace(min(ends) - margin, max(ends) + margin, HISTOGRAM_BINS + 1)
    shares = [np.diff(np.searchsorted(scores, edges)) / len(scores) for scores in (targets, nontargets)]
    return Distributions(edges, *shares)
