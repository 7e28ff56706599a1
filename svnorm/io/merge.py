"""Join the shards of one job, whatever their kind."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from svnorm.arrays import Ints, spans
from svnorm.errors import InputError
from svnorm.io.archive import Archive, ArchiveWriter, Output, check_shards, create_archive
from svnorm.io.no_speech import LIMIT_KEY, NO_SPEECH, collect_no_speech, put_no_speech
from svnorm.io.staleness import joint_sources

SHARDED_KINDS = ("features", "embeddings", "ubm-stats", "models", "scores", "moments", "cohorts")
COPY_VALUES = 1 << 22


def merge_shards(paths: Sequence[Path], output: Output) -> None:
    shards = sorted((Archive(path, *SHARDED_KINDS) for path in paths), key=lambda archive: archive.shard.number)
    check_shards(shards)
    _check_one_job(shards)
    no_speech = collect_no_speech(shards)
    first = shards[0]
    with create_archive(replace(output, sources=joint_sources(shards)), first.kind) as writer:
        writer.details.update(first.details)
        writer.details.pop(LIMIT_KEY, None)
        order = None
        if "places" in first:
            order = np.argsort(np.concatenate([shard.read("places") for shard in shards]))
        put_no_speech(no_speech, writer)
        names = {name for shard in shards for name in shard.dataset_names() if not name.startswith(f"{NO_SPEECH}/")}
        for name in sorted(names - {"places"}):
            holder = next(shard for shard in shards if name in shard)
            if holder.is_split_by_shards(name):
                _join(name, shards, order, writer)
            else:
                writer.put(name, holder.read(name))


def _check_one_job(shards: Sequence[Archive]) -> None:
    first = shards[0]
    for shard in shards[1:]:
        if first.shard.count == 1 or (_job(shard), shard.details) != (_job(first), first.details):
            raise InputError(
                f"{shard.path} and {first.path} are not shards of one job. Commands read several whole archives "
                "as they are, without merging."
            )


def _join(name: str, shards: Sequence[Archive], order: Ints | None, writer: ArchiveWriter) -> None:
    """`order` puts listed trials back in the order of their list."""
    group, _, column = name.partition("/")
    if order is not None:
        writer.append(name, np.concatenate([shard.read(name) for shard in shards])[order])
    elif column:  # A shard leaves out a roster's column if it knows none of its values.
        writer.append(name, np.concatenate([getattr(shard.roster(group), column) for shard in shards]))
    else:
        datasets = [shard.dataset(name) for shard in shards]
        for dataset in datasets:
            for rows in spans(dataset.shape[0], COPY_VALUES // int(np.prod(dataset.shape[1:]))):
                writer.append(name, dataset[rows])
        writer.append(name, datasets[0][:0])  # The dataset must exist even if every shard is empty.


def _job(archive: Archive) -> tuple[str, str, int]:
    return archive.kind, archive.attributes["job_id"], archive.shard.count
