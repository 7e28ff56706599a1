"""A user's own method: a function whose parameters name the arrays that it needs.

One that takes `scores` returns normalized scores. Any other returns a cohort for each model, which T-norm then uses.
"""

import hashlib
import inspect
import runpy
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from svnorm import limits
from svnorm.arrays import Bools, Floats, Ints
from svnorm.cohorts.selection import Chooser, Selection
from svnorm.errors import InputError, some
from svnorm.methods.method import CohortRule, Method
from svnorm.norm.formulas import Formula, Normalized, T
from svnorm.norm.inputs import NormInputs, needed, needed_in_full
from svnorm.tables.positional import as_members
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores, required_grid

Function: TypeAlias = Callable[..., Any]

_SCORE_TABLES = ("t_scores", "z_scores", "zt_scores")
_SCORE_PARAMETERS = ("scores", *_SCORE_TABLES, "allowed", "top")
# Each parameter of a function that chooses cohorts, and the file of a recipe that it comes from.
_COHORT_PARAMETERS = {
    "z_scores": "z_scores",
    "zt_scores": "zt_scores",
    "enroll_scores": "on_enroll",
    "own_scores": "on_self",
    **dict.fromkeys(["vectors", "allowed", "size"], "models"),
}


def load_own_method(argument: str) -> Method:
    """From FILE.py:FUNCTION. The file is run, as Python's import would run it."""
    file, _, name = argument.rpartition(":")
    if not Path(file).is_file():
        raise InputError(f"{file}, which should hold the method {name!r}, does not exist")
    function = _run(file, partial(runpy.run_path, file)).get(name)
    if not inspect.isfunction(function):
        raise InputError(f"{file} has no function {name!r}")
    checksum = hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return replace(own_method(function, name), source=argument, checksum=checksum)


def own_method(function: Function, name: str = "") -> Method:
    if not callable(function):
        raise InputError(f"a method is a name or a function, not {function!r}")
    name = name or getattr(function, "__name__", "own")
    parameters = inspect.signature(function).parameters
    known = _SCORE_PARAMETERS if "scores" in parameters else tuple(_COHORT_PARAMETERS)
    if unknown := [its for its, given in parameters.items() if its not in known and given.default is given.empty]:
        raise InputError(f"the method {name} takes {some(unknown)}. Its parameters must be among {', '.join(known)}.")
    wanted = [its for its in known if its in parameters]
    if "scores" in wanted:
        needs = tuple(table for table in _SCORE_TABLES if table in wanted)
        if "allowed" in wanted and "t_scores" not in needs:
            raise InputError(f"the method {name} takes allowed, which goes with t_scores")
        options = ("top",) if "top" in wanted else ()
        formula = Formula(name, partial(_normalize, function, name, wanted), (*needs, *options), options)
        return Method(name, "", "", formula, sweep="top" if options else "")
    needs = tuple(dict.fromkeys(["models", *(_COHORT_PARAMETERS[its] for its in wanted)]))
    return Method(name, "", "", T, CohortRule(name, partial(_chooser, function, name, wanted), needs), sweep="size")


def _run(name: str, call: Callable[[], Any]) -> Any:
    """A fault in the user's code is bad input, and its traceback is what the user needs."""
    try:
        return call()
    except Exception as error:
        raise InputError(f"{name} failed:\n{traceback.format_exc(limit=-2).rstrip()}") from error


def _call(function: Function, name: str, wanted: list[str], makers: Mapping[str, Callable[[], Any]]) -> Any:
    arguments = {parameter: makers[parameter]() for parameter in wanted}
    return _run(f"the method {name}", lambda: function(**arguments))


def _are_strangers(down: Roster, across: Roster) -> Bools:
    return np.asarray(down.speakers_or_ids[:, None] != across.speakers_or_ids)


def _normalize(function: Function, name: str, wanted: list[str], raw: PairScores, inputs: NormInputs) -> Normalized:
    models, tests, trials = raw.models, raw.tests, raw.trials
    limits.check_matrix_size(len(models), len(tests), limits.CELLS_IN_MEMORY, f"{name} takes the scores as a matrix.")
    tables = {its: needed_in_full(getattr(inputs, its), its) for its in _SCORE_TABLES if its in wanted}
    pool = next((tables[its].models for its in ("t_scores", "zt_scores") if its in tables), Roster.of([]))
    impostors = next((tables[its].tests for its in ("z_scores", "zt_scores") if its in tables), Roster.of([]))
    allowed = _are_strangers(models, pool)
    if "t_scores" in wanted and "allowed" not in wanted and not allowed.all():
        raise InputError(f"the pool holds claimants, so the method {name} must take `allowed` and leave them out")

    def on_impostors(table: str, rows: Roster) -> Floats:
        cells = required_grid(tables[table], rows, impostors, own_needed=False).T
        return np.where(_are_strangers(rows, impostors), cells, np.nan)

    makers: dict[str, Callable[[], Any]] = {
        "scores": lambda: raw.grid(np.arange(len(models)), np.arange(len(tests))).T,
        "t_scores": lambda: required_grid(tables["t_scores"], pool, tests).T.copy(),
        "z_scores": lambda: on_impostors("z_scores", models),
        "zt_scores": lambda: on_impostors("zt_scores", pool),
        "allowed": lambda: allowed,
        "top": lambda: needed(inputs.top, "--top"),
    }
    result = np.asarray(_call(function, name, wanted, makers))
    if result.shape != (len(models), len(tests)) or result.dtype.kind not in "fiu":
        raise InputError(f"the method {name} must return numbers in the shape of `scores`, not {result.shape}")
    values = result[trials.model_rows, trials.test_rows].astype(np.float64)
    if not np.isfinite(values).all():
        raise InputError(
            f"the method {name} gave NaN or infinity for {trials.describe(int(np.isfinite(values).argmin()))}"
        )
    return Normalized(values, models_scored=len(pool) if "t_scores" in wanted else 0)


def _chooser(function: Function, name: str, wanted: list[str], selection: Selection) -> Chooser:
    claimants, pool = selection.models.find(selection.claimants.ids), selection.pool_rows
    place_of = {int(row): place for place, row in enumerate(claimants)}
    allowed = np.zeros((len(claimants), len(pool)), bool)
    for place, row in enumerate(claimants):
        allowed[place, selection.eligible(row)] = True

    def vectors() -> tuple[Floats, Floats]:
        everyone = needed(selection.supervectors, "archives as --targets and --pool")(selection.models)
        return everyone[claimants], everyone[pool]

    @cache
    def cohorts_of(size: int) -> Ints:
        makers: dict[str, Callable[[], Any]] = {
            "z_scores": lambda: selection.speech.on(pool, claimants).T,
            "zt_scores": lambda: selection.speech.on(pool, pool).T,
            "enroll_scores": lambda: selection.speech.on(claimants, pool).T,
            "own_scores": lambda: selection.speech.own(claimants),
            "vectors": vectors,
            "allowed": allowed.copy,
            "size": lambda: size,
        }
        members = as_members(_call(function, name, wanted, makers), len(pool), f"the result of {name}")
        if members.shape != (len(claimants), size):
            raise InputError(f"the method {name} must return the shape {len(claimants), size}, not {members.shape}")
        if not np.take_along_axis(allowed, members, axis=1).all():
            raise InputError(f"the method {name} chose a model that a claimant may not have. Let it take `allowed`.")
        return members

    return lambda claimant, candidates, size: cohorts_of(size)[place_of[claimant]]
