"""Systems side by side, with the figures that a paper gives for them: the rows of results.tsv and sweeps.tsv."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from svnorm.arrays import Floats
from svnorm.evaluation.bootstrap import paired_tests
from svnorm.evaluation.intervals import compute_interval
from svnorm.evaluation.metrics import Costs
from svnorm.evaluation.summary import Summary
from svnorm.evaluation.sweep_points import SweepPoint

Row: TypeAlias = dict[str, Any]  # None stands for a blank

BASELINES = ("none", "t")
MAIN_TABLE = "results"


@dataclass(frozen=True)
class Published:
    """A row of a paper's results."""

    table: str  # MAIN_TABLE, or the name of a sweep
    method: str
    x: float | None  # in the main table, the cohort size
    eer_percent: float | None
    min_dcf_raw: float | None
    normal_percent: float | None


@dataclass(frozen=True)
class Comparison:
    systems: Sequence[Summary]
    all_costs: Sequence[Costs]  # The first is that of the figures and the verdicts.
    sweep: Sequence[SweepPoint] = ()
    paper: Sequence[Published] = ()
    families: Mapping[str, str] = field(default_factory=dict)  # of methods, for the panels of figures
    baselines: Sequence[str] = BASELINES

    @property
    def costs(self) -> Costs:
        return self.all_costs[0]

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(system.condition for system in self.systems))

    def systems_of(self, condition: str) -> dict[str, Summary]:
        return {system.method: system for system in self.systems if system.condition == condition}

    def renamed(self, new_names: Mapping[str, str]) -> "Comparison":
        """With other names for some methods and conditions."""

        def rename(name: str) -> str:
            return new_names.get(name, name)

        systems = [replace(old, condition=rename(old.condition), method=rename(old.method)) for old in self.systems]
        paper = [replace(old, method=rename(old.method)) for old in self.paper]
        return replace(self, systems=systems, paper=paper)

    def result_rows(self) -> list[Row]:
        rows = []
        for condition in self.conditions:
            systems = list(self.systems_of(condition).values())
            tests = [_tests_against(name, systems) for name in self.baselines]
            rows += [self._row(system, [own[system.method] for own in tests]) for system in systems]
        return rows

    def group_rows(self) -> list[Row]:
        """A group's systems stand together."""
        rows = [
            {**self._condition(system), "group": group, "method": system.method, **figures}
            for system in self.systems
            for group, figures in system.groups.items()
        ]
        return sorted(rows, key=lambda row: (self.conditions.index(row.get("condition", "")), row["group"]))

    def sweep_rows(self) -> list[Row]:
        """The measured points, and the paper's even where nothing was measured."""
        rows = {(point.sweep, point.series, point.x): {**asdict(point), "series": point.series} for point in self.sweep}
        for entry in self.paper:
            if entry.table != MAIN_TABLE and entry.x is not None:
                unmeasured = {"sweep": entry.table, "method": entry.method, "x": entry.x, "series": entry.method}
                row = rows.setdefault((entry.table, entry.method, entry.x), unmeasured)
                row["paper_eer_percent"] = entry.eer_percent
        return list(rows.values())

    def _condition(self, system: Summary) -> Row:
        return {"condition": system.condition} if self.conditions != [""] else {}

    def _row(self, system: Summary, tests: Sequence[Row]) -> Row:
        metrics, notes = system.metrics, system.notes
        row = self._condition(system)
        row |= {
            "method": system.method,
            "cohort_size": notes.get("cohort_size"),
            "eer_percent": metrics.eer_percent,
            "min_dcf_raw": metrics.min_dcf_raw,
            "min_dcf": metrics.min_dcf,
        }
        for place, name in enumerate(("eer", "min_dcf_raw")):
            row[f"{name}_low"], row[f"{name}_high"] = _compute_weighted_interval(
                system, np.eye(len(system.bounds))[place]
            )
        for own in tests:
            row |= {name: value for name, value in own.items() if "_p_vs_" not in name}
        row |= {
            "models_scored": notes.get("models_scored"),
            "delta": notes.get("delta"),
            "normal_percent": 100 * notes["normal_share"] if "normal_share" in notes else None,
            "jarque_bera": system.jarque_bera,
            "rocch_eer_percent": metrics.rocch_eer_percent,
            "min_cllr": metrics.min_cllr,
            "num_target": metrics.num_target,
            "num_nontarget": metrics.num_nontarget,
            "skipped_trials": system.unscored_counts["skipped_trials"],
            **asdict(self.costs),
        }
        row |= self._published(system.method) | self._normalized_costs(system)
        for own in tests:
            row |= own
        for name, value in system.equalized.items():
            row[name] = value if system.is_calibrated or not name.endswith("act_primary") else None
        return row | {
            **system.unscored_counts,
            "back_end": system.back_end,
            "fitted_on_trials": system.fitted_on_trials,
        }

    def _normalized_costs(self, system: Summary) -> Row:
        """Each further cost has its number in its names. The keys of their mean end in `primary`."""
        least, actual = np.array([[own.min_dcf, own.act_dcf] for own in system.at_costs]).T
        suffixes = ["", *(f"_{number}" for number in range(2, len(least) + 1))]
        places_of = {f"dcf{suffix}": [place] for place, suffix in enumerate(suffixes)}
        if len(suffixes) > 1:
            places_of["primary"] = list(range(len(suffixes)))
        normalizers = np.diag([1, *(1 / costs.trivial_cost for costs in self.all_costs)])[1:]
        row: Row = {}
        for name, places in places_of.items():
            row[f"min_{name}"] = float(least[places].mean())
            ends = _compute_weighted_interval(system, normalizers[places].mean(axis=0))
            row[f"min_{name}_low"], row[f"min_{name}_high"] = ends
            row[f"act_{name}"] = float(actual[places].mean()) if system.is_calibrated else None
        for suffix, costs in zip(suffixes[1:], self.all_costs[1:], strict=True):
            row |= {f"{name}{suffix}": value for name, value in asdict(costs).items()}
        return row | {"cllr": system.metrics.cllr if system.is_calibrated else None}

    def _published(self, method: str) -> Row:
        if not self.paper:
            return {}
        blank = Published(MAIN_TABLE, method, None, None, None, None)
        entry = next((entry for entry in self.paper if (entry.table, entry.method) == (MAIN_TABLE, method)), blank)
        return {
            "paper_cohort_size": entry.x,
            "paper_eer_percent": entry.eer_percent,
            "paper_min_dcf_raw": entry.min_dcf_raw,
            "paper_normal_percent": entry.normal_percent,
        }


