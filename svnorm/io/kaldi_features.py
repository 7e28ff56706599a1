"""Kaldi's feature matrices, checked and written as an archive."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from svnorm import limits
from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.io.archive import Output
from svnorm.io.arks import ScriptOptions, as_float32, read_kaldi
from svnorm.io.features import write_features
from svnorm.io.text import name_of
from svnorm.tables.roster import Roster


def import_features(output: Output, arks: Sequence[Path], wanted: Roster, options: ScriptOptions) -> None:
    """Write the `wanted` utterances of some arks or scp files. An empty roster takes them all."""
    source = " and ".join(map(name_of, arks))
    matrices = ((name, as_float32(matrix)) for ark in arks for name, matrix in read_kaldi(ark, options))
    first = next(matrices, None)
    if first is None:
        raise InputError(f"{source} holds no features")
    dimension = first[1].shape[-1]
    utterances = _wanted_matrices(chain([first], matrices), dimension, wanted, source)
    write_features(output, utterances, wanted, {"imported": True, "dimension": dimension})


def _wanted_matrices(
    matrices: Iterable[tuple[str, Floats]], dimension: int, wanted: Roster, source: str
) -> Iterator[tuple[str, Floats]]:
    wanted_ids, seen = set(wanted.ids), set()
    for name, matrix in matrices:
        if wanted_ids and name not in wanted_ids:
            continue
        if name in seen:
            raise InputError(f"{source}: the utterance {name!r} comes twice")
        _check_matrix(name, matrix, dimension, source)
        seen.add(name)
        yield name, matrix
    Roster.of(seen).locate(wanted, "utterance", source)  # This names any wanted utterance that never came.


def _check_matrix(name: str, matrix: Floats, dimension: int, source: str) -> None:
    if matrix.ndim != 2 or matrix.size == 0 or matrix.shape[1] != dimension:
        raise InputError(
            f"{source}: {name!r}, of shape {matrix.shape}, is not one or more frames of {dimension} numbers"
        )
    if not np.abs(matrix).max() <= limits.FEATURE_VALUE:
        raise InputError(f"{source}: {name!r} holds values that are not finite, or beyond {limits.FEATURE_VALUE:g}")
