"""The figures of groups of trials, as a table for people."""

from collections.abc import Sequence
from typing import Any

from svnorm.evaluation.metrics import Costs
from svnorm.evaluation.text_table import Column, Table, table_of
from svnorm.evaluation.trial_counts import build_count_columns


def _rate(heading: str, stem: str) -> Column:
    return Column(heading, f"{{{stem}_percent:.2f}} ({{{stem}_low:.2f}} to {{{stem}_high:.2f}})")


_COLUMNS = [
    Column("group", "{group}"),
    Column("method", "{method}"),
    Column("targets", "{num_target}"),
    Column("nontargets", "{num_nontarget}"),
    Column("EER %", "{eer_percent:.2f}"),
    Column("95% interval", "{eer_low:.2f} to {eer_high:.2f}"),
    Column("minDCF", "{min_dcf:.3f}"),
    Column("95% interval", "{min_dcf_low:.3f} to {min_dcf_high:.3f}"),
    _rate("miss % at E", "miss_at_eer"),
    _rate("false alarm % at E", "false_alarm_at_eer"),
    _rate("miss % at D", "miss_at_min_dcf"),
    _rate("false alarm % at D", "false_alarm_at_min_dcf"),
]


def group_table(rows: Sequence[dict[str, Any]], costs: Costs, condition: str = "") -> Table:
    caption = f"By group. minDCF at {costs}. E and D are the thresholds of the EER and the minDCF of all the trials."
    columns = [*_COLUMNS, *build_count_columns(rows)]
    return table_of(f"{condition}: {caption}" if condition else caption, columns, rows)
