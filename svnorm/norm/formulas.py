"""The formulas. Nearly each is (score + offset - mean) / deviation, for some choice of side and set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.cohorts.clustering import rank_clusters, top_count
from svnorm.errors import InputError
from svnorm.norm.adaptive import adaptive_cosines
from svnorm.norm.inputs import NormInputs, PerModel, needed, needed_in_full
from svnorm.norm.moments import Moments, StoredMoments, cohort_side
from svnorm.norm.sets import FEWEST_MODELS
from svnorm.norm.sides import t_moments, top_cluster_moments, z_moments
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores, restricted
from svnorm.tables.trials import Trials

DELTA_PERCENT, TEST_CLUSTER_PERCENT = 20.0, 30.0


@dataclass(frozen=True)
class Normalized:
    values: Floats
    moments: tuple[Moments, ...] = ()  # of each side that was used, per trial
    models_scored: float = 0  # how many models besides the claimant's must be scored on a test
    statistics: Mapping[str, Floats] = field(default_factory=dict)


def cluster_ranks(tests: Roster, inputs: NormInputs) -> Ints:
    scores = needed_in_full(inputs.cluster_scores or inputs.t_scores, "--cluster-scores")
    return rank_clusters(needed(inputs.clusters, "--clusters"), scores, tests)


def offset_signs(trials: Trials, inputs: NormInputs) -> Floats:
    """+1 where the claimant is in one of the test's top clusters, and -1 elsewhere (eq. 9)."""
    clusters = needed(inputs.clusters, "--clusters")
    claimant_rows = clusters.models.locate(trials.models, "model", clusters.source, "Cluster with --targets.")
    cluster_of_trial = clusters.labels[claimant_rows][trials.model_rows]
    ranks = cluster_ranks(trials.tests, inputs)[trials.test_rows, cluster_of_trial]
    top_clusters = top_count(len(clusters), inputs.cluster_percent or DELTA_PERCENT)
    return np.where(ranks < top_clusters, 1.0, -1.0)


def _pool_size(inputs: NormInputs) -> int:
    scores = needed(inputs.t_scores, "--t-scores")
    if inputs.cohorts is not None:
        return inputs.cohorts.size
    return len(cohort_side(scores, "test").candidates)


def z_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    moments = z_moments(raw.trials, inputs)
    return Normalized(moments.standardize(raw.values), (moments,))


def t_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    moments = t_moments(raw.trials, inputs)
    return Normalized(moments.standardize(raw.values), (moments,), _pool_size(inputs))


def zt_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    pool = needed_in_full(inputs.t_scores, "--t-scores").models
    zt_scores = needed(inputs.zt_scores, "--zt-scores")
    if not (zt_scores.models.speakers.astype(bool).all() and zt_scores.tests.speakers.astype(bool).all()):
        raise InputError(
            f"zt must leave out each cohort model's own speech, and {zt_scores.source} does not say who "
            "every speaker is. Give --model2spk and --utt2spk."
        )
    z_scores = needed_in_full(inputs.z_scores, "--z-scores")
    # Claimants and cohort models must be put on one scale, so both use the same impostors: all of them.
    on_impostors = replace(inputs, cohorts=None, top=None)
    same_impostors = restricted(zt_scores, zt_scores.models, z_scores.tests)
    each_model = Trials.all_pairs(pool, raw.tests[:1])
    model_moments = z_moments(each_model, replace(on_impostors, z_scores=same_impostors))
    moments = t_moments(raw.trials, inputs, model_moments)
    return Normalized(moments.standardize(z_norm(raw, on_impostors).values), (moments,), _pool_size(inputs))


def s_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    z, t = z_norm(raw, inputs), t_norm(raw, inputs)
    return Normalized((z.values + t.values) / 2, z.moments + t.moments, t.models_scored)


def as_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    return s_norm(raw, replace(inputs, top=needed(top_of(inputs), "--top")))


def top_of(inputs: NormInputs) -> int | None:
    """The one that was given, or else the one that stored moments were taken with."""
    if inputs.top is None and isinstance(inputs.t_scores, StoredMoments):
        return inputs.t_scores.top
    return inputs.top


def delta_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    delta = needed(inputs.delta, "--delta")
    values = raw.values + delta * offset_signs(raw.trials, inputs)
    return Normalized(values, models_scored=len(needed(inputs.clusters, "--clusters")))


def delta_t_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    shifted = delta_norm(raw, inputs)
    scaled = t_norm(raw.with_values(shifted.values), inputs)
    return replace(scaled, models_scored=scaled.models_scored + shifted.models_scored)


