"""The universal background model, and the statistics that it is estimated from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svnorm.arrays import Floats
from svnorm.tables.roster import digest


@dataclass(frozen=True, eq=False)
class Ubm:
    weights: Floats  # (components,)
    means: Floats  # (components, dimension)
    variances: Floats  # (components, dimension)
    settings: Mapping[str, Any]  # The settings of the features that it models.

    @cached_property
    def id(self) -> str:
        return f"ubm-{digest(self.weights, self.means, self.variances):016x}"

    @cached_property
    def deviations(self) -> Floats:
        return np.sqrt(self.variances)

    @cached_property
    def centre(self) -> Floats:
        """The overall mean. Subtracting it keeps float32 sums accurate, whatever the features' offset."""
        return np.asarray(self.weights @ self.means, np.float32)

    @cached_property
    def log_peaks(self) -> Floats:
        """The log of each weighted component's density at its own mean."""
        return np.asarray(np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=1))


@dataclass(frozen=True)
class Statistics:
    """Posterior-weighted sums over frames less the UBM's centre. Those of different frames add up."""

    frames: int
    log_likelihood: float
    counts: Floats  # (components,)
    sums: Floats  # (components, order * dimension). The sums of x come first, then those of x * x.

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.frames + other.frames,
            self.log_likelihood + other.log_likelihood,
            self.counts + other.counts,
            self.sums + other.sums,
        )
