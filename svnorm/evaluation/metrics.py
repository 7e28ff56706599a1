"""Error rates and costs, all from one sort of the scores.

A score of -inf stands for a trial without speech, which every threshold rejects.
"""

from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Bools, Floats, spans
from svnorm.errors import InputError


@dataclass(frozen=True)
class Costs:
    p_target: float = 0.01
    c_miss: float = 10.0
    c_fa: float = 1.0

    @property
    def miss_weight(self) -> float:
        return self.p_target * self.c_miss

    @property
    def false_alarm_weight(self) -> float:
        return (1 - self.p_target) * self.c_fa

    @property
    def trivial_cost(self) -> float:
        """Of always accepting or always rejecting, whichever is cheaper. It normalizes the DCF."""
        return min(self.miss_weight, self.false_alarm_weight)

    @property
    def bayes_threshold(self) -> float:
        """The log-likelihood ratio from which accepting is the cheaper decision."""
        return float(np.log(self.false_alarm_weight / self.miss_weight))

    def __str__(self) -> str:
        return f"P_target {self.p_target:g}, C_miss {self.c_miss:g}, C_fa {self.c_fa:g}"

    def of(self, miss: Floats, false_alarm: Floats) -> Floats:
        return self.miss_weight * miss + self.false_alarm_weight * false_alarm


NAMED_COSTS = {
    "sre02": Costs(),
    "sre10": Costs(0.001, 1, 1),
    "voxceleb": Costs(0.01, 1, 1),
    "voxsrc": Costs(0.05, 1, 1),
}
# The operating points of NIST's primary cost, which also weights the trials: see `equalization.py`.
PRIMARY_COSTS = {"sre16": (Costs(0.01, 1, 1), Costs(0.005, 1, 1)), "sre21": (Costs(0.01, 1, 1), Costs(0.05, 1, 1))}
DEFAULT_COSTS = NAMED_COSTS["sre02"]


@dataclass(frozen=True)
class Roc:
    """The corners of the error curve, from accepting all to rejecting all. A trial at the threshold is accepted."""

    thresholds: Floats
    miss: Floats
    false_alarm: Floats


@dataclass(frozen=True)
class Metrics:
    eer_percent: float
    rocch_eer_percent: float
    threshold: float  # at the EER
    min_dcf: float
    min_dcf_raw: float
    min_dcf_threshold: float
    act_dcf: float  # this and `cllr` take the scores for natural log-likelihood ratios
    cllr: float
    min_cllr: float
    num_target: int
    num_nontarget: int


def split_by_label(scores: Floats, is_target: Bools, allow_rejections: bool = False) -> tuple[Floats, Floats]:
    """The target scores and the non-target scores, each sorted."""
    scores = np.asarray(scores, np.result_type(scores, np.float32))
    is_target = np.asarray(is_target, bool)  # ones and zeros would be taken for indices
    is_valid = scores < np.inf if allow_rejections else np.isfinite(scores)
    if not is_valid.all():
        raise InputError(f"score number {is_valid.argmin() + 1} is not a finite number")
    targets, nontargets = scores[is_target], scores[~is_target]
    if len(targets) == 0 or len(nontargets) == 0:
        raise InputError(
            f"error rates need both kinds of trial, and there are {len(targets)} target and "
            f"{len(nontargets)} nontarget trials"
        )
    targets.sort()
    nontargets.sort()
    return targets, nontargets


def count_rejections(ordered: Floats) -> int:
    """Count the scores of -inf, which are first among sorted scores."""
    return int(np.searchsorted(ordered, ordered.dtype.type(-np.inf), "right"))


def roc(targets: Floats, nontargets: Floats) -> Roc:
    """From sorted scores. The curve bends only at and just above a score of the rarer class."""
    rarer = min(targets, nontargets, key=len)
    steps = rarer[np.concatenate([rarer[:1] > -np.inf, rarer[1:] != rarer[:-1]])]
    below = []
    for scores in (targets, nontargets):
        counts = np.empty(2 * len(steps) + 2, np.int32)
        counts[0], counts[-1] = count_rejections(scores), len(scores)
        counts[1:-1:2] = np.searchsorted(scores, steps, "left")
        counts[2:-1:2] = np.searchsorted(scores, steps, "right")
        below.append(counts)
    moved = np.concatenate([[True], np.diff(below[0] + below[1]) > 0])
    misses, rejections = below[0][moved], below[1][moved]
    above_all = np.nextafter(max(targets[-1], nontargets[-1]), np.inf, dtype=targets.dtype)
    lowest_accepted = np.minimum(np.append(targets, above_all)[misses], np.append(nontargets, above_all)[rejections])
    return Roc(lowest_accepted, misses / len(targets), (len(nontargets) - rejections) / len(nontargets))


