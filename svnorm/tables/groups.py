"""Groups of models: the cohort of each claimant, and speaker model clusters."""

from dataclasses import dataclass, replace

import numpy as np

from svnorm.arrays import Bools, Ints
from svnorm.tables.roster import Roster, digest

GIVEN = "given"  # the method of cohorts that come as an array or as text


@dataclass(frozen=True, eq=False)
class Cohorts:
    claimants: Roster
    pool: Roster
    members: Ints  # (claimants, size): rows of the pool
    method: str
    space: str = ""
    source: str = "the cohorts"
    same_gender: bool = False
    seed: int = 0

    @property
    def size(self) -> int:
        return int(self.members.shape[1])


@dataclass(frozen=True, eq=False)
class Clusters:
    models: Roster
    labels: Ints  # each model's cluster
    in_pool: Bools  # whether a model may serve in a cohort
    clustered: Bools  # whether it took part in the clustering, or was only assigned afterwards
    nearest: Ints  # for each cluster, the member nearest its centroid
    representative: str  # what ranks a cluster: that member ("nearest"), or the members' "mean"
    space: str = ""
    source: str = "the clusters"

    def __len__(self) -> int:
        return len(self.nearest)

    def of_pool(self) -> "Clusters":
        """Without the models that were only assigned. The pool must be all that was clustered."""
        rows = np.flatnonzero(self.in_pool)
        labels, nearest = self.labels[rows], np.searchsorted(rows, self.nearest)
        everyone = np.ones(len(rows), bool)
        return replace(
            self, models=self.models[rows], labels=labels, in_pool=everyone, clustered=everyone, nearest=nearest
        )

    def with_assigned(self, models: Roster, labels: Ints) -> "Clusters":
        neither = np.zeros(len(models), bool)
        return replace(
            self,
            models=Roster.joined([self.models, models], "model"),
            labels=np.append(self.labels, labels),
            in_pool=np.append(self.in_pool, neither),
            clustered=np.append(self.clustered, neither),
        )

    def representative_rows(self) -> list[Ints]:
        """For each cluster, the models whose average represents it."""
        if self.representative == "nearest":
            return list(self.nearest[:, None])
        return [np.flatnonzero(self.clustered & (self.labels == cluster)) for cluster in range(len(self))]

    def representatives(self) -> Roster:
        roster = Roster.of(f"cluster-{cluster + 1}" for cluster in range(len(self)))
        digests = [digest(*self.models.ids[rows], self.models.digests[rows]) for rows in self.representative_rows()]
        return replace(roster, digests=np.array(digests, np.uint64))