def tc_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    clusters, trials = needed(inputs.clusters, "--clusters"), raw.trials
    clusters.models.align(trials.models, "model", clusters.source)  # refuses clusters from before a re-enrolment
    count = top_count(len(clusters), inputs.cluster_percent or TEST_CLUSTER_PERCENT)
    moments = top_cluster_moments(trials, inputs, clusters, cluster_ranks(trials.tests, inputs), count)
    return Normalized(moments.standardize(raw.values), (moments,), len(clusters) + float(moments.count.mean()))


def d_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    distances = needed(inputs.targets, "--targets")
    rows = distances.models.locate(raw.models, "model", distances.source)
    if not distances.values[rows].all():
        raise InputError(f"a model of {distances.source} is the UBM itself, so it has no distance to divide by")
    return Normalized(raw.values / distances.values[rows][raw.trials.model_rows])


def ad_norm(raw: PairScores, inputs: NormInputs) -> Normalized:
    return Normalized(adaptive_cosines(raw, inputs), models_scored=_pool_size(inputs))


def half_of(pool_size: int) -> int:
    """The top half of a pool is steady at any size, and is hardly moved by a claimant's own voice in it."""
    return max(pool_size // 2, 2)


def with_statistics(raw: PairScores, inputs: NormInputs) -> Normalized:
    """The scores stay raw."""
    on_pool = replace(inputs, cohorts=None)
    size = _pool_size(on_pool)
    on_pool = replace(on_pool, top=top_of(inputs) or half_of(size))
    z, t = z_moments(raw.trials, on_pool), t_moments(raw.trials, on_pool)
    statistics = {"z_mean": z.mean, "t_mean": t.mean}
    statistics |= {"z_norm": z.standardize(raw.values), "t_norm": t.standardize(raw.values)}
    if inputs.cohorts is not None:
        statistics["chosen_norm"] = t_norm(raw, replace(inputs, top=None)).values
    return Normalized(raw.values, (z, t), size, statistics)


@dataclass(frozen=True, eq=False)
class Formula:
    """`needs` and `options` name fields of `NormInputs`: those that it must have, and those that change its result."""

    name: str
    apply: Callable[[PairScores, NormInputs], Normalized]
    needs: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    defaults: Mapping[str, float] = field(default_factory=dict)
    takes_moments: bool = False  # It can do without the cohort's matrices.
    without_top: "Formula | None" = None
    of_targets: Callable[[Any], Floats] | None = None  # from the targets' `Models` to a row for each
    impostors_are_pool: bool = False

    def taken_from(self, targets: Any) -> PerModel | None:
        if self.of_targets is None:
            return None
        return PerModel(targets.roster, self.of_targets(targets), targets.space, targets.source)


_BOTH_SIDES, _RANKS = ("z_scores", "t_scores"), ("clusters", "cluster_scores")
_OFFSET_OPTIONS, _OFFSET_DEFAULTS = ("clusters", "delta", "cluster_percent"), {"cluster_percent": DELTA_PERCENT}

NONE = Formula("", lambda raw, _: Normalized(raw.values), takes_moments=True)
Z = Formula("z", z_norm, ("z_scores",), ("cohorts", "top", "utt2condition"), takes_moments=True)
T = Formula("t", t_norm, ("t_scores",), ("cohorts", "top"), takes_moments=True)
ZT = Formula("zt", zt_norm, (*_BOTH_SIDES, "zt_scores"), ("cohorts", "top"))
S = Formula("s", s_norm, _BOTH_SIDES, ("cohorts", "utt2condition"), takes_moments=True)
AS = Formula("as", as_norm, (*_BOTH_SIDES, "top"), (*S.options, "top"), takes_moments=True, without_top=S)
D = Formula("d", d_norm, ("targets",), of_targets=lambda models: models.distances())
AD = Formula("ad", ad_norm, (*_BOTH_SIDES, "zt_scores", "top"), ("top",), impostors_are_pool=True)
LEARNED = Formula("learned", with_statistics, _BOTH_SIDES, ("cohorts", "top", "calibration"), takes_moments=True)
DELTA = Formula("delta", delta_norm, (*_RANKS, "delta"), _OFFSET_OPTIONS, _OFFSET_DEFAULTS)
DELTA_T = Formula("delta-t", delta_t_norm, (*DELTA.needs, "t_scores"), (*_OFFSET_OPTIONS, *T.options), _OFFSET_DEFAULTS)
TC = Formula(
    "tc",
    tc_norm,
    needs=(*_RANKS, "t_scores"),
    options=("clusters", "cluster_percent", "fewest_models", "top"),
    defaults={"cluster_percent": TEST_CLUSTER_PERCENT, "fewest_models": FEWEST_MODELS},
)
