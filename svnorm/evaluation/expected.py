"""The misses and false accepts to expect of a calibration, at any threshold."""

from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Bools, Floats, Ints
from svnorm.evaluation.metrics import DEFAULT_COSTS
from svnorm.tables.trials import Trials

THRESHOLDS = np.sort(np.append(np.arange(-100, 201) / 10, DEFAULT_COSTS.bayes_threshold))
Z_95 = 1.96
FEWEST_FALSE_ACCEPTS = 3  # A rate that would give fewer in the trials cannot be read from them.


@dataclass(frozen=True)
class Rate:
    percent: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.percent:.3g}% ({self.low:.3g} to {self.high:.3g})"


@dataclass(frozen=True, eq=False)
class ExpectedErrors:
    thresholds: Floats
    misses: Floats  # (3, thresholds): the share, and the two ends of its interval
    false_accepts: Floats
    nontargets: int
    basis: str  # what they were measured on, in words

    def at(self, threshold: float) -> tuple[Rate, Rate]:
        """Return the miss and false-accept rates. Beyond the measured thresholds, the rate that grows is 100%."""

        def interpolate_rate(rows: Floats, is_unbounded: bool) -> Rate:
            percent, low, high = (round(100 * float(np.interp(threshold, self.thresholds, row)), 3) for row in rows)
            return Rate(100.0, low, 100.0) if is_unbounded else Rate(percent, low, high)

        is_above, is_below = threshold > self.thresholds[-1], threshold < self.thresholds[0]
        return interpolate_rate(self.misses, is_above), interpolate_rate(self.false_accepts, is_below)

    def threshold_for(self, false_accept_share: float) -> float:
        is_low_enough = self.false_accepts[0] <= false_accept_share
        measured = float(self.thresholds[is_low_enough].min(initial=self.thresholds[-1]))
        if false_accept_share * self.nontargets >= FEWEST_FALSE_ACCEPTS:
            return measured
        # A true likelihood ratio of R or more comes from at most one impostor in R.
        return max(measured, float(-np.log(false_accept_share)))


def shares_below(ratios: Floats, thresholds: Floats) -> Floats:
    return np.searchsorted(np.sort(ratios), thresholds) / len(ratios)


def independent_counts(claimed: Ints, actual: Ints, is_target: Bools) -> tuple[int, int]:
    """A speaker's trials fail together, so an interval counts each speaker, and each pair of speakers, only once."""
    pairs = np.minimum(claimed, actual).astype(np.int64) << 32 | np.maximum(claimed, actual)
    return _count_distinct(claimed[is_target]), _count_distinct(pairs[~is_target])


def _count_distinct(keys: Ints) -> int:
    """Sorting is many times quicker than the hash table of `np.unique`."""
    ordered = np.sort(keys)
    return len(ordered) - int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def expected_errors(ratios: Floats, trials: Trials, is_cross_fitted: bool) -> ExpectedErrors:
    labels = trials.labels
    speakers, pairs = independent_counts(*trials.speakers_of_trials(), labels)
    misses, false_accepts = shares_below(ratios[labels], THRESHOLDS), 1 - shares_below(ratios[~labels], THRESHOLDS)
    nontargets = int((~labels).sum())
    basis = f"{labels.sum():,} target and {nontargets:,} nontarget trials of {speakers:,} speakers, with 95% intervals"
    basis += "" if is_cross_fitted else ". They were too few to keep apart from the calibration, which flatters it"
    return ExpectedErrors(THRESHOLDS, wilson(misses, speakers), wilson(false_accepts, pairs), nontargets, basis)


def wilson(shares: Floats, count: int) -> Floats:
    """Of shape (3, shares): each share, and the ends of its 95% interval."""
    spread = Z_95**2 / count
    centre = (shares + spread / 2) / (1 + spread)
    reach = np.sqrt(spread * shares * (1 - shares) + spread**2 / 4) / (1 + spread)
    return np.asarray(np.clip([shares, centre - reach, centre + reach], 0, 1))
