"""A comparison as tables for people, in a terminal or on the page."""

from collections.abc import Sequence
from dataclasses import replace

from svnorm.evaluation.bootstrap import FEWEST_SPEAKERS
from svnorm.evaluation.comparison import Comparison, Row
from svnorm.evaluation.group_table import group_table
from svnorm.evaluation.sweep_points import SWEEP_SETTINGS
from svnorm.evaluation.text_table import Column, Table, table_of
from svnorm.evaluation.trial_counts import build_count_columns


def _columns(comparison: Comparison) -> list[Column]:
    def versus(heading: str, stem: str) -> list[Column]:
        # A baseline's name may hold anything, so it is a key and no part of the form.
        return [Column(f"{heading} vs {name}", "", stem == "eer", f"{stem}_vs_{name}") for name in comparison.baselines]

    other_costs = []
    for number, costs in enumerate(comparison.all_costs[1:], 2):
        other_costs.append(Column(f"minDCF at {costs}", f"{{min_dcf_{number}:.3f}}"))
        other_costs.append(_interval(f"min_dcf_{number}", 3))
    return [
        Column("method", "{method}"),
        Column("back end", "{back_end}"),
        Column("fitted on these trials", "{fitted_on_trials}"),
        Column("cohort", "{cohort_size:.0f}"),
        Column("EER %", "{eer_percent:.2f}"),
        replace(_interval("eer", 2), in_terminal=True),
        Column("paper EER %", "{paper_eer_percent:.2f}"),
        *versus("EER", "eer"),
        Column("minDCF", "{min_dcf:.3f}"),
        replace(_interval("min_dcf", 3), in_terminal=True),
        Column("raw minDCF", "{min_dcf_raw:.4f}"),
        _interval("min_dcf_raw", 4),
        Column("paper minDCF", "{paper_min_dcf_raw:.4f}"),
        *versus("minDCF", "min_dcf"),
        *other_costs,
        Column("mean minDCF", "{min_primary:.3f}"),
        _interval("min_primary", 3),
        Column("actual DCF", "{act_dcf:.3f}"),
        Column("mean actual DCF", "{act_primary:.3f}"),
        Column("NIST equalized EER %", "{nist_eer_percent:.2f}"),
        Column("NIST minimum primary", "{nist_min_primary:.3f}"),
        Column("NIST actual primary", "{nist_act_primary:.3f}"),
        Column("Cllr", "{cllr:.3f}"),
        Column("models scored", "{models_scored:.1f}", in_terminal=False),
        Column("Δ", "{delta:.3g}", in_terminal=False),
        Column("normal %", "{normal_percent:.1f}"),
        Column("paper normal %", "{paper_normal_percent:.1f}"),
        Column("Jarque-Bera", "{jarque_bera:.0f}", in_terminal=False),
    ]


def _interval(stem: str, digits: int) -> Column:
    return Column("95% interval", f"{{{stem}_low:.{digits}f}} to {{{stem}_high:.{digits}f}}", in_terminal=False)


def result_tables(comparison: Comparison, in_terminal: bool) -> list[Table]:
    """A table for each condition."""
    tables, all_rows = [], comparison.result_rows()
    for condition in comparison.conditions:
        rows = [row for row in all_rows if row.get("condition", "") == condition]
        columns = [column for column in _columns(comparison) if column.in_terminal or not in_terminal]
        columns += build_count_columns(rows)
        caption = (
            f"{_span(rows, 'num_target')} target and {_span(rows, 'num_nontarget')} nontarget trials. "
            f"minDCF at {comparison.costs}."
        )
        if any(row["eer_low"] is None for row in rows):
            caption += f" Intervals need target trials of {FEWEST_SPEAKERS} speakers."
        tables.append(table_of(f"{condition}: {caption}" if condition else caption, columns, rows))
    return tables


def group_tables(comparison: Comparison) -> list[Table]:
    all_rows = comparison.group_rows()
    by_condition = {
        name: [row for row in all_rows if row.get("condition", "") == name] for name in comparison.conditions
    }
    return [group_table(rows, comparison.costs, condition) for condition, rows in by_condition.items() if rows]


def _span(rows: Sequence[Row], name: str) -> str:
    counts = [row[name] for row in rows]
    lowest, highest = min(counts), max(counts)
    return f"{lowest:,}" if lowest == highest else f"{lowest:,} to {highest:,}"


def sweep_tables(comparison: Comparison) -> dict[str, Table]:
    """The EERs of each sweep, with a row for each setting and a column for each series."""
    tables, all_rows = {}, comparison.sweep_rows()
    for sweep, setting in SWEEP_SETTINGS.items():
        rows = [row for row in all_rows if row["sweep"] == sweep]
        cells = {(row["x"], row["series"]): _beside_the_paper(row) for row in rows}
        series = list(dict.fromkeys(name for _, name in cells))
        settings = sorted({x for x, _ in cells})
        body = [[f"{x:g}", *(cells.get((x, name), "") for name in series)] for x in settings]
        beside = ", with the paper's in brackets" if any("paper_eer_percent" in row for row in rows) else ""
        if rows:
            tables[sweep] = Table(f"EER % in the {sweep} sweep{beside}.", [setting, *series], body)
    return tables


def _beside_the_paper(row: Row) -> str:
    parts = Column("", "({paper_eer_percent:.2f})"), Column("", "{eer_percent:.2f}")
    return " ".join(part.cell(row) for part in parts).strip()
