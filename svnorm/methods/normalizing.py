"""Normalize scores by a named method, once its inputs are known to be complete and to belong together."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from svnorm.errors import InputError
from svnorm.methods.catalogue import CATALOGUE, find_method
from svnorm.methods.learning import weighed
from svnorm.methods.method import Method
from svnorm.norm.formulas import Formula, Normalized, top_of
from svnorm.norm.inputs import NormInputs, with_shared_speakers
from svnorm.norm.leaks import check_for_leaks
from svnorm.norm.moments import cohort_side
from svnorm.tables.groups import GIVEN
from svnorm.tables.scores import PairScores, Scores
from svnorm.tables.spaces import base_of, common_space, extended, id_of

_WHAT_TO_GIVE = {
    "t_scores": "--t-scores (the pool on the tests)",
    "z_scores": "--z-scores (the targets on impostor utterances)",
    "zt_scores": "--zt-scores (the pool on impostor utterances)",
    "clusters": "--clusters (from cluster-models)",
    "cluster_scores": "--cluster-scores (the clusters' representatives on the tests)",
    "targets": "--targets (the archive of the targets' models)",
    "top": "--top",
    "delta": "--delta (on the scale of the scores; svnorm tune-delta can choose it)",
}
_OPTIONS = ("cohorts", "clusters", "utt2condition", "calibration", "top", "delta", "cluster_percent", "fewest_models")


def normalize(name: str | Method | Callable[..., Any], scores: Scores, inputs: NormInputs) -> PairScores:
    method = find_method(name)
    if method.keeps_best_half and inputs.cohorts is not None and inputs.top is None:
        inputs = replace(inputs, top=max(inputs.cohorts.size // 2, 2))
    _check_complete(method, inputs)
    _check_options(method, inputs)
    _check_origin(method, scores, inputs)
    normalized = apply_formula(method.formula, scores, inputs)
    return weighed(normalized, inputs.calibration) if normalized.statistics else normalized


def apply_formula(formula: Formula, scores: Scores, inputs: NormInputs) -> PairScores:
    common_space([scores, *(given for given in vars(inputs).values() if hasattr(given, "space"))])
    raw = scores.as_pairs()
    if len(raw.trials) == 0:
        raise InputError(f"{raw.source} holds no scores")
    trials, inputs = with_shared_speakers(raw.trials.compact(), inputs)
    raw = replace(raw, trials=trials)
    if inputs.is_experiment:
        check_for_leaks(raw, inputs)
    result = formula.apply(raw, inputs)
    notes = _notes(result, inputs) if formula.name else raw.notes
    space = _space(raw.space, formula, inputs)
    return replace(raw, values=result.values, space=space, notes=notes, statistics=result.statistics)


def _check_complete(method: Method, inputs: NormInputs) -> None:
    given = {name for name, value in vars(inputs).items() if value is not None}
    if inputs.t_scores is not None:
        given.add("cluster_scores")  # The members' scores can stand in for their representative's.
    if top_of(inputs) is not None:
        given.add("top")
    missing = [_WHAT_TO_GIVE[name] for name in method.formula.needs if name not in given]
    # The paper describes delta-t with the whole pool too.
    if method.normalizes_by_cohort and inputs.cohorts is None and not method.delta:
        missing.append(f"--cohorts (from select-cohorts --method {method.argument})")
    if missing:
        raise InputError(f"{method.name} needs {' and '.join(missing)}")


def _check_options(method: Method, inputs: NormInputs) -> None:
    for name in _OPTIONS:
        if getattr(inputs, name) is not None and name not in method.formula.options:
            formulas = [entry.formula.name for entry in CATALOGUE.values() if name in entry.formula.options]
            users = ", ".join(dict.fromkeys(formulas))
            raise InputError(f"--{name.replace('_', '-')} has no effect on {method.name}. It is for {users}.")


def _check_origin(method: Method, scores: Scores, inputs: NormInputs) -> None:
    """A result must be what its name says."""
    rule, cohorts = method.cohort, inputs.cohorts
    if (
        rule
        and cohorts
        and not method.delta
        and not method.models_from_cohort
        and cohorts.method not in (rule.name, GIVEN)
    ):
        raise InputError(
            f"{method.name} needs cohorts from select-cohorts --method {method.argument}, and {cohorts.source} were "
            f"chosen by {cohorts.method}. For any cohorts, use --method {method.formula.name}."
        )
    if method.models_from_cohort and scores.space and not base_of(scores.space).endswith("-cwhs"):
        raise InputError(
            f"{method.name} needs the scores of GMMs from map-adapt --cohorts, and {scores.source} holds others"
        )


def _space(raw_space: str, formula: Formula, inputs: NormInputs) -> str:
    """Each way of normalizing gives scores a scale of their own, which a calibration must not mix up."""
    if not formula.name:
        return raw_space
    top, cohorts, needs = top_of(inputs), inputs.cohorts, formula.needs
    suffix = (
        f"+{formula.name}" + (f"-{cohorts.method}{cohorts.size}" if cohorts else "") + (f"-top{top}" if top else "")
    )
    settings = {name: getattr(inputs, name) for name in ("delta", "cluster_percent", "fewest_models")}
    settings = {name: formula.defaults.get(name) if value is None else value for name, value in settings.items()}
    if cohorts:
        settings["pool"] = id_of(cohorts.pool)
    elif "t_scores" in needs and inputs.t_scores and not inputs.clusters:
        settings["pool"] = id_of(cohort_side(inputs.t_scores, "test").candidates)
    if "z_scores" in needs and inputs.z_scores:
        settings["impostors"] = id_of(cohort_side(inputs.z_scores, "model").candidates)
        settings["by_condition"] = inputs.utt2condition is not None
    if inputs.clusters:
        settings["clusters"] = id_of(inputs.clusters.representatives())
    return extended(raw_space, suffix, top=top, **settings)


def _notes(result: Normalized, inputs: NormInputs) -> dict[str, float]:
    """For the report. A chosen cohort's size counts its models, however many utterances they bring to Z-norm."""
    notes = {"models_scored": 1 + result.models_scored, "cohort_size": 0.0}
    if result.moments:
        notes["cohort_size"] = float(np.mean([moments.count.mean() for moments in result.moments]))
        notes["normal_share"] = float(np.mean([moments.is_normal.mean() for moments in result.moments]))
    if inputs.cohorts is not None and inputs.top is None:
        notes["cohort_size"] = inputs.cohorts.size
    if inputs.delta is not None:
        notes["delta"] = inputs.delta
    return notes
