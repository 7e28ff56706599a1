"""Archives of UBMs, their statistics, whitenings and speaker models."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from svnorm.arrays import Ints, Sliceable, SomeRows, Stacked
from svnorm.backends.base import Models, StoredModels
from svnorm.backends.gmm.models import UBM_ARRAYS
from svnorm.backends.gmm.supervectors import Whitening
from svnorm.backends.gmm.ubm import Statistics, Ubm
from svnorm.backends.registry import BACK_ENDS
from svnorm.errors import InputError
from svnorm.io.archive import Archive, ArchiveWriter, Output, check_shards, create_archive
from svnorm.tables.roster import Roster
from svnorm.tables.spaces import common_space

_WHITENING_PARTS = ("mean", "directions", "shrinkage")


def read_ubm(path: Path) -> Ubm:
    return ubm_in(Archive(path, "ubm"))


def ubm_in(archive: Archive) -> Ubm:
    weights, means, variances = (archive.read(f"ubm/{name}") for name in UBM_ARRAYS)
    return Ubm(weights, means, variances, archive.details["feature_settings"])


def write_ubm(output: Output, ubm: Ubm) -> None:
    with create_archive(output, "ubm") as writer:
        put_ubm(writer, ubm)


def put_ubm(writer: ArchiveWriter, ubm: Ubm) -> None:
    for name in UBM_ARRAYS:
        writer.put(f"ubm/{name}", getattr(ubm, name))
    writer.details.update(space=ubm.id, feature_settings=dict(ubm.settings))


def write_statistics(output: Output, statistics: Statistics, ubm: Ubm) -> None:
    with create_archive(output, "ubm-stats") as writer:
        writer.details["space"] = ubm.id
        for name, value in vars(statistics).items():
            writer.append(name, np.asarray(value)[None])


def read_statistics(paths: Sequence[Path], ubm: Ubm) -> Statistics:
    """The sum of the statistics, which must all be of this UBM."""
    archives = [Archive(path, "ubm-stats") for path in paths]
    check_shards(archives)
    seen: dict[str, Path] = {}
    for archive in archives:
        if archive.details["space"] != ubm.id:
            raise InputError(f"{archive.path} holds statistics of another UBM. Run acc-ubm-stats on this one.")
        if archive.content_id in seen and archive.read("frames").any():
            raise InputError(f"{archive.path} and {seen[archive.content_id]} are the same statistics. Give them once.")
        seen[archive.content_id] = archive.path
    names = ("frames", "log_likelihood", "counts", "sums")
    return Statistics(*(np.sum([archive.read(name).sum(axis=0) for archive in archives], axis=0) for name in names))


def read_models(paths: Sequence[Path]) -> Models:
    return models_in([Archive(path, "models") for path in paths])


def models_in(archives: Sequence[Archive]) -> Models:
    first = archives[0]
    common_space([SimpleNamespace(space=archive.details["space"], source=str(archive.path)) for archive in archives])
    rosters = [archive.roster("models") for archive in archives]
    roster, kept = Roster.union(rosters, "model"), _first_copies(rosters)

    def stacked(name: str) -> Sliceable:
        whole = Stacked([archive.dataset(name) for archive in archives])
        return whole if len(kept) == whole.shape[0] else SomeRows(whole, kept)

    names = [name for name in first.dataset_names() if not name.startswith("models/")]
    own = {name: stacked(name) for name in names if first.is_split_by_shards(name)}
    shared = {name: first.read(name) for name in names if name not in own}
    source = " and ".join(str(archive.path) for archive in archives)
    back_end = first.details["back_end"]
    if back_end not in BACK_ENDS:
        raise InputError(f"{first.path} holds {back_end} models, which this svnorm does not know. Upgrade svnorm.")
    return BACK_ENDS[back_end].from_stored(StoredModels(roster, own, shared, first.details, source))


def _first_copies(rosters: Sequence[Roster]) -> Ints:
    """A model that is in two archives, as the targets of a closed set are, counts once."""
    if len(rosters) == 1:
        return np.arange(len(rosters[0]))
    return np.sort(np.unique(np.concatenate([roster.ids for roster in rosters]), return_index=True)[1])


def write_models(output: Output, batches: Iterable[Models]) -> None:
    with create_archive(output, "models") as writer:
        put_models(writer, batches)


def put_models(writer: ArchiveWriter, batches: Iterable[Models]) -> None:
    rosters = []
    for models in batches:
        stored = models.stored()
        rosters.append(stored.roster)
        for name, rows in stored.own.items():
            writer.append(name, rows[:])
    for name, values in stored.shared.items():
        writer.put(name, values)
    writer.details.update(stored.details, back_end=models.kind, space=models.space)
    if models.notes:
        writer.details["notes"] = dict(models.notes)
    writer.put_roster("models", Roster.joined(rosters, "model"), split_by_shards=True)


def read_whitening(path: Path) -> Whitening:
    archive = Archive(path, "whitening")
    mean, directions, shrinkage = map(archive.read, _WHITENING_PARTS)
    power, top_components, relevance = (
        archive.details[name] for name in ("posterior_power", "top_components", "relevance")
    )
    return Whitening(ubm_in(archive), power, mean, directions, shrinkage, top_components, relevance)


def write_whitening(output: Output, whitening: Whitening) -> None:
    with create_archive(output, "whitening") as writer:
        put_ubm(writer, whitening.ubm)
        for name in _WHITENING_PARTS:
            writer.put(name, getattr(whitening, name))
        writer.details.update(
            space=whitening.id,
            posterior_power=whitening.power,
            top_components=whitening.top_components,
            relevance=whitening.relevance,
        )
