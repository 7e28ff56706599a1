"""Archives of cohorts and clusters."""

from pathlib import Path

import numpy as np

from svnorm.errors import InputError
from svnorm.io.archive import Archive, Output, create_archive
from svnorm.io.hdf5 import is_hdf5
from svnorm.io.list_layout import split_line
from svnorm.io.text import name_of, read_lines
from svnorm.tables.groups import GIVEN, Clusters, Cohorts
from svnorm.tables.roster import Roster

_COHORT_DETAILS = ("method", "space", "same_gender", "seed")
_CLUSTER_PARTS = ("labels", "in_pool", "clustered", "nearest")


def read_cohorts(path: Path) -> Cohorts:
    """From an archive, or from the lines that `dump` prints of one."""
    if not is_hdf5(path):
        return _cohorts_in_text(path)
    archive = Archive(path, "cohorts")
    details = {name: archive.details[name] for name in _COHORT_DETAILS}
    return Cohorts(
        archive.roster("claimants"), archive.roster("pool"), archive.read("members"), source=str(path), **details
    )


def _cohorts_in_text(path: Path) -> Cohorts:
    members_of: dict[str, list[str]] = {}
    for number, line in read_lines(path):
        claimant, *members = split_line(line, None)
        size = len(next(iter(members_of.values()), members))
        if len(members) < 2:
            problem = f"expected 'claimant member member ...', divided by spaces, found {line[:200]!r}"
        elif len(members) != size:
            problem = f"this cohort has {len(members)} members, and the first has {size}. Give all the same size"
        elif len(set(members)) < size:
            problem = f"the cohort of {claimant!r} has a member twice"
        elif members_of.setdefault(claimant, sorted(members)) != sorted(members):
            problem = f"{claimant!r} has another cohort on an earlier line"
        else:
            continue
        raise InputError(f"{name_of(path)}, line {number}: {problem}")
    if not members_of:
        raise InputError(f"{name_of(path)} is empty: it holds no cohorts")
    names = np.array(list(members_of.values()), object)
    pool = Roster.of(sorted(set(names.ravel())))
    return Cohorts(
        Roster.of(members_of), pool, pool.find(names.ravel()).reshape(names.shape), GIVEN, source=name_of(path)
    )


def write_cohorts(output: Output, cohorts: Cohorts) -> None:
    with create_archive(output, "cohorts") as writer:
        writer.put_roster("claimants", cohorts.claimants, split_by_shards=True)
        writer.put_roster("pool", cohorts.pool)
        writer.append("members", cohorts.members)
        writer.details.update({name: getattr(cohorts, name) for name in _COHORT_DETAILS})


def read_clusters(path: Path) -> Clusters:
    archive = Archive(path, "clusters")
    labels, in_pool, clustered, nearest = map(archive.read, _CLUSTER_PARTS)
    representative, space = archive.details["representative"], archive.details["space"]
    return Clusters(archive.roster("models"), labels, in_pool, clustered, nearest, representative, space, str(path))


def write_clusters(output: Output, clusters: Clusters) -> None:
    with create_archive(output, "clusters") as writer:
        writer.put_roster("models", clusters.models)
        for name in _CLUSTER_PARTS:
            writer.put(name, getattr(clusters, name))
        writer.details.update(representative=clusters.representative, space=clusters.space)
