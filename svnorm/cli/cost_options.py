"""The options that set the detection cost."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from svnorm.cli.options import POSITIVE, Number
from svnorm.evaluation.metrics import NAMED_COSTS, PRIMARY_COSTS, Costs

_PROBABILITY = Number(min=0, max=1, min_open=True, max_open=True)


def cost_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options below. They reach it as one argument, `all_costs`, a list of one or more."""

    @click.option(
        "--cost-set",
        type=click.Choice([*NAMED_COSTS, *PRIMARY_COSTS], case_sensitive=False),
        multiple=True,
        default=["sre02"],
        help=" ".join(f"{name}: {costs}." for name, costs in NAMED_COSTS.items())
        + " sre16: P_target 0.01 and 0.005, and sre21: 0.01 and 0.05, with both costs 1.",
    )
    @click.option(
        "--p-target", type=_PROBABILITY, multiple=True, help="The prior of a target trial, in place of the set's."
    )
    @click.option("--c-miss", type=POSITIVE, multiple=True, help="The cost of a miss, in place of the set's.")
    @click.option("--c-fa", type=POSITIVE, multiple=True, help="The cost of a false alarm, in place of the set's.")
    @functools.wraps(command)
    def with_costs(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in ("cost_set", "p_target", "c_miss", "c_fa")}
        given["cost_set"] = [
            costs for name in given["cost_set"] for costs in PRIMARY_COSTS.get(name) or [NAMED_COSTS[name]]
        ]
        command(all_costs=_paired({name: values for name, values in given.items() if values}), **arguments)

    return with_costs


def _paired(given: dict[str, tuple[Any, ...]]) -> list[Costs]:
    """Repeated options go together in order, and an option that is given once holds for all."""
    repeated = {name: len(values) for name, values in given.items() if len(values) > 1}
    if len(set(repeated.values())) > 1:
        counts = " and ".join(f"--{name.replace('_', '-')} {count} times" for name, count in repeated.items())
        raise click.UsageError(f"found {counts}. Give each cost option once, or as often as the others.")
    all_costs = []
    for place in range(max(repeated.values(), default=1)):
        chosen = {name: values[place if name in repeated else 0] for name, values in given.items()}
        all_costs.append(replace(chosen.pop("cost_set"), **chosen))
    return list(dict.fromkeys(all_costs))
