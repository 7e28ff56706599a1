"""The papers' sweeps: error rates over cohort size, delta's offset and the share of clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from svnorm.arrays import Floats
from svnorm.cohorts.selection import Chooser, Selection
from svnorm.evaluation.metrics import evaluate
from svnorm.evaluation.sweep_points import SweepPoint
from svnorm.methods.method import CohortRule, Method
from svnorm.methods.normalizing import apply_formula
from svnorm.methods.tuning import SPREAD_MULTIPLES, cross_fitted_delta, impostor_spread, offset_line
from svnorm.norm.inputs import NormInputs
from svnorm.tables.groups import Cohorts
from svnorm.tables.scores import PairScores

DELTA_SHARES = (10, 20, 30, 50)
TEST_CLUSTER_SHARES = range(10, 101, 10)


def needs_of(methods: Sequence[Method]) -> set[str]:
    """The files of `layout.Folder` that sweeps of these methods read."""
    needs = {"targets", "pool"}
    for method in methods:
        if method.sweep:
            needs.update(method.formula.needs, method.cohort.needs if method.cohort else ())
            needs.update(["z_scores"] if method.delta else [])
    return needs


@dataclass(frozen=True, eq=False)
class Experiment:
    raw: PairScores
    inputs: NormInputs
    selection: Selection
    _choosers: dict[str, Chooser] = field(default_factory=dict)

    def at_size(self, method: Method, size: int) -> Floats:
        inputs, formula = self._inputs_of(method), method.formula
        is_whole_pool = size >= self.selection.largest_size  # Every way of choosing would then give the same.
        if method.cohort and not is_whole_pool:
            inputs = replace(inputs, cohorts=self._cohorts(method.cohort, size))
        elif formula.without_top and is_whole_pool:
            formula = formula.without_top
        elif not method.cohort:
            inputs = replace(inputs, top=size)
        if method.delta:
            return cross_fitted_delta(method, self.raw, inputs).values
        return apply_formula(formula, self.raw, inputs).values

    def at_share(self, method: Method, share: float) -> Floats:
        return apply_formula(method.formula, self.raw, replace(self._inputs_of(method), cluster_percent=share)).values

    def delta_line(self, method: Method, share: float) -> tuple[PairScores, Floats]:
        inputs = replace(self._inputs_of(method), cluster_percent=share)
        return offset_line(method, self.raw, inputs, impostor_spread(self.raw, inputs))

    def _inputs_of(self, method: Method) -> NormInputs:
        unused = [name for name in ("clusters", "fewest_models") if name not in method.formula.options]
        return replace(self.inputs, **dict.fromkeys(unused))  # type: ignore[arg-type]

    def _cohorts(self, rule: CohortRule, size: int) -> Cohorts:
        if rule.name not in self._choosers:
            self._choosers[rule.name] = rule.prepare(self.selection)
        return self.selection.select(rule.name, self._choosers[rule.name], size, threads=self.inputs.threads)


def run_sweeps(
    experiments: Sequence[Experiment], methods: Sequence[Method], sizes: Sequence[int]
) -> Iterator[SweepPoint]:
    scored = [experiment.raw.trials for experiment in experiments]
    rejected = [trials.rejected for trials in scored if trials.rejected]
    labels = np.concatenate([trials.labels for trials in (*scored, *rejected)])
    rejections = np.full(sum(map(len, rejected)), -np.inf, np.float32)

    def point(sweep: str, method: Method, x: float, parts: Sequence[Floats], share: float = 0) -> SweepPoint:
        metrics = evaluate(np.concatenate([*parts, rejections]), labels, allow_rejections=True)
        return SweepPoint(sweep, method.name, x, share, metrics.eer_percent, metrics.min_dcf_raw)

    pool = max(len(experiment.selection.pool) for experiment in experiments)
    largest = max(experiment.selection.largest_size for experiment in experiments)
    for method in methods:
        if method.sweep in ("size", "top"):
            for size in [*sorted({size for size in sizes if size < largest}), pool]:
                yield point("cohort-size", method, size, [one.at_size(method, size) for one in experiments])
    for method in methods:
        if method.sweep == "delta":
            for share in DELTA_SHARES:
                lines = [one.delta_line(method, share) for one in experiments]
                for multiple in SPREAD_MULTIPLES:
                    parts = [base.values + multiple * slope for base, slope in lines]
                    yield point("delta", method, multiple, parts, share)
        elif method.sweep == "share":
            for share in TEST_CLUSTER_SHARES:
                yield point("tc-share", method, share, [one.at_share(method, share) for one in experiments])