def _compute_weighted_interval(system: Summary, weights: Floats) -> tuple[float, float] | tuple[None, None]:
    """Return the interval of a weighted sum of the EER and the raw minDCFs, or blanks for too few speakers."""
    if system.replicates is None:
        return None, None
    return compute_interval(weights @ system.replicates, weights @ system.bounds)


def _tests_against(name: str, systems: Sequence[Summary]) -> dict[str, Row]:
    """For each method, its verdicts and p-values on EER and on minDCF. They are blank where there is no pairing."""
    keys = [f"{stem}{kind}_vs_{name}" for kind in ("", "_p") for stem in ("eer", "min_dcf")]
    rows: dict[str, Row] = {system.method: dict.fromkeys(keys) for system in systems}
    baseline = next((system for system in systems if system.method == name), None)
    if baseline is None or baseline.replicates is None:
        return rows
    differences = {
        system.method: system.replicates - baseline.replicates
        for system in systems
        if system is not baseline and system.trials_digest == baseline.trials_digest and system.replicates is not None
    }
    for place, stem in enumerate(("eer", "min_dcf")):
        results = paired_tests([own[place] for own in differences.values()])
        for method, (verdict, p_value) in zip(differences, results, strict=True):
            rows[method] |= {f"{stem}_vs_{name}": verdict, f"{stem}_p_vs_{name}": p_value}
    return rows
