"""How much error rates would vary with another sample of speakers.

Each replicate draws the speakers with replacement, and a speaker's trials then count as often as they were
drawn. An impostor trial has two speakers. Weighting it by both would need a histogram for each pair of them,
so each side is resampled from its own histograms, with the same draws, and the two relative changes of the
false alarm rate are multiplied. To first order that is the same.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from svnorm.arrays import Bools, Floats, Ints, spans
from svnorm.evaluation.metrics import Costs, equal_error_rate

REPLICATES = 2000
FEWEST_SPEAKERS = 10  # with target trials; fewer say too little about the rest of the world
MOST_GROUPS = 2048  # more speakers than this are drawn in groups, which estimates the same variance


class SpeakerCounts(NamedTuple):
    """Trial counts with a row for each speaker: first the total, and then the number accepted at each threshold."""

    targets: Floats
    nontargets_by_model: Floats
    nontargets_by_test: Floats


def count_by_speaker(
    scores: Floats, is_target: Bools, speakers: tuple[Ints, Ints], thresholds: Floats
) -> SpeakerCounts:
    """Count the trials at ascending `thresholds`. `speakers` numbers each trial's model and test speaker."""
    groups, column_count = min(max(int(side.max()) for side in speakers) + 1, MOST_GROUPS), 1 + len(thresholds)
    counts = np.zeros((2, 2, groups, column_count))  # by side, label, group and the number of thresholds reached
    for span in spans(len(scores), 1 << 21):
        reached = np.searchsorted(thresholds, scores[span], "right")
        for side, histogram in zip(speakers, counts, strict=True):
            cells = (is_target[span] * groups + side[span] % groups) * column_count + reached
            histogram += np.bincount(cells, minlength=histogram.size).reshape(histogram.shape)
    (by_model, targets), (by_test, _) = counts[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return SpeakerCounts(targets, by_model, by_test)


def resample_errors(counts: SpeakerCounts, all_costs: Sequence[Costs], seed: int) -> Floats | None:
    """Return the EER in percent and each raw minDCF, of shape (1 + costs, replicates), or None for too few speakers.

    The thresholds of `counts` must span all scores. Calls with the same speakers and seed make the same draws, so
    their results are paired.
    """
    targets, by_model, by_test = counts
    if np.count_nonzero(targets[:, 0]) < FEWEST_SPEAKERS:
        return None
    draws = _draws(len(targets), seed)
    draws = draws[np.all([draws @ accepted[:, 0] > 0 for accepted in (targets, by_model, by_test)], axis=0)]
    miss = 1 - _drawn_rates(draws, targets)
    observed = np.maximum(_rates(by_model.sum(axis=0)), np.finfo(float).tiny)
    false_alarm = np.minimum(_drawn_rates(draws, by_model) * _drawn_rates(draws, by_test) / observed, 1)
    return np.stack(
        [100 * equal_error_rate(miss, false_alarm), *(costs.of(miss, false_alarm).min(axis=-1) for costs in all_costs)]
    )


@lru_cache(maxsize=1)
def _draws(groups: int, seed: int) -> Floats:
    """How often each replicate holds each group. A report asks for the same draws for every system."""
    return np.random.default_rng(seed).multinomial(groups, np.full(groups, 1 / groups), REPLICATES).astype(float)


def _drawn_rates(draws: Floats, accepted: Floats) -> Floats:
    """In a part of the trials, such as one nation's, most speakers are on one side only."""
    has_trials = accepted[:, 0] > 0
    return _rates(draws[:, has_trials] @ accepted[has_trials])


def _rates(accepted: Floats) -> Floats:
    return accepted[..., 1:] / accepted[..., :1]


def interval(replicates: Floats) -> tuple[float, float]:
    low, high = np.percentile(replicates, [2.5, 97.5])
    return float(low), float(high)


def paired_tests(differences: Sequence[Floats]) -> list[tuple[str, float]]:
    """A verdict and a p-value for each of several systems, from paired replicates of its error less one baseline's.

    Holm's correction keeps the chance of any false verdict among them at 5%.
    """
    plain = np.array([2 * min((own <= 0).mean(), (own >= 0).mean()) for own in differences])
    order = np.argsort(plain, kind="stable")
    corrected = np.empty(len(plain))
    corrected[order] = np.minimum(np.maximum.accumulate(plain[order] * np.arange(len(plain), 0, -1)), 1)
    return [(_verdict(own, p_value), p_value) for own, p_value in zip(differences, corrected.tolist(), strict=True)]


def _verdict(differences: Floats, p_value: float) -> str:
    if not differences.any():
        return "same"
    if p_value >= 0.05:
        return "unclear"
    return "better" if np.median(differences) < 0 else "worse"
