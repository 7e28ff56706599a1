"""Final scores with their labels, on the way to the metrics."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from svnorm.arrays import Bools, Floats
from svnorm.errors import InputError
from svnorm.evaluation.descriptions import describe_back_end
from svnorm.io.archive import Archive, check_shards, kind_of
from svnorm.io.hdf5 import is_hdf5
from svnorm.io.lists import parse_list
from svnorm.io.scores import read_score_file, read_trials
from svnorm.io.text import name_of
from svnorm.tables.scores import PairScores, Scores, merge_scores, select_trials
from svnorm.tables.trials import Trials


def read_final_scores(
    paths: Sequence[Path],
    trials: Trials | None,
    skip_missing: bool,
    columns: Sequence[str] | None = None,
    ignored_labels: Collection[str] = (),
) -> PairScores:
    """Pool the files, which may come from different UBMs. Without `trials` they must hold the labels."""
    check_shards([Archive(path) for path in paths if is_hdf5(path)])
    tables = [read_score_file(path, columns, ignored_labels) for path in paths]
    if trials is None:
        for table in tables:
            if not isinstance(table, PairScores) or table.trials.is_target is None:
                raise _unlabelled(table.source)
    pooled = merge_scores(tables, one_space=False)
    scores = pooled.as_pairs() if trials is None else select_trials(pooled, trials, skip_missing)
    has_one_back_end = len({describe_back_end(table.space) for table in tables}) == 1
    return replace(scores, space=tables[0].space if has_one_back_end else "", notes=_mean_notes(tables))


def read_scores_and_trials(
    paths: Sequence[Path],
    skip_missing: bool,
    columns: Sequence[str] | None,
    trial_columns: Sequence[str] | None,
    ignored_labels: Collection[str],
) -> PairScores:
    """Of two or more files the last is the trial list, unless it is an archive of scores."""
    if len(paths) == 1 or kind_of(paths[-1]) == "scores":
        return read_final_scores(paths, None, skip_missing, columns, ignored_labels)
    trials = read_trials(paths[-1], trial_columns, ignored_labels)
    return read_final_scores(paths[:-1], trials, skip_missing, columns, ignored_labels)


def read_labelled_list(
    path: Path, columns: Sequence[str] | None = None, ignored_labels: Collection[str] = ()
) -> tuple[Floats, Bools, int]:
    """Return the scores, the labels and the number of ignored lines of a text list, which need not have ids."""
    parsed = parse_list(path, "scores", columns, ignored_labels)
    if parsed.scores is None or parsed.is_target is None:
        raise _unlabelled(name_of(path))
    return parsed.scores, parsed.is_target, parsed.ignored_count


def _unlabelled(source: str) -> InputError:
    return InputError(
        f"{source} holds no labels. Give a trial list of 'model test target|nontarget' lines too, "
        "or if a column has the labels, head it 'label'."
    )


def _mean_notes(tables: Sequence[Scores]) -> dict[str, float]:
    """The notes that every table has, weighted by the tables' trials."""
    parts = [table for table in tables if isinstance(table, PairScores)]
    if len(parts) < len(tables):
        return {}
    weights = [len(part.values) for part in parts]
    shared = [name for name in parts[0].notes if all(name in part.notes for part in parts)]
    return {name: float(np.average([part.notes[name] for part in parts], weights=weights)) for name in shared}
