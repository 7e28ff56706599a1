"""Scores and trials in and out, as archives or as text."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from svnorm.arrays import Ints, spans
from svnorm.errors import InputError
from svnorm.io.archive import Archive, ArchiveWriter, Output, create_archive
from svnorm.io.atomic import write_text
from svnorm.io.hdf5 import is_hdf5
from svnorm.io.lists import ParsedList, format_list, parse_list
from svnorm.io.text import name_of
from svnorm.tables.scores import BLOCK_CELLS, DenseScores, PairScores, Scores, merge_rejected, select_trials
from svnorm.tables.trials import Trials

_REJECTED = "rejected_"  # the prefix of the optional rosters and datasets of `Trials.rejected`

log = logging.getLogger(__name__)


def read_trials(path: Path, columns: Sequence[str] | None = None, ignored_labels: Collection[str] = ()) -> Trials:
    if is_hdf5(path):
        archive = Archive(path, "trials", "scores")
        if "model_rows" not in archive:
            raise InputError(f"{path} is a matrix of scores, not a list of trials")
        return _trials_in(archive)
    trials = parse_list(path, "trials", columns, ignored_labels).trials
    if trials is None:
        raise InputError(f"{name_of(path)} needs a model and a test on each line")
    return trials


def read_score_file(path: Path, columns: Sequence[str] | None = None, ignored_labels: Collection[str] = ()) -> Scores:
    if not is_hdf5(path):
        return scores_in_list(parse_list(path, "scores", columns, ignored_labels), path)
    archive = Archive(path, "scores")
    space = archive.details["space"]
    if "model_rows" in archive:
        return PairScores(_trials_in(archive), archive.read("scores"), space, str(path), archive.details["notes"])
    values = archive.dataset("scores")
    if np.prod(values.shape) <= 16 * BLOCK_CELLS:  # A larger matrix stays on disk, and is read in blocks.
        values = archive.read("scores")
    return DenseScores(archive.roster("models"), archive.roster("tests"), values, space, str(path))


def scores_in_list(parsed: ParsedList, path: Path) -> PairScores:
    if parsed.trials is None or parsed.scores is None:
        raise InputError(f"{name_of(path)} needs 'model test score' on each line")
    return PairScores(parsed.trials, parsed.scores, source=name_of(path))


def read_systems(paths: Sequence[Path], trials_path: Path | None, skip_missing: bool) -> list[PairScores]:
    """Each file's scores on the same trials: those listed, or else those of the first file."""
    tables = [read_score_file(path) for path in paths]
    trials = read_trials(trials_path) if trials_path else tables[0].as_pairs().trials
    rejected = None
    if skip_missing or any(isinstance(table, PairScores) and table.trials.rejected for table in tables):
        selections = []
        for table in tables:  # A trial that one system cannot score is skipped or rejected for all.
            selections.append(select_trials(table, trials, skip_missing).trials)
            trials = replace(selections[-1], rejected=None)
        rejected = merge_rejected(selections)
    systems = [select_trials(table, trials) for table in tables]
    if rejected is None:
        return systems
    return [replace(system, trials=replace(system.trials, rejected=rejected)) for system in systems]


def _trials_in(archive: Archive) -> Trials:
    return replace(
        _read_pairs(archive, ""),
        skipped=archive.details["skipped_trials"],
        ignored=archive.details.get("ignored_trials", 0),
        rejected=_read_pairs(archive, _REJECTED) if f"{_REJECTED}model_rows" in archive else None,
    )


def _read_pairs(archive: Archive, prefix: str) -> Trials:
    return Trials(
        archive.roster(f"{prefix}models"),
        archive.roster(f"{prefix}tests"),
        archive.read(f"{prefix}model_rows"),
        archive.read(f"{prefix}test_rows"),
        archive.read(f"{prefix}is_target") if f"{prefix}is_target" in archive else None,
    )


def _put_trials(writer: ArchiveWriter, trials: Trials) -> None:
    # Shards divide the scored trials, but each holds all the rejected ones.
    for prefix, pairs, put_rows in (("", trials, writer.append), (_REJECTED, trials.rejected, writer.put)):
        if pairs is None:
            continue
        writer.put_roster(f"{prefix}models", pairs.models)
        writer.put_roster(f"{prefix}tests", pairs.tests)
        put_rows(f"{prefix}model_rows", pairs.model_rows.astype(np.int32))
        put_rows(f"{prefix}test_rows", pairs.test_rows.astype(np.int32))
        if pairs.is_target is not None:
            put_rows(f"{prefix}is_target", pairs.is_target)
    writer.details["skipped_trials"] = trials.skipped
    if trials.ignored:
        writer.details["ignored_trials"] = trials.ignored


def write_trials(output: Output, trials: Trials) -> None:
    trials = trials.include_rejected()
    if not output.is_archive:
        return write_text(output.path, format_list(trials, None, with_labels=True), output.approve)
    with create_archive(output, "trials") as writer:
        _put_trials(writer, trials)


def write_scores(output: Output, scores: Scores, places: Ints | None = None) -> None:
    """`places` is where a shard's trials stand in the whole list, so that merging restores its order."""
    if not output.is_archive:
        return write_text(output.path, format_scores(scores), output.approve)
    with create_archive(output, "scores") as writer:
        writer.details["space"] = scores.space
        if isinstance(scores, DenseScores):
            _put_matrix(writer, scores)
        else:
            _put_pairs(writer, scores, places)


def _put_matrix(writer: ArchiveWriter, scores: DenseScores) -> None:
    writer.put_roster("models", scores.models)
    writer.put_roster("tests", scores.tests, split_by_shards=True)
    for rows in _blocks(scores) or [slice(0)]:  # A shard without tests still needs the dataset.
        writer.append("scores", scores.values[rows])


def _put_pairs(writer: ArchiveWriter, scores: PairScores, places: Ints | None) -> None:
    _put_trials(writer, scores.trials)
    writer.append("scores", scores.values)
    writer.details["notes"] = dict(scores.notes)
    if places is not None:
        writer.append("places", places)


def format_scores(scores: Scores, with_labels: bool = False) -> Iterator[str]:
    if isinstance(scores, PairScores):
        if scores.trials.rejected:
            log.warning(
                "%d trials without speech have no line in text. Only an archive (.h5) keeps them as rejections.",
                len(scores.trials.rejected),
            )
        yield from format_list(scores.trials, scores.values, with_labels)
        return
    for rows in _blocks(scores):
        trials = Trials.all_pairs(scores.models, scores.tests[rows])
        yield from format_list(trials, scores.values[rows].ravel(), with_labels=False)


def _blocks(scores: DenseScores) -> list[slice]:
    return list(spans(len(scores.tests), BLOCK_CELLS // len(scores.models)))
