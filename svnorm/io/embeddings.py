"""Embeddings as other toolkits store them: Kaldi arks and scp files, .npz and HDF5."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from svnorm.arrays import Floats
from svnorm.backends.cosine import Embeddings, vector_digests
from svnorm.errors import InputError, some
from svnorm.io.archive import kind_of
from svnorm.io.arks import AS_NAMED, ScriptOptions, as_float32, read_kaldi
from svnorm.io.atomic import is_stream
from svnorm.io.features import joined_vectors, read_embeddings
from svnorm.io.hdf5 import is_hdf5, open_hdf5, reading
from svnorm.io.text import name_of
from svnorm.tables.roster import Roster
from svnorm.tables.trials import Trials

_USUAL_NAMES_OF_IDS = ("ids", "keys", "utts", "utterances", "names")


def import_embeddings(paths: Sequence[Path], options: ScriptOptions = AS_NAMED) -> Embeddings:
    if all(map(kind_of, paths)):
        return read_embeddings(paths)
    parts = [_read(path, options) for path in paths]
    source = " and ".join(map(name_of, paths))
    vectors = joined_vectors([vectors for _, vectors in parts], source)
    roster = Roster.of([name for ids, _ in parts for name in ids], digests=vector_digests(vectors))
    return _without_repeats(Embeddings(roster, vectors, source))


def select_utterances(embeddings: Embeddings, wanted: Roster) -> Embeddings:
    """The embeddings of `wanted`, which must all be there, with its speakers and genders."""
    selected = embeddings[embeddings.roster.locate(wanted, "utterance", embeddings.source)]
    return replace(selected, roster=wanted.informed_by(selected.roster, "utterance"))


def list_utterances(trials: Trials, tests_only: bool) -> Roster:
    trials = trials.include_rejected()
    return trials.tests if tests_only else Roster.union([trials.tests, trials.models], "utterance")


def select_in_trials(embeddings: Embeddings, named: Roster) -> Embeddings:
    """The embeddings that the trials name. Some may be absent, but not all."""
    is_named = named.find(embeddings.roster.ids) >= 0
    if not is_named.any():
        embeddings.roster.locate(named, "utterance", embeddings.source)  # This raises the error for absent ids.
    return embeddings[is_named]


def _without_repeats(embeddings: Embeddings) -> Embeddings:
    """An id may come several times, if it always has the same vector."""
    roster = embeddings.roster
    last_rows = roster.find(roster.ids)
    clashes = roster.ids[roster.digests != roster.digests[last_rows]]
    if len(clashes):
        raise InputError(f"{embeddings.source}: {some(list(clashes))} comes twice, with different embeddings")
    is_last = last_rows == np.arange(len(roster))
    return embeddings if is_last.all() else embeddings[is_last]


def _read(path: Path, options: ScriptOptions) -> tuple[list[str], Floats]:
    if kind_of(path):
        stored = read_embeddings([path])
        if stored.origin:
            raise InputError(f"{path} holds svnorm's own embeddings, which cannot be mixed with another system's")
        return list(stored.roster.ids), stored.vectors
    if is_hdf5(path):
        ids, vectors = _from_arrays(_hdf5_arrays(path), path)
    elif not is_stream(path) and _is_zip(path):
        ids, vectors = _from_arrays(_npz_arrays(path), path)
    else:
        entries = list(read_kaldi(path, options))
        ids, vectors = _stacked([name for name, _ in entries], [vector for _, vector in entries], path)
    _check_embeddings(ids, vectors, name_of(path))
    return ids, vectors


def _check_embeddings(ids: list[str], vectors: Floats, source: str) -> None:
    if not ids or vectors.size == 0:
        raise InputError(f"{source} holds no embeddings")
    if unprintable := [name for name in ids if not name.strip() or not name.isprintable()]:
        raise InputError(f"{source}: {some(unprintable)} cannot be an id, which must be printable text")
    usable = np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)
    if not usable.all():
        bad = [ids[row] for row in np.flatnonzero(~usable)]
        raise InputError(f"{source}: the embedding of {some(bad)} is all zeros, or holds NaN or infinity")


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) in (b"PK\3\4", b"PK\5\6")


def _npz_arrays(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as members:
            arrays = dict(members)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or holds pickled objects, which are never loaded: save ids as str. ({error})"
        ) from None
    if not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise InputError(f"{path} is not an .npz file. PyTorch's pickles are never loaded: save with numpy.savez.")
    return arrays


def _hdf5_arrays(path: Path) -> dict[str, Any]:
    arrays = {}
    with open_hdf5(path) as file, reading(path):

        def collect(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset):
                arrays[name] = np.asarray(item[()])

        file.visititems(collect)
    return arrays


def _from_arrays(arrays: Mapping[str, Any], path: Path) -> tuple[list[str], Floats]:
    """Either an array of ids beside a matrix, or a vector under each id."""
    arrays = _select_stat_server_arrays(arrays, path) or arrays
    texts = [name for name, array in arrays.items() if array.dtype.kind in "SUO"]
    if not texts:
        return _stacked(list(arrays), list(arrays.values()), path)
    if len(texts) > 1:
        texts = [name for name in texts if name in _USUAL_NAMES_OF_IDS] or texts
    matrices = [name for name, array in arrays.items() if array.dtype.kind == "f" and array.ndim == 2]
    if len(texts) != 1 or len(matrices) != 1 or arrays[texts[0]].shape != arrays[matrices[0]].shape[:1]:
        raise InputError(
            f"{path} holds {some(list(arrays), 6)}. Expected one array of ids and one matrix with a row for each, "
            "or a vector under each id."
        )
    try:
        ids = [name if isinstance(name, str) else name.decode() for name in arrays[texts[0]].tolist()]
    except (UnicodeError, AttributeError):
        raise InputError(f"{path}: the ids in {texts[0]!r} are not UTF-8 text") from None
    return ids, as_float32(arrays[matrices[0]])


def _select_stat_server_arrays(arrays: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """Return the ids and vectors of a SIDEKIT StatServer, or nothing for any other file."""
    if not {"segset", "stat0", "stat1"} <= arrays.keys():
        return {}
    # Embeddings have one count per segment. Baum-Welch statistics have one per UBM component.
    if arrays["stat0"].size != arrays["segset"].size:
        raise InputError(
            f"{path} is a StatServer of Baum-Welch statistics, not of embeddings: stat0 has the shape "
            f"{arrays['stat0'].shape}. Extract i-vectors from it first."
        )
    return {name: arrays[name] for name in ("segset", "stat1")}


def _stacked(ids: list[str], vectors: list[Any], path: Path) -> tuple[list[str], Floats]:
    size = vectors[0].size if vectors else 0
    stacked = np.empty((len(ids), size), np.float32)
    with np.errstate(over="ignore"):
        for name, vector, row in zip(ids, vectors, stacked, strict=True):
            if vector.size != size or size not in vector.shape or vector.dtype.kind not in "fiu":
                raise InputError(
                    f"{name_of(path)}: {name!r} is {vector.dtype} of the shape {vector.shape}, but embeddings are "
                    "vectors of numbers, all of one length"
                )
            row[:] = vector.ravel()
    return ids, stacked
