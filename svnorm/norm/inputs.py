"""All that a normalization may draw on, and one view of who is who across it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration
from svnorm.norm.moments import StoredMoments
from svnorm.tables.groups import Clusters, Cohorts
from svnorm.tables.roster import Roster, attributed
from svnorm.tables.scores import Scores
from svnorm.tables.trials import Trials

Given = TypeVar("Given")
RosterChange: TypeAlias = Callable[[Roster], Roster]


@dataclass(frozen=True, eq=False)
class PerModel:
    """A value, or a row of them, for each model."""

    models: Roster
    values: Floats
    space: str = ""
    source: str = "the targets"


@dataclass(frozen=True, eq=False)
class NormInputs:
    """The fields are named as the options of normalize-scores are."""

    t_scores: Scores | StoredMoments | None = None
    z_scores: Scores | StoredMoments | None = None
    zt_scores: Scores | None = None
    cohorts: Cohorts | None = None
    clusters: Clusters | None = None
    cluster_scores: Scores | None = None
    utt2condition: Mapping[str, str] | None = None
    targets: PerModel | None = None  # what the formula's `of_targets` takes from their models
    calibration: Calibration | None = None
    top: int | None = None
    delta: float | None = None
    cluster_percent: float | None = None
    fewest_models: int | None = None
    threads: int = 1
    # A system's decision has no trials that could leak, and must not repeat a warning about its settings.
    is_experiment: bool = True

    def __post_init__(self) -> None:
        if self.delta is not None and not 0 <= self.delta < math.inf:
            raise InputError(f"--delta is {self.delta}, and must be a finite number from 0 up")
        if self.cluster_percent is not None and not 0 < self.cluster_percent <= 100:
            raise InputError(f"--cluster-percent is {self.cluster_percent}, and must be above 0 and at most 100")

    def with_rosters(self, of_models: RosterChange, of_impostors: RosterChange = lambda same: same) -> "NormInputs":
        """With a change made to every roster that says whom a cohort must leave out."""
        t, z, zt, cohorts, clusters = self.t_scores, self.z_scores, self.zt_scores, self.cohorts, self.clusters
        if isinstance(t, StoredMoments):
            t = replace(t, candidates=of_models(t.candidates))
        elif t is not None:
            t = t.with_rosters(of_models(t.models), t.tests)
        if isinstance(z, StoredMoments):
            if z.per == "test":
                z = replace(z, candidates=of_models(z.candidates))
        elif z is not None:
            z = z.with_rosters(of_models(z.models), of_impostors(z.tests))
        if zt is not None:
            zt = zt.with_rosters(of_models(zt.models), of_impostors(zt.tests))
        if cohorts is not None:
            cohorts = replace(cohorts, claimants=of_models(cohorts.claimants), pool=of_models(cohorts.pool))
        if clusters is not None:
            clusters = replace(clusters, models=of_models(clusters.models))
        return replace(self, t_scores=t, z_scores=z, zt_scores=zt, cohorts=cohorts, clusters=clusters)

    def model_rosters(self) -> list[Roster]:
        """Those of the claimants come before those of the pool."""
        rosters = [_models_of(self.z_scores)] if self.z_scores else []
        rosters += [self.cohorts.claimants, self.cohorts.pool] if self.cohorts else []
        rosters += [self.clusters.models] if self.clusters else []
        return rosters + [_models_of(table) for table in (self.t_scores, self.zt_scores) if table]


def _models_of(table: Scores | StoredMoments) -> Roster:
    if isinstance(table, StoredMoments):
        return table.candidates if table.per == "test" else table.subjects
    return table.models


def with_shared_speakers(trials: Trials, inputs: NormInputs) -> tuple[Trials, NormInputs]:
    """Tell every table the speakers that any of them knows.

    Text scores name none. Beside an archive that does, a model would otherwise not be recognized in its own cohort.
    """
    models = [trials.models, *inputs.model_rosters()]
    tables = (inputs.z_scores, inputs.zt_scores)
    impostors = [table.tests for table in tables if table and not isinstance(table, StoredMoments)]
    informed = inputs.with_rosters(
        of_models=lambda roster: roster.with_speakers_from(models),
        of_impostors=lambda roster: attributed(roster, impostors, models),
    )
    return replace(trials, models=trials.models.with_speakers_from(models)), informed


def needed(value: Given | None, option: str) -> Given:
    if value is None:
        raise InputError(f"this method needs {option}")
    return value


def needed_in_full(scores: Scores | StoredMoments | None, option: str) -> Scores:
    given = needed(scores, option)
    if isinstance(given, StoredMoments):
        raise InputError(f"{given.source} holds only moments, and this method needs the scores as {option}")
    return given
