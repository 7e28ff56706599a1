"""The Python interface: arrays in, arrays and metrics out. It calls the same code as the commands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svnorm.arrays import Floats
from svnorm.cohorts.clustering import cluster_selection
from svnorm.cohorts.selection import Selection
from svnorm.errors import InputError
from svnorm.evaluation import calibration, metrics
from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.metrics import DEFAULT_COSTS, NAMED_COSTS, Costs, Metrics
from svnorm.methods import normalizing
from svnorm.methods.catalogue import CATALOGUE, find_cohort_method, find_method
from svnorm.methods.choosing import choose_cohorts
from svnorm.norm.inputs import NormInputs, PerModel
from svnorm.system.calls import (
    adapt_system,
    calibrate_system,
    compare,
    enroll,
    enroll_folder,
    identify,
    identify_each,
    info,
    list_speakers,
    new_system,
    remove_speaker,
    restore_calibration,
    set_threshold,
    verify,
    verify_each,
)
from svnorm.system.decisions import Identity, Verdict
from svnorm.system.folder import System
from svnorm.tables.groups import Clusters, Cohorts
from svnorm.tables.positional import Numbering, as_labels, as_rows, check_whole, finite_numbers
from svnorm.tables.scores import Scores

__all__ = [
    "CATALOGUE",
    "NAMED_COSTS",
    "Calibration",
    "Clusters",
    "Cohorts",
    "Costs",
    "Identity",
    "InputError",
    "Metrics",
    "System",
    "Verdict",
    "adapt_system",
    "calibrate",
    "calibrate_system",
    "cluster_models",
    "compare",
    "enroll",
    "enroll_folder",
    "evaluate",
    "identify",
    "identify_each",
    "info",
    "list_speakers",
    "new_system",
    "normalize",
    "remove_speaker",
    "restore_calibration",
    "select_cohorts",
    "set_threshold",
    "verify",
    "verify_each",
]


def normalize(
    method: str | Callable[..., Any],
    scores: ArrayLike,
    *,
    t_scores: ArrayLike | None = None,
    z_scores: ArrayLike | None = None,
    zt_scores: ArrayLike | None = None,
    pairs: tuple[ArrayLike, ArrayLike] | None = None,
    model_speakers: Sequence[Any] | None = None,
    pool_speakers: Sequence[Any] | None = None,
    impostor_speakers: Sequence[Any] | None = None,
    top: int | None = None,
    cohorts: Cohorts | ArrayLike | None = None,
    clusters: Clusters | None = None,
    delta: float | None = None,
    cluster_percent: float | None = None,
    fewest_models: int | None = None,
    distances: ArrayLike | None = None,
    is_target: ArrayLike | None = None,
    threads: int = 1,
) -> Floats:
    """Normalize `scores`, of shape (models, tests), or one for each of the `pairs` (model numbers, test numbers).

    `t_scores` is (pool, tests), `z_scores` is (models, impostors) and `zt_scores` is (pool, impostors). Speakers
    keep a claimant out of its own cohort; without them everyone is a stranger, and zt refuses to run. `cohorts`
    may be a row of pool numbers for each model. `distances` are the models' from the UBM, for d. `is_target` has
    the shape of `scores`, for learned. The rest are the options of normalize-scores.
    """
    check_whole(threads, "threads", 1)
    if top is not None:
        check_whole(top, "top", 2)
    numbering = Numbering(model=model_speakers, pool=pool_speakers, impostor=impostor_speakers)
    numbering.expect(cohorts if isinstance(cohorts, Cohorts) else None, clusters)
    t_table = numbering.table(t_scores, "t_scores", "pool", "test")
    entry = find_method(method)
    impostors = "pool" if entry.formula.impostors_are_pool else "impostor"
    z_table = numbering.table(z_scores, "z_scores", "model", impostors)
    zt_table = numbering.table(zt_scores, "zt_scores", "pool", impostors)
    raw = numbering.matrix(scores, "scores", "model", "test") if pairs is None else numbering.listed(scores, *pairs)
    scored: Scores = raw
    if is_target is not None:
        labels, listed = as_labels(is_target, np.shape(scores)), raw.as_pairs()
        scored = replace(listed, trials=replace(listed.trials, is_target=labels.T.ravel()))
    if fewest_models is not None:
        check_whole(fewest_models, "fewest_models", 0)
    inputs = NormInputs(
        t_table,
        z_table,
        zt_table,
        cohorts=cohorts if cohorts is None or isinstance(cohorts, Cohorts) else numbering.cohorts(cohorts),
        clusters=clusters,
        targets=None if distances is None else PerModel(raw.models, numbering.per_model(distances, "distances")),
        top=top,
        delta=delta,
        cluster_percent=cluster_percent,
        fewest_models=fewest_models,
        threads=threads,
    ).with_rosters(numbering.with_speakers)
    values = normalizing.normalize(entry, scored, inputs).values
    return values.reshape(raw.values.shape).T if pairs is None else values


def select_cohorts(
    method: str | Callable[..., Any],
    size: int,
    *,
    z_scores: ArrayLike | None = None,
    zt_scores: ArrayLike | None = None,
    enroll_scores: ArrayLike | None = None,
    own_scores: ArrayLike | None = None,
    vectors: tuple[ArrayLike, ArrayLike] | None = None,
    clusters: Clusters | None = None,
    model_speakers: Sequence[Any] | None = None,
    pool_speakers: Sequence[Any] | None = None,
    seed: int = 0,
) -> Cohorts:
    """A cohort for each model; `.members` has a row of pool numbers for each.

    Here impostor utterance j is pool model j's own enrolment speech. at needs `z_scores` and `zt_scores`. cwcs
    also needs `enroll_scores`, (pool, models), on the models' enrolment speech. smc needs `clusters`, `zt_scores`,
    `enroll_scores` and `own_scores`, each model's on its own speech. kl needs `vectors`: the models', and the pool's.
    """
    check_whole(size, "size", 2)
    check_whole(seed, "seed", 0)
    entry = find_cohort_method(method)
    numbering = Numbering(model=model_speakers, pool=pool_speakers)
    numbering.expect(clusters=clusters)
    z = [] if z_scores is None else [numbering.matrix(z_scores, "z_scores", "model", "pool")]
    zt = [] if zt_scores is None else [numbering.matrix(zt_scores, "zt_scores", "pool", "pool")]
    enrolment: list[Scores] = []
    if enroll_scores is not None:
        enrolment.append(numbering.matrix(enroll_scores, "enroll_scores", "pool", "model"))
    if own_scores is not None:
        each = np.arange(len(numbering["model"]))
        enrolment.append(numbering.listed(own_scores, each, each, tests="model"))
    lookup = None if vectors is None else numbering.vectors(*vectors)
    selection = Selection(numbering["model"], numbering["pool"], z, zt, enrolment, lookup, clusters, seed=seed)
    return choose_cohorts(entry, selection, size)


def cluster_models(
    count: int,
    *,
    vectors: tuple[ArrayLike, ArrayLike],
    zt_scores: ArrayLike,
    enroll_scores: ArrayLike,
    representative: str = "mean",
    seed: int = 0,
) -> Clusters:
    """Cluster the pool, and put each model with its nearest representative. The arrays are as for `select_cohorts`."""
    check_whole(count, "count", 1)
    check_whole(seed, "seed", 0)
    numbering = Numbering()
    zt = numbering.matrix(zt_scores, "zt_scores", "pool", "pool")
    enrolment = numbering.matrix(enroll_scores, "enroll_scores", "pool", "model")
    selection = Selection(enrolment.tests, zt.models, enrol_scores=[zt, enrolment])
    return cluster_selection(selection, numbering.vectors(*vectors), False, count, representative, seed)


def evaluate(scores: ArrayLike, is_target: ArrayLike, costs: Costs = DEFAULT_COSTS) -> Metrics:
    """EER, detection costs and Cllr, from scores and labels of one shape."""
    values = finite_numbers(scores, "scores")
    return metrics.evaluate(values.ravel(), as_labels(is_target, values.shape).ravel(), costs)


def calibrate(inputs: ArrayLike, is_target: ArrayLike, prior: float = 0.5) -> Calibration:
    """Fit log-likelihood ratios to a score per trial, or to a row of scores and side information. Use `.apply`."""
    values = as_rows(inputs, "inputs").astype(np.float64)
    if not 0 < prior < 1:
        raise InputError(f"the prior is {prior}, and must be between 0 and 1")
    return calibration.fit(values, as_labels(is_target, values.shape[:1]), prior)
