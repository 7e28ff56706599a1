"""Error rates measured while one setting of a method varies."""

from dataclasses import dataclass

# Each sweep, and what its `x` is.
SWEEP_SETTINGS = {
    "cohort-size": "Cohort size",
    "delta": "Δ, in impostor deviations",
    "tc-share": "Clusters selected (%)",
}


@dataclass(frozen=True)
class SweepPoint:
    sweep: str  # a key of SWEEP_SETTINGS
    method: str
    x: float
    share: float  # the percentage of clusters in a sweep of delta, and otherwise 0
    eer_percent: float
    min_dcf_raw: float

    @property
    def series(self) -> str:
        """The name of the line that this point is on."""
        return f"top {self.share:g}%" if self.share else self.method
