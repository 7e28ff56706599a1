"""A warning for a cohort that lacks a claimant's gender."""

import logging

from svnorm.errors import some
from svnorm.norm.inputs import NormInputs
from svnorm.norm.moments import cohort_side
from svnorm.tables.roster import GENDER_NAMES, Roster

log = logging.getLogger(__name__)


def warn_of_absent_genders(claimants: Roster, inputs: NormInputs) -> None:
    """Models of the other gender score low on everything, so they say little about a claimant's impostors."""
    cohorts = {}
    if (table := inputs.t_scores) is not None:
        pool = cohort_side(table, "test").candidates
        cohorts[f"the pool of {table.source}"] = pool
    if (table := inputs.z_scores) is not None:
        impostors = cohort_side(table, "model").candidates
        cohorts[f"the impostor speech of {table.source}"] = impostors
    # Text scores name no genders, but an archive beside them may.
    gender_of: dict[str, str] = {}
    for roster in (*cohorts.values(), *inputs.model_rosters(), claimants):
        known = roster[roster.genders != ""]
        gender_of.update(zip(known.speakers_or_ids, known.genders, strict=True))
        gender_of.update(zip(known.ids, known.genders, strict=True))
    if not gender_of:
        return

    def genders_of(roster: Roster) -> list[str]:
        names = zip(roster.ids, roster.speakers_or_ids, strict=True)
        return [gender_of.get(name) or gender_of.get(speaker, "") for name, speaker in names]

    claimant_genders = genders_of(claimants)
    for description, cohort in cohorts.items():
        present = set(genders_of(cohort))
        if "" in present:
            continue
        for gender in sorted(set(claimant_genders) - present - {""}):
            names = [name for name, its in zip(claimants.ids, claimant_genders, strict=True) if its == gender]
            word = GENDER_NAMES[gender]
            log.warning(
                "%s has no %s speaker, but the claimants %s are %s, so their scores will be badly normalized. "
                "Add %s speakers to the cohort",
                description,
                word,
                some(names),
                word,
                word,
            )
