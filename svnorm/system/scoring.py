"""A subsystem's normalized scores. Only those pool models are scored that its method needs for these trials."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats, Ints, Names
from svnorm.backends.base import Models
from svnorm.methods.normalizing import apply_formula
from svnorm.norm.inputs import NormInputs
from svnorm.norm.needs import cohort_pairs, top_cluster_pairs
from svnorm.system.speakers import SpeakerModel, roster_of
from svnorm.system.subsystem import Subsystem
from svnorm.tables.groups import Cohorts
from svnorm.tables.roster import Roster
from svnorm.tables.scores import DenseScores, PairScores, Scores
from svnorm.tables.trials import Trials

_FORMULA_SETTINGS = ("top", "delta", "cluster_percent", "fewest_models")


def normalized_scores(
    part: Subsystem, claimants: Sequence[SpeakerModel], people: Sequence[str], tests: Any, wanted: Bools
) -> PairScores:
    """For each true cell of `wanted`, which is (tests, claimants), in the order of `np.nonzero`."""
    # No list can give a pool model an id with a space in it, so these ids clash with none.
    roster = roster_of([f"claimant {number}" for number in range(len(claimants))], people, claimants)
    models = part.models(roster, [claimant.parameters for claimant in claimants])
    test_rows, model_rows = np.nonzero(wanted)
    trials = Trials(roster, tests.roster, model_rows, test_rows)
    scored = part.models(roster, _each(claimants, "cohort_model")) if part.method.models_from_cohort else models
    raw = part.score_listed(scored, tests, trials)
    inputs = _inputs(part, claimants, models, tests)

    # Those whose voice is not in the pool are normalized together, and each of the others alone.
    is_own = part.own_voices(models)
    groups = np.where(is_own.any(axis=1), np.arange(len(is_own)), -1)[model_rows]
    values = np.empty(len(groups))
    statistics: dict[str, Floats] = defaultdict(lambda: np.empty(len(groups)))
    for group in np.unique(groups):
        chosen, aliases = groups == group, part.pool.roster.speakers_or_ids[is_own[group] & (group >= 0)]
        own_inputs = _with_aliases(inputs, aliases, people[group])
        if "t_scores" in part.method.formula.needs and inputs.t_scores is None:
            t_scores = _cohort_scores(part, trials[chosen], own_inputs, tests)
            own_inputs = _with_aliases(replace(inputs, t_scores=t_scores), aliases, people[group])
        some_raw = replace(raw, trials=trials[chosen], values=raw.values[chosen])
        normalized = apply_formula(part.method.formula, some_raw, own_inputs)
        values[chosen] = normalized.values
        for name, column in normalized.statistics.items():
            statistics[name][chosen] = column
    source = f"the scores of {part.folder.path.name}"
    return PairScores(trials, values, normalized.space, source, normalized.notes, dict(statistics))


def _each(claimants: Sequence[SpeakerModel], name: str) -> list[Any]:
    return [getattr(claimant, name) for claimant in claimants]


def _inputs(part: Subsystem, claimants: Sequence[SpeakerModel], models: Models, tests: Any) -> NormInputs:
    """All that the formula needs, but for pool scores of which it uses only some."""
    method, needs, settings = part.method, part.method.formula.needs, part.description.method.settings
    given: dict[str, Any] = {name: settings.get(name) for name in _FORMULA_SETTINGS}
    if "z_scores" in needs and part.pool.can_be_tests:
        given["z_scores"] = part.score_all(models, part.impostors)
    elif "z_scores" in needs:
        values = np.column_stack(_each(claimants, "impostor_scores"))
        given["z_scores"] = DenseScores(models.roster, part.impostors.roster, values)
    if "zt_scores" in needs:
        given["zt_scores"] = part.zt_scores
    if "clusters" in needs:
        given["clusters"] = part.clusters.with_assigned(models.roster, np.concatenate(_each(claimants, "cluster")))
        given["cluster_scores"] = part.score_all(part.representatives, tests)
    if method.cohort and method.normalizes_by_cohort:
        members: Ints = np.stack(_each(claimants, "cohort"))
        given["cohorts"] = Cohorts(models.roster, part.pool.roster, members, method.cohort.name)
    elif "t_scores" in needs and "clusters" not in needs:
        given["t_scores"] = part.score_all(part.pool_from_cohorts if method.models_from_cohort else part.pool, tests)
    return NormInputs(**given, targets=method.formula.taken_from(models), is_experiment=False)


def _cohort_scores(part: Subsystem, trials: Trials, inputs: NormInputs, tests: Any) -> Scores:
    if inputs.cohorts:
        pairs = cohort_pairs(trials, inputs.cohorts)
    else:
        assert inputs.clusters and inputs.cluster_scores and inputs.cluster_percent
        ranking = inputs.clusters, inputs.cluster_scores, inputs.cluster_percent, inputs.fewest_models
        pairs = top_cluster_pairs(trials, *ranking)
    return part.score_listed(part.pool, tests, pairs)


def _with_aliases(inputs: NormInputs, aliases: Names, claimant: str) -> NormInputs:
    """The pool's speakers of the claimant's voice take the claimant's name, which keeps them out of its cohorts."""

    def renamed(roster: Roster) -> Roster:
        speakers = roster.speakers_or_ids
        return replace(roster, speakers=np.where(np.isin(speakers, aliases), claimant, speakers))

    return inputs.with_rosters(renamed, renamed) if len(aliases) else inputs
