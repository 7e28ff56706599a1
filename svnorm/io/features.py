"""Archives of features and of embeddings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Floats, Stacked
from svnorm.backends.cosine import Embeddings
from svnorm.errors import InputError
from svnorm.io.archive import Archive, ArchiveWriter, Output, create_archive
from svnorm.tables.features import Features
from svnorm.tables.roster import Roster, digest

WRITE_FRAMES = 1 << 15

PutExtra = Callable[[ArchiveWriter], None]  # adds to an archive once its utterances are written


def read_features(paths: Sequence[Path]) -> Features:
    parts = [features_in(Archive(path, "features")) for path in paths]
    for part in parts[1:]:
        part.check_settings(parts[0].settings, parts[0].source)
    source = " and ".join(part.source for part in parts)
    roster = Roster.union([part.roster for part in parts], "utterance")  # One that is in two archives counts once.
    if len(roster) == 0:
        raise InputError(f"found 0 frames in {source}, and at least one utterance is needed")
    frames = Stacked([part.frames for part in parts])
    starts = np.empty(len(roster), np.int64)
    for part, first_frame in zip(parts, frames.starts, strict=False):
        starts[roster.find(part.roster.ids)] = first_frame + part.starts
    return Features(roster, frames, starts, parts[0].settings, source)


def features_in(archive: Archive) -> Features:
    settings = archive.details["feature_settings"]
    return Features.consecutive(archive.roster("utterances"), archive.dataset("frames"), settings, str(archive.path))


def described(ids: Sequence[str], matrices: Sequence[Floats]) -> Roster:
    return Roster.of(ids, frames=list(map(len, matrices)), digests=list(map(digest, matrices)))


def write_features(
    output: Output,
    utterances: Iterable[tuple[str, Floats]],
    known: Roster,
    settings: Mapping[str, Any],
    put_extra: PutExtra | None = None,
) -> Roster:
    """Stream matrices to an archive. `known` gives speakers and genders, and `settings` holds the dimension."""
    with create_archive(output, "features") as writer:
        writer.details["feature_settings"] = dict(settings)
        written = []
        for batch in _batched(utterances):
            writer.append("frames", np.concatenate([frames for _, frames in batch]))
            written.append(described([name for name, _ in batch], [frames for _, frames in batch]))
        writer.append("frames", np.empty((0, settings["dimension"]), np.float32))  # A shard may have no frames.
        roster = Roster.joined(written or [Roster.of([])], "utterance").informed_by(known, "utterance")
        roster = replace(roster, speakers=roster.speakers_or_ids)
        writer.put_roster("utterances", roster, split_by_shards=True)
        if put_extra:
            put_extra(writer)
    return roster


def _batched(utterances: Iterable[tuple[str, Floats]]) -> Iterable[list[tuple[str, Floats]]]:
    batch, frames = [], 0
    for utterance in utterances:
        batch.append(utterance)
        frames += len(utterance[1])
        if frames >= WRITE_FRAMES:
            yield batch
            batch, frames = [], 0
    if batch:
        yield batch


def read_embeddings(paths: Sequence[Path]) -> Embeddings:
    archives = [Archive(path, "embeddings") for path in paths]
    parts = [archive.read("vectors") for archive in archives]
    source = " and ".join(map(str, paths))
    vectors = joined_vectors(parts, source)
    origins = {archive.details.get("origin", "") for archive in archives}
    if len(origins) > 1:
        raise InputError(f"{source} come from different networks, UBMs or whitenings. Make them with the same one.")
    roster = Roster.joined([archive.roster("utterances") for archive in archives], "utterance")
    return Embeddings(roster, vectors, source, origins.pop())


def joined_vectors(parts: Sequence[Floats], source: str) -> Floats:
    """The rows of several files as one matrix. A single file's are not copied."""
    dimensions = [part.shape[1] for part in parts]
    if len(set(dimensions)) > 1:
        raise InputError(f"{source} differ in dimension: {' and '.join(map(str, dimensions))}")
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def write_embeddings(output: Output, batches: Iterable[Embeddings], put_extra: PutExtra | None = None) -> None:
    with create_archive(output, "embeddings") as writer:
        rosters = []
        for batch in batches:
            writer.append("vectors", batch.vectors)
            writer.details["origin"] = batch.origin
            rosters.append(batch.roster)
        writer.put_roster("utterances", Roster.joined(rosters, "utterance"), split_by_shards=True)
        if put_extra:
            put_extra(writer)
