"""The named inputs of a calibration: each side's quality, a cohort's statistics, and products of these.

A quality measure is 0 for ideal speech, and about 1 for poor speech. It is taken on both sides of a trial, and gives
the terms `NAME:better` and `NAME:worse`, so that a ratio does not depend on which side was enrolled.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores

TIMES = " * "


@dataclass(frozen=True)
class Measure:
    column: str  # of a roster, where it must be known
    flaw: Callable[[Roster], Floats]
    sides: tuple[str, ...] = ("better", "worse")


MEASURES = {
    "duration": Measure("frames", lambda roster: np.sqrt(100 / np.maximum(roster.frames, 60))),
    "bandwidth": Measure("bandwidth", lambda roster: np.log2(8000 / roster.bandwidth)),
    "snr": Measure("snr", lambda roster: np.maximum(30 - roster.snr, 0) / 10),
    # A test is always one recording, so the worse side says nothing.
    "recordings": Measure("frames", lambda roster: 1 / roster.recording_counts, ("better",)),
}


def quality_terms(measures: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{name}:{side}" for name in dict.fromkeys(measures) for side in MEASURES[name].sides)


def known_measures(scores: PairScores) -> list[str]:
    trials = scores.trials.compact()
    sides = trials.models, trials.tests
    return [name for name, measure in MEASURES.items() if all(getattr(side, measure.column).all() for side in sides)]


def is_quality(term: str) -> bool:
    return all(factor.partition(":")[0] in MEASURES for factor in term.split(TIMES))


def term_columns(terms: Sequence[str], scores: PairScores) -> list[Floats]:
    """A value for each trial, for each term."""
    factor = cache(lambda name: _factor(name, scores))
    return [np.prod([factor(name) for name in term.split(TIMES)], axis=0) for term in terms]


def _factor(name: str, scores: PairScores) -> Floats:
    if name == "score":
        return scores.values
    if name in scores.statistics:
        return scores.statistics[name]
    measure, _, side = name.partition(":")
    if measure not in MEASURES:
        raise InputError(
            f"the calibration weighs the cohort's {name}. Apply it with normalize-scores --method learned "
            "--calibration, and the cohort scores and --cohorts that it was trained with."
        )
    if measure not in known_measures(scores):
        raise InputError(
            f"{scores.source} does not say the {measure} of both sides of each trial. Archives of scores carry the "
            "duration and recordings if svnorm read the audio, and the bandwidth and snr from extract-embeddings."
        )
    trials, flaw = scores.trials.compact(), MEASURES[measure].flaw
    pick = np.minimum if side == "better" else np.maximum
    return np.asarray(pick(flaw(trials.models)[trials.model_rows], flaw(trials.tests)[trials.test_rows]))
