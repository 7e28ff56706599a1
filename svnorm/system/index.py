"""Clusters of a system's speakers, so that identification opens only some of their files (SMC paper, eq. 8)."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats, Ints
from svnorm.backends.base import Models, representatives_of, score_all
from svnorm.cohorts.clustering import algorithm_1, ranks_by_score
from svnorm.errors import InputError
from svnorm.io.archive import Archive, Output, create_archive, is_intact
from svnorm.io.models import models_in, put_models
from svnorm.system.folder import System
from svnorm.system.layout import INDEX
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import read_speaker_if_sound
from svnorm.system.staging import delete_paths, stage_files
from svnorm.tables.groups import Clusters
from svnorm.tables.roster import Roster

_COLUMNS = ("files", "labels", "times", "digests")


def cluster_speakers(system: System, count: int | None, seed: int = 0, threads: int = 1) -> Clusters:
    """By default, about one cluster for every three speakers, up to 100."""
    with system.changing() as snapshot:
        return _clustered(snapshot, count, seed, threads)


def _clustered(system: Snapshot, count: int | None, seed: int, threads: int) -> Clusters:
    paths, first = system.speaker_paths(), system.subsystems[0]
    if not paths:
        raise InputError(f"{system.folder} has no speakers")
    times = [path.stat().st_mtime_ns for path in paths]
    speakers = [speaker for path in paths if (speaker := system.read_speaker(path))]
    roster = Roster.of([speaker.name for speaker in speakers], speakers=[speaker.person for speaker in speakers])
    parameters = [speaker.models[0].parameters for speaker in speakers]
    models = first.models(roster, parameters)
    tests = first.speech_as_tests(models, [speaker.models[0].speech for speaker in speakers])

    def scores_of(rows: Ints) -> Floats:
        chosen = first.models(roster[rows], [parameters[row] for row in rows])
        return np.asarray(score_all(chosen, tests, first.top_c, threads).values[:])

    labels, nearest, _ = algorithm_1(models.points(), scores_of, count or min(100, 1 + len(paths) // 3), seed)
    everyone = np.ones(len(paths), bool)
    clusters = Clusters(models.roster, labels, ~everyone, everyone, nearest, "mean")
    files = np.array([path.name for path in paths], object)
    digests = np.array([speaker.digest for speaker in speakers], np.uint64)
    _write_index(system, representatives_of(clusters, models), files, labels, np.array(times), digests)
    return clusters


def _write_index(system: Snapshot, representatives: Models, *columns: Any) -> None:
    with stage_files(system.folder) as staging, create_archive(Output(staging / INDEX), "speaker-index") as writer:
        put_models(writer, [representatives])
        for name, column in zip(_COLUMNS, columns, strict=True):
            writer.put(name, column)


def drop_from_index(system: Snapshot, file: str) -> None:
    """The speaker's cluster gets the average of its other members, so that nothing of the speaker stays."""
    if not is_intact(system.index_path):
        delete_paths([system.index_path])
        return
    index, first = Archive(system.index_path, "speaker-index"), system.subsystems[0]
    files, labels, times, digests = map(index.read, _COLUMNS)
    if file not in files:
        return
    representatives, cluster, is_kept = models_in([index]), labels[files == file][0], files != file
    parameters = list(representatives.parameters(slice(None)))
    others = system.usable_speakers([system.speaker_directory / name for name in files[is_kept & (labels == cluster)]])
    if others:
        members = first.models(Roster.of(one.name for one in others), [one.models[0].parameters for one in others])
        parameters[cluster] = members.averaged([np.arange(len(others))], Roster.of([""])).parameters(slice(1))[0]
    else:
        del parameters[cluster]
        is_kept &= labels != cluster
        labels = labels - (labels > cluster)
    if not parameters:
        delete_paths([system.index_path])
        return
    roster = Roster.of(f"cluster-{number + 1}" for number in range(len(parameters)))
    _write_index(
        system, first.models(roster, parameters), *(column[is_kept] for column in (files, labels, times, digests))
    )


def worth_searching(system: Snapshot, files: list[str], tests: Any, top_clusters: int) -> Bools:
    """Of shape (tests, speakers). Whoever was enrolled or replaced since the clustering is always searched."""
    if not system.index_path.exists():
        raise InputError(f"{system.folder} has no clusters yet. Run svnorm cluster-speakers on it.")
    index = Archive(system.index_path, "speaker-index")
    is_top = ranks_by_score(score_all(models_in([index]), tests, system.subsystems[0].top_c).values[:]) < top_clusters
    rows = {name: row for row, name in enumerate(index.read("files"))}
    labels, times, digests = (index.read(name).tolist() for name in ("labels", "times", "digests"))
    wanted = np.ones((len(is_top), len(files)), bool)
    for column, file in enumerate(files):
        row = rows.get(file)
        if row is not None and _is_unchanged(system.speaker_directory / file, times[row], digests[row]):
            wanted[:, column] = is_top[:, labels[row]]
    return wanted


def _is_unchanged(path: Path, time: int, digest: int) -> bool:
    with suppress(FileNotFoundError):
        if path.stat().st_mtime_ns == time:
            return True
    speaker = read_speaker_if_sound(path)
    return speaker is not None and speaker.digest == digest
