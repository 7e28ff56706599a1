"""What a command's output may replace without --overwrite: only an earlier version of the same result.

That is a file which the same command made from the same input paths, the same kind of file on the same ids, or a
damaged archive. If the output is forgotten, the last input is taken for it. So where the file is of the kind of the
last inputs, the same ids count only if the same command made it.

In a recipe's folder the rule of `ownership.py` holds instead.
"""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from svnorm.arrays import Ints, number_names
from svnorm.errors import InputError, some
from svnorm.io.archive import Archive, is_intact, kind_of
from svnorm.io.arks import is_binary_ark, read_kaldi
from svnorm.io.atomic import Approval, is_stream
from svnorm.io.hdf5 import DamageError, is_hdf5
from svnorm.io.ownership import RECORD, Records, is_in_recipe, make_way
from svnorm.io.text import read_blocks, read_lines
from svnorm.tables.trials import Trials

ARK = "Kaldi matrices"
_LISTS = ("scores", "trials")


@dataclass(frozen=True)
class Call:
    """A command as the user gave it."""

    line: str
    inputs_in: Callable[[str], Mapping[str, list[str]] | None]  # A line's paths by parameter; None for another command.
    last: str = ""  # The parameter just before the output, if the output could be meant as one more of it.
    overwrite: bool = False

    @property
    def last_inputs(self) -> list[Path]:
        inputs = self.inputs_in(self.line) or {}
        return [Path(text) for text in inputs.get(self.last, [])]

    def repeats(self, line: str | None) -> bool:
        """Whether `line` is this command on the same input paths."""
        return line is not None and self.inputs_in(line) == self.inputs_in(self.line)

    def repeats_last_inputs(self, line: str | None) -> bool:
        earlier = self.inputs_in(line) if line else None
        return earlier is not None and list(map(Path, earlier.get(self.last, []))) == self.last_inputs


def guard_file(path: Path, kinds: Sequence[str], call: Call) -> Approval:
    """Refuse what can be refused before the work. If that leaves a doubt, return a test of the finished file."""
    if is_stream(path) or not path.exists():
        return None
    if path.is_dir():
        raise InputError(f"the output {path} is a folder. Name a file.")
    if is_in_recipe(path):
        make_way(path)
        return None
    if call.overwrite or path.stat().st_size == 0:
        return None
    try:
        line = Archive(path).attributes["command"] if kind_of(path) else Records().command_of(path)
    except DamageError:
        return None
    except InputError:
        _refuse(path, "a newer format")
    if call.repeats(line):
        return None
    kind = _kind_in(path)
    if kind not in kinds:
        unknown_kind = "other HDF5 data" if is_hdf5(path) else f"something other than {kinds[0]}"
        _refuse(path, kind or unknown_kind)
    if is_hdf5(path) and not is_intact(path):
        return None
    return _same_result_test(path, kind, call, line)


def _same_result_test(path: Path, kind: str | None, call: Call, line: str | None) -> Approval:
    """A test that a finished file is a new version of the one at `path`, which the command `line` made."""
    is_own_result = line is not None and call.inputs_in(line) is not None
    may_be_input = not is_own_result and any(_may_hold(given, kind) for given in call.last_inputs)

    def test(finished: Path) -> None:
        if _have_same_contents(finished, path):
            return
        if kind == "trials":
            # A key is never an earlier version of anything. The pairs that a command chose for the same tests are.
            if call.last or not call.repeats_last_inputs(line) or _tests_in(finished) != _tests_in(path):
                _refuse(path, "other trials")
        elif may_be_input:
            _refuse(path, f"other {kind}")
        elif _kind_in(finished) != kind or not _have_same_ids(finished, path):
            _refuse(path, f"{kind} of another form or on other ids")

    return test


