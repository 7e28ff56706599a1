"""From scores to log-likelihood ratios, by prior-weighted logistic regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from svnorm.arrays import Bools, Floats
from svnorm.errors import InputError, some
from svnorm.evaluation.expected import ExpectedErrors
from svnorm.evaluation.regression import minimize, trial_weights
from svnorm.evaluation.terms import term_columns
from svnorm.tables.positional import as_rows
from svnorm.tables.scores import PairScores
from svnorm.tables.spaces import difference, settings_of

FEWEST_TRIALS = 20  # of each kind
LIKELY_WEIGHT = 2.0  # in nats for each unit of an input, before any trial is seen
USUAL_RATIO = 10.0  # the unit of an input that is itself a log-likelihood ratio


@dataclass(frozen=True, eq=False)
class Calibration:
    """llr = inputs @ weights + offset. The inputs are each system's score, any side information, and the terms."""

    weights: Floats
    offset: float
    prior: float
    spaces: tuple[str, ...] = ()  # of each system's scores, where known
    uses_duration: bool = False
    uses_side_info: bool = False
    terms: tuple[str, ...] = ()  # of the first system; see terms.py
    expected: ExpectedErrors | None = None
    bandwidths: tuple[float, ...] = ()  # the lowest and the highest that it holds for, if it has such limits

    def apply(self, inputs: ArrayLike) -> Floats:
        """From a score for each trial, or a row of inputs for each."""
        rows = as_rows(inputs, "inputs")
        if rows.shape[1] != len(self.weights):
            raise InputError(f"the calibration takes {len(self.weights)} inputs, not {rows.shape[1]}")
        return np.asarray(rows @ self.weights + self.offset)

    def ratios(self, systems: Sequence[PairScores], side_info: Mapping[str, float] | None = None) -> Floats:
        """From scores of the kind that it was trained on."""
        if len(systems) != len(self.spaces):
            raise InputError(f"the calibration was trained on {len(self.spaces)} systems, not {len(systems)}")
        if self.uses_side_info != (side_info is not None):
            raise InputError(f"the calibration was trained {'with' if self.uses_side_info else 'without'} --side-info")
        for system, space in zip(systems, self.spaces, strict=True):
            if cause := difference(system.space, space):
                switches = [f"--{name}" for name, value in settings_of(space).items() if value == "true"]
                remedy = f"It needs models from enroll-embeddings {' '.join(switches)}. " if switches else ""
                raise InputError(
                    f"{system.source} and the scores that the calibration was trained on come from {cause}. "
                    f"{remedy}Check the order of the systems, or train it again."
                )
        return self.apply(gather_inputs(systems, self.uses_duration, side_info, self.terms))


def gather_inputs(
    systems: Sequence[PairScores], duration: bool, side_info: Mapping[str, float] | None, terms: Sequence[str] = ()
) -> Floats:
    """A row for each trial. The systems must list the same trials in the same order."""
    columns, trials = [system.values for system in systems], systems[0].trials
    if duration:
        frames = trials.tests.frames[trials.test_rows]
        if not frames.all():
            raise InputError(f"{systems[0].source} has no frame counts. Give durations as --side-info.")
        columns.append(np.log(frames))
    if side_info is not None:
        trials = trials.compact()
        if absent := [name for name in trials.tests.ids if name not in side_info]:
            raise InputError(f"--side-info has no line for the test {some(absent)}")
        columns.append(np.array([side_info[name] for name in trials.tests.ids])[trials.test_rows])
    columns += term_columns(terms, systems[0])
    return np.column_stack(columns).astype(np.float64, copy=False)


def check_enough_trials(is_target: Bools) -> None:
    targets, nontargets = int(is_target.sum()), int((~is_target).sum())
    if min(targets, nontargets) < FEWEST_TRIALS:
        raise InputError(
            f"too few trials to calibrate on: {targets} target and {nontargets} nontarget, "
            f"and {FEWEST_TRIALS} of each are needed"
        )


def fit(inputs: Floats, is_target: Bools, prior: float = 0.5, units: Floats | None = None) -> Calibration:
    """The last inputs, one for each of `units`, have their weights held near zero unless many trials say otherwise."""
    units = np.empty(0) if units is None else units
    if len(units) == 0 or is_target.all() or not is_target.any():
        check_enough_trials(is_target)
    targets, nontargets = int(is_target.sum()), int((~is_target).sum())
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    scale = np.where(deviation > 1e-6 * np.abs(mean), deviation, np.inf)
    design = np.column_stack([(inputs - mean) / scale, np.ones(len(inputs))])
    held = slice(len(scale) - len(units), len(scale))
    pulls = np.zeros(design.shape[1])
    pulls[held] = _pull(is_target) * (units / scale[held]) ** 2
    # Half a mistaken trial among each kind keeps the ratios finite when the scores separate perfectly.
    truth = np.where(is_target, 1 - 0.5 / (targets + 1), 0.5 / (nontargets + 1))
    solution = minimize(design, truth, trial_weights(is_target, prior), pulls)
    slopes = solution[:-1] / scale
    return Calibration(slopes, float(solution[-1] - slopes @ mean - _log_odds(prior)), prior)


def adjusted(start: Calibration, inputs: Floats, is_target: Bools) -> Calibration:
    """With its ratios scaled and shifted as far as these trials demand. A few trials move it only a little."""
    if is_target.all() or not is_target.any():
        return start
    ratios = start.apply(inputs)
    design = np.column_stack([ratios / USUAL_RATIO, np.ones(len(ratios))])
    weights, pulls = trial_weights(is_target, start.prior), np.full(2, _pull(is_target))
    stretch, shift = minimize(design, is_target * 1.0, weights, pulls, ratios + _log_odds(start.prior))
    scale = 1 + stretch / USUAL_RATIO
    return replace(start, weights=scale * start.weights, offset=float(scale * start.offset + shift))


def _pull(is_target: Bools) -> float:
    """That of a normal prior on a weight, against a loss that is a mean over the trials."""
    return 1 / (2 * int(is_target.sum()) * LIKELY_WEIGHT**2)


def _log_odds(prior: float) -> float:
    return float(np.log(prior / (1 - prior)))
