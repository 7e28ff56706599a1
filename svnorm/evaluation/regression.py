"""Logistic regression, with a weight for each trial and a pull of each coefficient toward zero."""

from typing import NamedTuple

import numpy as np

from svnorm.arrays import Bools, Floats, spans

NEWTON_STEPS = 100
BLOCK_TRIALS = 8192  # This many stay in the cache.


class _Point(NamedTuple):
    solution: Floats
    loss: float
    descent: Floats
    curvature: Floats


def trial_weights(is_target: Bools, prior: float) -> Floats:
    """The target trials together weigh `prior`, and the others the rest of 1."""
    return np.asarray(np.where(is_target, prior / is_target.sum(), (1 - prior) / (~is_target).sum()))


def minimize(design: Floats, truth: Floats, weights: Floats, pulls: Floats, base: Floats | float = 0.0) -> Floats:
    """The coefficients for logits of `base + design @ coefficients`: Newton's method, halving any useless step."""
    bases = np.broadcast_to(base, len(design))

    def measured(solution: Floats) -> _Point:
        loss, descent, curvature = float(pulls @ solution**2 / 2), -pulls * solution, np.diag(pulls)
        for rows in spans(len(design), BLOCK_TRIALS):
            columns, own_truth, own_weights = np.ascontiguousarray(design[rows].T), truth[rows], weights[rows]
            logits = bases[rows] + solution @ columns
            lesser_odds = np.exp(-np.abs(logits))
            greater_share = 1 / (1 + lesser_odds)
            posteriors = 0.5 + np.copysign(greater_share - 0.5, logits)
            loss += float(own_weights @ (np.maximum(logits, 0) + np.log1p(lesser_odds) - own_truth * logits))
            descent = descent + columns @ (own_weights * (own_truth - posteriors))
            curvature = curvature + columns * (own_weights * lesser_odds * greater_share**2) @ columns.T
        return _Point(solution, loss, descent, curvature)

    current = measured(np.zeros(design.shape[1]))
    for _ in range(NEWTON_STEPS):
        step = np.linalg.lstsq(current.curvature, current.descent, rcond=1e-12)[0]
        while (proposed := measured(current.solution + step)).loss > current.loss and np.abs(step).max() > 1e-12:
            step /= 2
        gain, current = current.loss - proposed.loss, proposed
        if gain < 1e-11:
            break
    return current.solution
