"""The metrics of one set of scores, as text or JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats
from svnorm.evaluation.group_table import group_table
from svnorm.evaluation.metrics import DEFAULT_COSTS, Costs, Metrics, evaluate
from svnorm.evaluation.text_table import Table
from svnorm.evaluation.trial_counts import COUNT_HEADINGS

_LINES = {
    "EER %": "{eer_percent:.3f}",
    "threshold at the EER": "{threshold:.6g}",
    "convex hull EER %": "{rocch_eer_percent:.3f}",
    "minDCF": "{min_dcf:.4f}",
    "raw minDCF": "{min_dcf_raw:.6f}",
    "actual DCF": "{act_dcf:.4f}",
    "Cllr": "{cllr:.4f}",
    "minCllr": "{min_cllr:.4f}",
    "target trials": "{num_target}",
    "nontarget trials": "{num_nontarget}",
}
_LINES_OF_COSTS = ("minDCF", "raw minDCF", "actual DCF")
_COMBINED_LINES = {
    "min_primary": "mean minDCF",
    "act_primary": "mean actual DCF",
    "equalized_eer_percent": "EER %, groups weighted equally",
    "equalized_min_primary": "mean minDCF, groups weighted equally",
    "equalized_act_primary": "mean actual DCF, groups weighted equally",
    "nist_eer_percent": "NIST equalized EER %",
    "nist_min_primary": "NIST minimum primary cost",
    "nist_act_primary": "NIST actual primary cost",
}


@dataclass(frozen=True)
class MetricsAtCosts:
    """The metrics at one operating point, of all the trials and of each group of them."""

    costs: Costs
    overall: Metrics
    groups: dict[str, dict[str, Any]] = field(default_factory=dict)


def metrics_as_json(
    results: Sequence[MetricsAtCosts], equalized: Mapping[str, float], counts: Mapping[str, int]
) -> str:
    """The object is that of the first result. With several, `operating_points` lists the object of each."""
    objects = [_as_object(result, counts) for result in results]
    if len(objects) == 1:
        return json.dumps(objects[0])
    return json.dumps({**objects[0], **_combine_costs(results, equalized), "operating_points": objects})


def _as_object(result: MetricsAtCosts, counts: Mapping[str, int]) -> dict[str, Any]:
    entries = {**asdict(result.overall), **asdict(result.costs), **counts}
    if result.groups:
        entries["by"] = result.groups
    return entries


def _combine_costs(results: Sequence[MetricsAtCosts], equalized: Mapping[str, float]) -> dict[str, float]:
    if len(results) == 1:
        return {}
    minimum, actual = np.mean([[result.overall.min_dcf, result.overall.act_dcf] for result in results], axis=0).tolist()
    return {"min_primary": minimum, "act_primary": actual, **equalized}


def metrics_as_text(
    results: Sequence[MetricsAtCosts], equalized: Mapping[str, float], counts: Mapping[str, int]
) -> str:
    rows = []
    for name, form in _LINES.items():
        if name in _LINES_OF_COSTS and len(results) > 1:
            rows += [[f"{name} at {result.costs}", form.format_map(asdict(result.overall))] for result in results]
        else:
            rows.append([name, form.format_map(asdict(results[0].overall))])
    for key, value in _combine_costs(results, equalized).items():
        rows.append([_COMBINED_LINES[key], f"{value:.3f}" if key.endswith("percent") else f"{value:.4f}"])
    rows += [[COUNT_HEADINGS[key], str(count)] for key, count in counts.items() if count]
    caption = "DCF at " + ", and at ".join(str(result.costs) for result in results) + "."
    tables = [Table(caption, ["", "all"], rows)]
    for result in results:
        if result.groups:
            tables.append(group_table([{"group": name, **own} for name, own in result.groups.items()], result.costs))
    return "\n".join(table.as_text() for table in tables)


def describe_calibration(ratios: Floats, is_target: Bools) -> str:
    """One line on how well some log-likelihood ratios are calibrated."""
    metrics, costs = evaluate(ratios, is_target), DEFAULT_COSTS
    return (
        f"Cllr {metrics.cllr:.4f} (minimum {metrics.min_cllr:.4f}), actual DCF {metrics.act_dcf:.4f} (minimum "
        f"{metrics.min_dcf:.4f}) at P {costs.p_target:g}, miss {costs.c_miss:g}, false alarm {costs.c_fa:g}"
    )
