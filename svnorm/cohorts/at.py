"""AT-norm's cohort: the models whose scores on the impostor utterances are most like the claimant's."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from svnorm.arrays import Floats, Ints, number_names, spans
from svnorm.cohorts.selection import Chooser, Selection, closest
from svnorm.errors import InputError
from svnorm.tables.roster import Roster, attributed
from svnorm.tables.scores import BLOCK_CELLS, merge_scores, required_grid


def score_distances(selection: Selection) -> Callable[[int, Ints], Floats]:
    """From a claimant to candidates: the mean absolute difference, on speech that is neither model's own."""
    # Numba is slow to import, so only the methods that need it do.
    from svnorm.cohorts.city_block import GROUP, CityBlock

    of_group = lru_cache(maxsize=4)(CityBlock(_impostor_scores(selection), len(selection.pool)).of_group)

    def distances(claimant: int, candidates: Ints) -> Floats:
        group, place = divmod(claimant, GROUP)
        found = of_group(group)[place][candidates]
        if np.isnan(found).any():
            raise InputError("the impostor utterances must come from at least three speakers")
        return np.asarray(found)

    return distances


def _impostor_scores(selection: Selection) -> Floats:
    """Of shape (models, impostor utterances), with NaN where the utterance is of the model's own speaker."""
    if not selection.z_scores or not selection.zt_scores:
        raise InputError("this method needs --z-scores and --zt-scores: targets and pool on the impostor utterances")
    models = selection.models
    impostors = Roster.union([table.tests for table in selection.zt_scores], "utterance").sorted()
    impostors = attributed(impostors, [table.tests for table in selection.tables], [models])

    zt_scores, z_scores = merge_scores(selection.zt_scores), merge_scores(selection.z_scores)
    is_in_zt = zt_scores.models.find(models.ids) >= 0
    scores = np.empty((len(models), len(impostors)), np.float32)
    for table, rows in ((zt_scores, is_in_zt), (z_scores, ~is_in_zt)):
        if rows.any():
            scores[rows] = required_grid(table, models[rows], impostors, own_needed=False).T

    model_speakers, impostor_speakers = number_names(models.speakers_or_ids, impostors.speakers_or_ids)
    for block in spans(len(models), BLOCK_CELLS // len(impostors)):
        scores[block][model_speakers[block, None] == impostor_speakers] = np.nan
    return scores


def at(selection: Selection) -> Chooser:
    distances = score_distances(selection)

    def choose(claimant: int, candidates: Ints, size: int) -> Ints:
        return closest(candidates, distances(claimant, candidates), size)

    return choose
