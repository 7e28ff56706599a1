"""The calibration of the default neural model, which fitting/neural_calibration.py wrote."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.expected import ExpectedErrors
from svnorm.tables.spaces import base_of, extended

NUMBERS = files("svnorm.evaluation") / "shipped.json"
HALF_TRUSTED_POOL = 10  # A small pool's statistics are noisy, so they count by size / (size + this).


def has_shipped_calibration(space: str) -> bool:
    return bool(base_of(space).partition("+")[0] == _numbers()["space"])


def is_shipped_calibration(calibration: Calibration) -> bool:
    """Return False once the calibration has been fitted to, and measured on, a user's trials."""
    return calibration.expected is not None and calibration.expected.basis == _numbers()["basis"]


def shipped_calibration(pool_size: int) -> Calibration:
    return calibration_from(_numbers(), pool_size)


def calibration_from(numbers: dict[str, Any], pool_size: int) -> Calibration:
    """Between the fit without a pool and the fit with one."""
    trust = pool_size / (pool_size + HALF_TRUSTED_POOL)
    alone, pooled = numbers["alone"], numbers["pooled"]

    def between(first: Any, second: Any) -> Any:
        return (1 - trust) * np.asarray(first) + trust * np.asarray(second)

    names = list((pooled if pool_size else alone)["weights"])
    weights = between([alone["weights"].get(name, 0) for name in names], [pooled["weights"][name] for name in names])
    misses, false_accepts = (between(alone[name], pooled[name]) for name in ("misses", "false_accepts"))
    expected = ExpectedErrors(
        np.array(numbers["thresholds"]), misses, false_accepts, numbers["nontargets"], numbers["basis"]
    )
    offset = float(between(alone["offset"], pooled["offset"]))
    # Numbers that are still being fitted have no space yet.
    space = extended(numbers.get("space", ""), "+learned" if pool_size else "", center="false", compensate="true")
    return Calibration(weights, offset, 0.5, (space,), terms=tuple(names[1:]), expected=expected)


@cache
def _numbers() -> dict[str, Any]:
    return dict(json.loads(NUMBERS.read_text(encoding="utf-8")))
