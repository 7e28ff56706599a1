"""Train a calibration on labelled scores, and measure it on speakers that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration, adjusted, check_enough_trials, fit, gather_inputs
from svnorm.evaluation.crossfit import speaker_folds
from svnorm.evaluation.expected import expected_errors
from svnorm.evaluation.terms import is_quality, known_measures
from svnorm.tables.scores import PairScores


@dataclass(frozen=True, eq=False)
class Training:
    systems: Sequence[PairScores]
    form: Calibration  # says which inputs there are
    side_info: Mapping[str, float] | None = None
    adjusts: bool = False  # The form's weights are a good start, so only their scale and the offset are fitted.

    @cached_property
    def inputs(self) -> Floats:
        return gather_inputs(self.systems, self.form.uses_duration, self.side_info, self.form.terms)

    @cached_property
    def cross_fitted(self) -> Floats | None:
        """Each half of the target speakers, calibrated on the other half. None if a half has too few trials."""
        ratios = np.empty(len(self.inputs))
        try:
            for fold in speaker_folds(self.systems[0].trials):
                ratios[fold.apply] = self._fitted(fold.tune).apply(self.inputs[fold.apply])
        except InputError:
            return None
        return ratios

    def result(self) -> Calibration:
        trials = self.systems[0].trials
        if not self.adjusts or trials.labels.all() or not trials.labels.any():
            check_enough_trials(trials.labels)
        fitted = self._fitted(slice(None))
        ratios = fitted.apply(self.inputs) if self.cross_fitted is None else self.cross_fitted
        return replace(
            fitted,
            spaces=tuple(system.space for system in self.systems),
            expected=expected_errors(ratios, trials, self.cross_fitted is not None),
            bandwidths=self._bandwidths(),
        )

    def _fitted(self, rows: Any) -> Calibration:
        inputs, labels = self.inputs[rows], self.systems[0].trials.labels[rows]
        if self.adjusts:
            return adjusted(self.form, inputs, labels)
        # Quality has a unit of its own. A measure that hardly varies in these trials must not get a huge weight.
        terms = inputs[:, inputs.shape[1] - len(self.form.terms) :]
        units = np.where(np.array(list(map(is_quality, self.form.terms)), bool), 1, terms.std(axis=0))
        plain = fit(inputs, labels, self.form.prior, units)
        return replace(self.form, weights=plain.weights, offset=plain.offset)

    def _bandwidths(self) -> tuple[float, ...]:
        if self.adjusts:
            return self.form.bandwidths
        measured = [system for system in self.systems if "bandwidth" in known_measures(system)]
        if not measured:
            return ()
        trials = measured[0].trials.compact()
        found = np.concatenate([trials.models.bandwidth, trials.tests.bandwidth])
        return float(found.min()), float(found.max())


def untrained(prior: float = 0.5, **inputs: Any) -> Calibration:
    """A form for `Training`."""
    return Calibration(np.empty(0), 0.0, prior, **inputs)