def guard_data_dir(folder: Path, lists: Mapping[Path, bytes | None], call: Call | None) -> None:
    """`lists` are the new contents of its files. A list that is not svnorm's own is later set aside, never lost."""
    if not folder.exists() or is_in_recipe(folder) or (call and call.overwrite):
        return
    present = [path for path in lists if path.is_file()]
    unchanged = [path for path in present if path.read_bytes() == lists[path]]
    has_same_ids = folder / "utt2spk" in unchanged
    others = sorted(path.name for path in folder.iterdir() if path not in lists and not path.name.startswith("."))
    if others and not has_same_ids and not (folder / RECORD).exists():
        raise InputError(
            f"{folder} holds {some(others)}, so it is not a data directory that svnorm wrote. "
            f"Write to another folder{', or give --overwrite' if call else ''}."
        )
    if call and unchanged != present:
        lines = list(map(Records().command_of, present))
        if not any(call.repeats(line) or (has_same_ids and call.repeats_last_inputs(line)) for line in lines):
            _refuse(folder, "another data directory")


def check_not_input(path: Path, inputs: Sequence[os.stat_result]) -> None:
    if not is_stream(path) and path.exists():
        status = path.stat()
        if any(os.path.samestat(status, given) for given in inputs):
            raise InputError(f"the output {path} is also an input. Write to another place.")


def note_output(path: Path, call: Call) -> None:
    """An archive records its command itself. For a list or an ark, the folder's record does."""
    if not is_stream(path) and path.is_file() and not is_hdf5(path):
        with suppress(OSError):  # The result is whole, and without the note a rerun is only more careful.
            Records().add(path, "" if is_in_recipe(path) else call.line)


def _refuse(path: Path, what: str) -> NoReturn:
    raise InputError(
        f"{path} holds {what}, which would be lost. Is the output missing from the command? If not, give --overwrite."
    )


def _may_hold(given: Path, kind: str | None) -> bool:
    """An input that is no archive may be a pipe, so it is taken for a list without being read."""
    if kind in _LISTS:
        return not given.is_dir() and kind_of(given) in (None, *_LISTS)
    return kind_of(given) == kind


@contextmanager
def _without_warnings() -> Iterator[None]:
    """The file is only being recognized, so remarks on it as an input would mislead."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@_without_warnings()
def _kind_in(path: Path) -> str | None:
    from svnorm.io.lists import parse_list

    if is_hdf5(path):
        return kind_of(path)
    if is_binary_ark(path):
        return ARK
    with suppress(InputError):
        parsed = parse_list(path, "scores")
        if parsed.trials and parsed.scores is not None and not np.isin(parsed.scores, (-1, 0, 1)).all():
            return "scores"
    with suppress(InputError):
        if parse_list(path, "trials").trials:
            return "trials"
    return None


def _have_same_contents(first: Path, second: Path) -> bool:
    if is_hdf5(first) and is_hdf5(second):
        return Archive(first).content_id == Archive(second).content_id
    try:
        return all(ours == theirs for ours, theirs in zip_longest(read_blocks(first), read_blocks(second)))
    except InputError:  # One of them is not text.
        return False


def _tests_in(path: Path) -> set[str]:
    from svnorm.io.scores import read_trials

    return set(read_trials(path).tests.ids)


def _have_same_ids(first: Path, second: Path) -> bool:
    ours, theirs = _ids_in(first), _ids_in(second)
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[name], theirs[name]) for name in ours)


@_without_warnings()
def _ids_in(path: Path) -> dict[str, Any]:
    """The ids of each sort in sorted order, and what else tells one form of a kind from another."""
    from svnorm.io.scores import read_score_file, read_trials

    if is_binary_ark(path):
        return {"keys": sorted(key for key, _ in read_kaldi(path))}
    if is_hdf5(path):
        archive = Archive(path)
        ids = {name: sorted(archive.read(name)) for name in archive.dataset_names() if name.endswith("/ids")}
        if "model_rows" not in archive:
            return ids
        trials = read_trials(path)
    else:
        trials = read_score_file(path).as_pairs().trials
        ids = {"models": sorted(trials.models.ids), "tests": sorted(trials.tests.ids)}
        ids["columns"] = [len(next(read_lines(path))[1].split())]
    return {**ids, "pairs": _sorted_pairs(trials)}


def _sorted_pairs(trials: Trials) -> Ints:
    """A number for each pair, which does not depend on the order of the list."""
    [models] = number_names(trials.models.ids)
    [tests] = number_names(trials.tests.ids)
    return np.sort(models[trials.model_rows].astype(np.int64) * len(tests) + tests[trials.test_rows])
