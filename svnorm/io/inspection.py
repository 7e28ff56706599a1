"""Any archive, in words and as text."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from svnorm.arrays import spans
from svnorm.io.archive import Archive
from svnorm.io.ark_writing import kaldi_text
from svnorm.io.features import features_in
from svnorm.io.groups import read_clusters, read_cohorts
from svnorm.io.lists import format_list, quoted
from svnorm.io.models import models_in
from svnorm.io.scores import format_scores, read_score_file, read_trials


def summary(archive: Archive) -> dict[str, Any]:
    archive.test_checksums()
    attributes = archive.attributes
    shapes = {name: list(archive.dataset(name).shape) for name in archive.dataset_names()}
    roster_sizes = {name.removesuffix("/ids"): shape[0] for name, shape in shapes.items() if name.endswith("/ids")}
    return {
        "path": str(archive.path),
        **{name: attributes[name] for name in ("kind", "content_id", "command", "shard", "svnorm_version")},
        "format_version": int(attributes["format_version"]),
        "parents": json.loads(attributes["parents"]),
        **roster_sizes,
        "datasets": {name: shape for name, shape in shapes.items() if name.partition("/")[0] not in roster_sizes},
        **archive.details,
    }


def summary_as_text(facts: dict[str, Any]) -> str:
    lines = []
    for name, value in facts.items():
        if isinstance(value, dict):
            lines.append(f"{name}:\n")
            lines += [f"  {key}: {entry}\n" for key, entry in value.items()]
        else:
            lines.append(f"{name}: {value}\n")
    return "".join(lines)


def as_text(archive: Archive) -> Iterator[str]:
    match archive.kind:
        case "scores":
            yield from format_scores(read_score_file(archive.path))
        case "trials":
            yield from format_list(read_trials(archive.path), None, with_labels=True)
        case "features":
            features = features_in(archive)
            for row, name in enumerate(features.roster.ids):
                yield _kaldi_text(name, features.read([row]))
        case "embeddings":
            yield from map(_kaldi_text, archive.roster("utterances").ids, archive.read("vectors"))
        case "models":
            yield from _models(archive)
        case "cohorts":
            cohorts = read_cohorts(archive.path)
            pool = quoted(cohorts.pool.ids)
            for claimant, members in zip(quoted(cohorts.claimants.ids), cohorts.members, strict=True):
                yield f"{claimant} {' '.join(pool[members])}\n"
        case "clusters":
            yield from _clusters(archive)
        case "moments":
            columns = (quoted(archive.roster("subjects").ids), *map(archive.read, ("mean", "deviation", "count")))
            yield from ("{} {:.9g} {:.9g} {}\n".format(*row) for row in zip(*columns, strict=True))
        case _:
            yield from (_kaldi_text(name, archive.read(name)) for name in archive.dataset_names())


def _clusters(archive: Archive) -> Iterator[str]:
    clusters = read_clusters(archive.path)
    ids, names = quoted(clusters.models.ids), clusters.representatives().ids
    for cluster, nearest in enumerate(clusters.nearest):
        others = [row for row in np.flatnonzero(clusters.labels == cluster) if row != nearest]
        yield f"{names[cluster]} {' '.join(ids[[nearest, *others]])}\n"


def _models(archive: Archive) -> Iterator[str]:
    models = models_in([archive])
    for rows in spans(len(models.roster), 16):
        yield from map(_kaldi_text, models.roster.ids[rows], models.means(rows))


def _kaldi_text(name: str, values: Any) -> str:
    return f"{name} {kaldi_text(values)}"
