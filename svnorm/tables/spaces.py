"""A space names all that gives scores their scale, so that scores of different scales are never mixed.

It is a line of words. The first names the UBM or embedding space, and any normalization. Each other word is a setting,
as `name=value`. Text scores have no space, and older files name fewer settings: what is not named fits anything.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from svnorm.errors import InputError
from svnorm.tables.roster import Roster, digest

CALIBRATED_SPACE = "calibrated"  # Log-likelihood ratios have one scale, whatever they were made from.


class InSpace(Protocol):
    @property
    def space(self) -> str: ...

    @property
    def source(self) -> str: ...


def base_of(space: str) -> str:
    return space.partition(" ")[0]


def settings_of(space: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in space.split()[1:])


def extended(space: str, suffix: str = "", **settings: object) -> str:
    """With more in its first word, and more settings. A setting that is None or empty is left out."""
    if not space:
        return ""
    added = {name.replace("_", "-"): value for name, value in settings.items() if value not in (None, "")}
    words = [f"{name}={value}" for name, value in {**settings_of(space), **added}.items()]
    return " ".join([base_of(space) + suffix, *words])


def without(space: str, *settings: str) -> str:
    """It then fits any value of these settings."""
    return " ".join(word for word in space.split() if word.partition("=")[0] not in settings)


def id_of(roster: Roster) -> str:
    """It stands for these models or utterances in any order. It is empty if they have no digests."""
    return f"{digest(np.sort(roster.digests)):016x}" if roster.digests.all() else ""


def difference(first: str, second: str) -> str | None:
    """What keeps two spaces apart, in words for a message."""
    if not first or not second:
        return None
    causes = []
    if base_of(first) != base_of(second):
        causes.append(f"different UBMs, embedding spaces or methods ({base_of(first)} and {base_of(second)})")
    ours, theirs = settings_of(first), settings_of(second)
    clashes = [
        f"{name} is {value} and {theirs[name]}" for name, value in ours.items() if theirs.get(name, value) != value
    ]
    if clashes:
        causes.append(f"different settings ({'; '.join(clashes)})")
    return ", with ".join(causes) or None


def common_space(tables: Sequence[InSpace]) -> str:
    """The space of the first table that has one. All the others must fit it, and each other."""
    known = list({table.space: table for table in tables if table.space}.values())
    for number, table in enumerate(known):
        for earlier in known[:number]:
            if cause := difference(table.space, earlier.space):
                raise InputError(f"{table.source} and {earlier.source} come from {cause}. Make both in the same way.")
    return known[0].space if known else ""
