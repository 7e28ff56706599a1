"""Halves of the target speakers, so that nothing is tuned on the trials that it is measured on."""

from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Bools
from svnorm.tables.trials import Trials


@dataclass(frozen=True)
class Fold:
    tune: Bools  # the trials whose model and test both belong to one half
    apply: Bools  # the trials whose model belongs to the other half


def speaker_folds(trials: Trials) -> list[Fold]:
    """Speakers go to the two halves in turn, in order of name: first the targets, then any others."""
    models, tests = trials.speakers_of_trials()
    half_of = np.zeros(max(models.max(), tests.max()) + 1, np.int8)
    is_target_speaker = np.bincount(models, minlength=len(half_of)) > 0
    only_tested = (np.bincount(tests, minlength=len(half_of)) > 0) & ~is_target_speaker
    half_of[np.flatnonzero(is_target_speaker)[1::2]] = half_of[np.flatnonzero(only_tested)[1::2]] = 1
    model_half, test_half = half_of[models], half_of[tests]
    return [Fold((model_half == half) & (test_half == half), model_half != half) for half in (0, 1)]