def equal_error_rate(miss: Floats, false_alarm: Floats) -> Floats:
    """Where the curve crosses the diagonal, interpolated. Curves lie along the last axis."""
    after = np.argmax(miss >= false_alarm, axis=-1, keepdims=True)
    around = np.concatenate([np.maximum(after - 1, 0), after], axis=-1)
    misses = np.take_along_axis(miss, around, -1)
    gaps = np.take_along_axis(false_alarm, around, -1) - misses
    share = gaps[..., 0] / np.maximum(gaps[..., 0] - gaps[..., 1], 1e-300)
    return np.asarray(misses[..., 0] + share * (misses[..., 1] - misses[..., 0]))


def convex_hull(curve: Roc) -> tuple[Floats, Floats]:
    """The miss and false alarm rates of the curve's convex hull, by repeated farthest points."""
    miss, false_alarm = curve.miss, curve.false_alarm
    corners, open_edges = [0, len(miss) - 1], [(0, len(miss) - 1)]
    while open_edges:
        left, right = open_edges.pop()
        span = slice(left, right + 1)
        height = (false_alarm[left] - false_alarm[right]) * miss[span] + (miss[right] - miss[left]) * false_alarm[span]
        lowest = int(height.argmin())
        if height[lowest] < min(height[0], height[-1]) * (1 - 1e-13):
            corners.append(left + lowest)
            open_edges += [(left, left + lowest), (left + lowest, right)]
    corners = sorted(set(corners))
    return miss[corners], false_alarm[corners]


def cllr(targets: Floats, nontargets: Floats) -> float:
    return (_mean_softplus(targets, -1) + _mean_softplus(nontargets, 1)) / float(2 * np.log(2))


def _mean_softplus(scores: Floats, sign: int) -> float:
    rejection_count = count_rejections(scores)
    total = rejection_count * float(np.log(2))  # No speech is no evidence: a log-likelihood ratio of 0.
    for span in spans(len(scores) - rejection_count, 1 << 15):
        block = sign * scores[rejection_count:][span].astype(np.float64)
        total += float((np.maximum(block, 0) + np.log(1 + np.exp(-np.abs(block)))).sum())
    return total / len(scores)


def _min_cllr(hull_miss: Floats, hull_false_alarm: Floats) -> float:
    """The best monotone calibration gives all scores on one edge of the hull the same ratio."""
    shares = np.stack([np.diff(hull_miss), -np.diff(hull_false_alarm)])
    posteriors = np.where(shares > 0, shares / shares.sum(axis=0), 1)
    rejected_fractions = hull_miss[0] + (1 - hull_false_alarm[0])  # Rejections cost 1 bit each, as in `cllr`.
    return float(((shares * np.log2(1 / posteriors)).sum() + rejected_fractions) / 2)


def evaluate(scores: Floats, is_target: Bools, costs: Costs = DEFAULT_COSTS, allow_rejections: bool = False) -> Metrics:
    return evaluate_sorted(*split_by_label(scores, is_target, allow_rejections), costs)


def evaluate_sorted(targets: Floats, nontargets: Floats, costs: Costs) -> Metrics:
    curve = roc(targets, nontargets)
    hull = convex_hull(curve)
    eer = float(equal_error_rate(curve.miss, curve.false_alarm))
    dcf = costs.of(curve.miss, curve.false_alarm)
    cheapest = int(dcf.argmin())
    rejected = [np.searchsorted(side, costs.bayes_threshold) / len(side) for side in (targets, nontargets)]
    return Metrics(
        eer_percent=100 * eer,
        rocch_eer_percent=100 * float(equal_error_rate(*hull)),
        threshold=_threshold_at(eer, curve, targets, nontargets),
        min_dcf=float(dcf[cheapest]) / costs.trivial_cost,
        min_dcf_raw=float(dcf[cheapest]),
        min_dcf_threshold=float(curve.thresholds[cheapest]),
        act_dcf=float(costs.of(np.asarray(rejected[0]), np.asarray(1 - rejected[1]))) / costs.trivial_cost,
        cllr=cllr(targets, nontargets),
        min_cllr=_min_cllr(*hull),
        num_target=len(targets),
        num_nontarget=len(nontargets),
    )


def _threshold_at(eer: float, curve: Roc, targets: Floats, nontargets: Floats) -> float:
    """The lowest score at which there are at least as many misses as false alarms, by rate."""
    corner = int(np.argmax(curve.miss >= curve.false_alarm))
    if corner == 0:  # The rejections alone are that many misses.
        return float(curve.thresholds[0])
    # Along a straight edge the crossing comes before the corner, among the scores of one class.
    if curve.miss[corner] == curve.miss[corner - 1]:
        scores, rejected = nontargets, 1 - eer
    elif curve.false_alarm[corner] == curve.false_alarm[corner - 1]:
        scores, rejected = targets, eer
    else:
        return float(curve.thresholds[corner])
    last_rejected = scores[max(int(np.ceil(rejected * len(scores) - 1e-6)) - 1, 0)]
    following = scores[np.searchsorted(scores, last_rejected, "right") :][:1]
    return float(following.min(initial=curve.thresholds[corner]))
