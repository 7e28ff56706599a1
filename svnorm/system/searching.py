"""Whose files an identification opens."""

from typing import Any

import numpy as np

from svnorm.arrays import Bools, spans
from svnorm.system.census import Roll
from svnorm.system.index import worth_searching
from svnorm.system.snapshot import Snapshot
from svnorm.tables.roster import Roster

FEWEST_OF_A_KIND = 12


def files_to_search(
    system: Snapshot, roll: Roll, tests: Any, best: int, top_clusters: int | None
) -> tuple[list[str], Bools]:
    """The files, and which of them each test needs: (tests, files)."""
    if top_clusters is not None:
        wanted = worth_searching(system, roll.files, tests, top_clusters)
        columns = np.flatnonzero(wanted.any(axis=0))
        return [roll.files[column] for column in columns], wanted[:, columns]
    if roll.pack.vectors.size == 0:
        return roll.files, np.ones((len(tests), len(roll.files)), bool)
    first = system.subsystems[0]
    scorer = first.pool.with_parameters(Roster.of([]), roll.pack.vectors).scorer(tests, first.top_c, 1)
    count = max(2 * best, FEWEST_OF_A_KIND)
    shortlists = [roll.likeliest(scores, count) for rows in spans(len(tests), 32) for scores in scorer[rows]]
    files = Roster.of(sorted(set().union(*shortlists)))
    wanted = np.zeros((len(tests), len(files)), bool)
    for row, shortlist in zip(wanted, shortlists, strict=True):
        row[files.find(np.array(shortlist, object))] = True
    return list(files.ids), wanted
