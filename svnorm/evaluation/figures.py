"""The report's figures, sized for the full width of a two-column paper."""

import io
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from svnorm.arrays import Floats
from svnorm.evaluation.comparison import Comparison, Row
from svnorm.evaluation.curves import PRIOR_LOG_ODDS, probit
from svnorm.evaluation.lettering import choose_lettering
from svnorm.evaluation.summary import Summary
from svnorm.evaluation.sweep_points import SWEEP_SETTINGS

FORMATS = ("png", "pdf")
FIGURE_NAME = re.compile(r"(det|distributions|bayes-error)(-[\w-]+)?|bars|sweep-(cohort-size|delta|tc-share)")
WIDTH = 7.0  # inches

_STYLE = {
    "text.parse_math": False,  # a name may hold a $
    "font.size": 8,
    "axes.titlesize": 8.5,
    "legend.fontsize": 7,
    "legend.framealpha": 0.9,
    "legend.edgecolor": "none",
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.06,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 200,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and markers serve in grey print.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933"]
_DASHES: list[Any] = ["-", "--", "-.", (0, (4, 1, 1, 1, 1, 1)), (0, (6, 2)), (0, (2, 1))]
_MARKERS = "os^DvPX*"
_IN_EVERY_PANEL = {"none": ("0.68", "-"), "best": ("black", ":")}
_DET_PERCENTS = np.array([0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 90, 95, 99])
_MEASURES = {"eer_percent": "EER (%)", "min_dcf_raw": "Raw minDCF"}
_BARS = {"eer_percent": "EER (%)", "min_dcf": "Normalized minDCF", "min_dcf_raw": "Raw minDCF"}
_SWEEP_CAPTIONS = {
    "cohort-size": "Error against the size of the cohort.",
    "delta": "Δ-norm's error against its offset, for several shares of top clusters. At Δ = 0 the scores are raw.",
    "tc-share": "TC-norm's error against the share of clusters that make its cohort.",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Picture:
    name: str  # safe as a file name
    caption: str
    files: dict[str, bytes]  # by format


def draw_figures(comparison: Comparison) -> list[Picture]:
    lettering = choose_lettering(name for system in comparison.systems for name in (system.condition, system.method))
    key = ""
    if lettering.labels:
        meanings = ", ".join(f"{label} stands for {name}" for name, label in lettering.labels.items())
        key = f" In the figures, {meanings}."
        log.warning("no installed font can draw some names.%s Install a font that has them, such as Noto Sans", key)
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        matplotlib.rcParams["font.family"] = lettering.families
        figures = _figures(comparison.renamed(lettering.labels))
        return [Picture(name, caption + key, _rendered(figure)) for name, caption, figure in figures]


def _figures(comparison: Comparison) -> Iterator[tuple[str, str, Figure]]:
    yield "bars", "EER and minDCF. Whiskers, where there are any, are 95% intervals.", _bars(comparison)
    for number, condition in enumerate(comparison.conditions, 1):
        systems = comparison.systems_of(condition)
        suffix = _file_suffix(condition, number)
        where = f" ({condition})" if condition else ""
        caption = f"DET curves{where}. The legend gives each EER, and a dot marks each minDCF."
        yield f"det{suffix}", caption, _det(systems, comparison)
        caption = f"Score distributions{where}, each of unit area. The dotted line is the threshold of the EER."
        yield f"distributions{suffix}", caption, _distributions(list(systems.values()))
        if calibrated := [system for system in systems.values() if system.is_calibrated]:
            caption = (
                f"Normalized Bayes error{where}: actual (solid) and least (dashed). The dotted line marks the costs."
            )
            yield f"bayes-error{suffix}", caption, _bayes_error(calibrated, comparison)
    for sweep, caption in _SWEEP_CAPTIONS.items():
        if any(point.sweep == sweep for point in comparison.sweep):
            yield f"sweep-{sweep}", caption, _sweep(sweep, comparison)


def _file_suffix(condition: str, number: int) -> str:
    """The condition's name if every file system can hold it, and otherwise its number."""
    if not condition:
        return ""
    return f"-{condition}" if re.fullmatch(r"[a-z0-9-]{1,50}", condition) else f"-_{number}"


def _rendered(figure: Figure) -> dict[str, bytes]:
    files = {}
    for form in FORMATS:
        buffer = io.BytesIO()
        figure.savefig(buffer, format=form, metadata={"CreationDate": None} if form == "pdf" else None)
        figure.set_layout_engine(None)  # laying out takes longer than drawing, and once is enough
        files[form] = buffer.getvalue()
    return files


def _panels(count: int, most_columns: int, size: tuple[float, float], margin: float = 0) -> tuple[Figure, list[Axes]]:
    """`count` panels of `size` inches in rows, and `margin` more inches of height for a legend."""
    columns = min(count, most_columns)
    rows = -(-count // columns)
    figure = Figure((columns * size[0], rows * size[1] + margin), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _bars(comparison: Comparison) -> Figure:
    rows, conditions = comparison.result_rows(), comparison.conditions
    methods = list(dict.fromkeys(row["method"] for row in rows))
    figure, panels = _panels(3, 3, (WIDTH / 3, 0.9 + len(methods) * (0.07 + 0.12 * len(conditions))))
    thickness = 0.76 / len(conditions)
    offsets = {condition: (place + 0.5) * thickness - 0.38 for place, condition in enumerate(conditions)}
    colours = dict(zip(conditions, cycle(_COLOURS)))
    places = np.array([methods.index(row["method"]) + offsets[row.get("condition", "")] for row in rows])
    legend: dict[str, Artist] = {}
    for axes, (measure, label), stem in zip(panels, _BARS.items(), ("eer", "min_dcf", "min_dcf_raw"), strict=True):
        fills = [colours[row.get("condition", "")] for row in rows]
        bars = axes.barh(places, _values(rows, measure), thickness, color=fills, alpha=0.65)
        legend |= {row["condition"]: bar for row, bar in zip(rows, bars, strict=True) if row.get("condition")}
        axes.hlines(places, _values(rows, f"{stem}_low"), _values(rows, f"{stem}_high"), "black", linewidth=0.8)
        if not np.isnan(published := _values(rows, f"paper_{measure}")).all():
            (legend["paper"],) = axes.plot(published, places, "D", color="black", markerfacecolor="white")
        axes.set(xlabel=label, xlim=(0, None), ylim=(len(methods) - 0.4, -0.6))
        axes.set_yticks(range(len(methods)), methods if axes is panels[0] else [""] * len(methods))
        axes.grid(axis="x")
    if legend:
        figure.legend(legend.values(), legend, loc="outside upper center", ncols=6)
    return figure


def _values(rows: Sequence[Row], name: str) -> Floats:
    """A column, with NaN for its blanks."""
    return np.array([row.get(name) for row in rows], np.float64)


def _families(methods: Sequence[str], family_of: Mapping[str, str]) -> list[tuple[str, list[str]]]:
    """The title and the methods of each DET panel, with no more in a panel than can be told apart."""
    methods, most = [method for method in methods if method not in _IN_EVERY_PANEL], len(_DASHES)
    if len(methods) <= most:
        return [("", methods)]
    panels = []
    for title in [*dict.fromkeys(family_of.values()), "Other systems"]:
        members = [method for method in methods if family_of.get(method, "Other systems") == title]
        panels += [(title, members[start : start + most]) for start in range(0, len(members), most)]
    return panels


def _det(systems: dict[str, Summary], comparison: Comparison) -> Figure:
    curves = {name: probit(np.stack([each.curve.false_alarm, each.curve.miss])) for name, each in systems.items()}
    cheapest = {
        name: int(comparison.costs.of(each.curve.miss, each.curve.false_alarm).argmin())
        for name, each in systems.items()
    }
    # The window holds the EERs and, unless it is at an end of the curves, the usual minDCF.
    eers = probit(np.array([each.metrics.eer_percent / 100 for each in systems.values()])).clip(-3, 0)
    usual = np.median([curves[name][:, point] for name, point in cheapest.items()], axis=0)
    shown = [
        eers.min() - 0.9,
        eers.max() + 0.9,
        *(value + pad for value in usual[abs(usual) < 4] for pad in (-0.3, 0.3)),
    ]
    window = min(shown), max(shown)
    ticks = {float(probit(percent / 100)): f"{percent:g}" for percent in _DET_PERCENTS}
    families = _families(list(systems), comparison.families)
    figure, panels = _panels(len(families), 2, (WIDTH / 2, WIDTH / 2))
    for axes, (title, members) in zip(panels, families, strict=True):
        styles = {name: style for name, style in _IN_EVERY_PANEL.items() if name in systems}
        styles |= dict(zip(members, zip(_COLOURS, _DASHES, strict=False), strict=False))
        axes.plot(window, window, color="0.8", linewidth=0.5)
        lines = [
            axes.plot(*curves[name], color=colour, linestyle=dashes, marker="o", markevery=[cheapest[name]])[0]
            for name, (colour, dashes) in styles.items()
        ]
        if "none" in styles:
            lines[0].set_linewidth(2.2)  # so that it shows beneath a method that changes little
        labels = [f"{name} ({systems[name].metrics.eer_percent:.2f}%)" for name in styles]
        axes.legend(lines, labels, loc="best", handlelength=3.2)
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.set(xlim=window, ylim=window, title=title, xlabel="False alarm rate (%)", ylabel="Miss rate (%)")
        axes.grid()
    return figure


def _distributions(systems: Sequence[Summary]) -> Figure:
    columns = 4 if len(systems) > 9 or len(systems) in (4, 7, 8) else 3
    figure, panels = _panels(len(systems), columns, (WIDTH / columns, 1.35), margin=0.5)
    for axes, system in zip(panels, systems, strict=True):
        shares = system.distributions
        areas = [
            axes.stairs(values, shares.edges, fill=True, color=colour, alpha=0.55, linewidth=0)
            for values, colour in ((shares.nontargets, _COLOURS[1]), (shares.targets, _COLOURS[0]))
        ]
        axes.axvline(system.metrics.threshold, color="black", linestyle=":", linewidth=0.8)
        axes.set_title(system.method, y=1)
        axes.set_xlim(shares.edges[0], shares.edges[-1])
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_visible(False)
        axes.spines[["left", "top", "right"]].set_visible(False)
    figure.legend(areas, ["impostor trials", "target trials"], loc="outside upper center", ncols=2)
    figure.supxlabel("Score", fontsize="medium")
    return figure


def _bayes_error(systems: Sequence[Summary], comparison: Comparison) -> Figure:
    figure, (axes,) = _panels(1, 1, (WIDTH / 2, 2.6))
    lines = []
    for system, colour in zip(systems, cycle(_COLOURS)):
        actual, least = np.asarray(system.bayes_errors)
        lines += axes.plot(PRIOR_LOG_ODDS, actual, color=colour)
        axes.plot(PRIOR_LOG_ODDS, least, color=colour, linestyle="--", linewidth=0.8)
    for costs in comparison.all_costs:
        axes.axvline(-costs.bayes_threshold, color="black", linestyle=":", linewidth=0.8)
    axes.legend(lines, [system.method for system in systems], loc="best")
    axes.set(xlabel="Prior log odds", ylabel="Normalized Bayes error", xlim=PRIOR_LOG_ODDS[[0, -1]], ylim=(0, 1.2))
    axes.grid()
    return figure


def _sweep(sweep: str, comparison: Comparison) -> Figure:
    rows = sorted((row for row in comparison.sweep_rows() if row["sweep"] == sweep), key=lambda row: row["x"])
    series = list(dict.fromkeys(point.series for point in comparison.sweep if point.sweep == sweep))
    # A sweep does not say which condition it is of, so it gets baselines only if there is one condition.
    systems = comparison.systems_of(comparison.conditions[0]) if len(comparison.conditions) == 1 else {}
    figure, panels = _panels(2, 2, (WIDTH / 2, 2.5), margin=0.4)
    legend: dict[str, Artist] = {}
    for axes, (measure, label) in zip(panels, _MEASURES.items(), strict=True):
        for name, colour, marker in zip(series, cycle(_COLOURS), cycle(_MARKERS)):
            for column, suffix, dashes, fill in ((measure, "", "-", colour), (f"paper_{measure}", ", paper", ":", "w")):
                points = [
                    (row["x"], row[column]) for row in rows if row["series"] == name and row.get(column) is not None
                ]
                if points:
                    (legend[name + suffix],) = axes.plot(
                        *zip(*points, strict=True), color=colour, marker=marker, linestyle=dashes, markerfacecolor=fill
                    )
        for name, dashes in (("none", "--"), ("t", "-.")):
            if name in systems:
                level = getattr(systems[name].metrics, measure)
                legend[name] = axes.axhline(level, color="0.5", linestyle=dashes, linewidth=0.8, zorder=1)
        if sweep == "cohort-size":
            axes.set_xscale("log")
            sizes = _spaced(sorted({row["x"] for row in rows}))
            axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
            axes.xaxis.set_minor_locator(NullLocator())
        axes.set(xlabel=SWEEP_SETTINGS[sweep], ylabel=label)
        axes.grid()
    columns = len(legend) if len(legend) <= 7 else 5
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=columns)
    return figure


def _spaced(sizes: Sequence[float]) -> list[float]:
    """Those of the rising sizes whose labels fit on a logarithmic axis."""
    least_ratio = (sizes[-1] / sizes[0]) ** (1 / 12)
    kept = [sizes[-1]]
    for size in reversed(sizes[:-1]):
        if kept[-1] / size >= least_ratio:
            kept.append(size)
    return kept
