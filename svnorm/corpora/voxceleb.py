"""VoxCeleb1's three lists, on audio or on embeddings. The pool is every speaker at hand whom no list names."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from svnorm.corpora.files import find_files
from svnorm.corpora.prepared import Corpus, wav_scp_path
from svnorm.errors import InputError, some
from svnorm.io.audio import is_audio
from svnorm.io.datadir import DataDir, list_file
from svnorm.io.scores import read_trials
from svnorm.tables.roster import Roster
from svnorm.tables.trials import Trials

# The cleaned list comes first, since papers now report those.
LISTS = {
    "O": ("veri_test2.txt", "veri_test.txt"),
    "E": ("list_test_all2.txt", "list_test_all.txt"),
    "H": ("list_test_hard2.txt", "list_test_hard.txt"),
}
_UTTERANCE = re.compile(r"(?:^|/)(id\d+)[/-](.+)[/-](\d+)(?:\.\w+)?$")

log = logging.getLogger(__name__)


def find_lists(folder: Path, wanted: Sequence[str]) -> dict[str, Path]:
    """Without any that are wanted, all that are there."""
    found = {name: [path for file in files if (path := list_file(folder, file))] for name, files in LISTS.items()}
    chosen = wanted or [name for name, paths in found.items() if paths] or list(LISTS)
    if absent := [LISTS[name][0] for name in chosen if not found[name]]:
        raise InputError(f"{folder} has no {' or '.join(absent)}. The lists are on VoxCeleb's web site.")
    return {name: found[name][0] for name in chosen}


def audio_in(trees: Sequence[Path]) -> dict[str, str]:
    """The path of each SPEAKER/VIDEO/NUMBER file, at any depth."""
    paths = [path for tree in trees for path in filter(is_audio, find_files(tree))]
    return {"/".join(path.parts[-3:]): wav_scp_path(path) for path in paths}


def voxceleb_corpus(
    lists: Mapping[str, Path], ids: Sequence[str], paths: Mapping[str, str], most: int | None
) -> Corpus:
    """`ids` are the utterances at hand, `paths` any audio of them, and `most` the limit for a pool speaker."""
    by_key = {key: name for name in sorted(ids, reverse=True) if (key := _key(name))}
    speaker_of = {name: key[0] for key, name in by_key.items()}

    def data_dir(names: Sequence[str]) -> DataDir:
        return DataDir({name: speaker_of[name] for name in names}, {name: paths[name] for name in names if paths})

    trials = {name: _with_own_ids(read_trials(path), by_key, path) for name, path in lists.items()}
    tested = sorted({name for own in trials.values() for name in (*own.models.ids, *own.tests.ids)})
    evaluated, pool = {speaker_of[name] for name in tested}, defaultdict(list)
    for name in sorted(speaker_of):
        if speaker_of[name] not in evaluated:
            pool[speaker_of[name]].append(name)
    if len(pool) < 2:
        raise InputError(
            "the lists name nearly every speaker at hand, so there is no pool. Add VoxCeleb2's, or take only O."
        )
    kept = []
    for own in pool.values():
        step = math.ceil(len(own) / most) if most else 1
        kept += own[::step]
    log.info("the lists are %s", ", ".join(path.name for path in lists.values()))
    return {
        "cohort": data_dir(kept),
        "test": data_dir(tested),
        **{f"trials_{name}": own for name, own in trials.items()},
    }


def _key(name: str) -> tuple[str, ...]:
    """The same for id10001/abc/00001.wav and for Kaldi's id10001-abc-00001."""
    parts = _UTTERANCE.search(name)
    return parts.groups() if parts else ()


def _with_own_ids(trials: Trials, by_key: Mapping[tuple[str, ...], str], source: Path) -> Trials:
    def renamed(roster: Roster) -> Roster:
        names = [by_key.get(_key(name), "") for name in roster.ids]
        if absent := [listed for listed, name in zip(roster.ids, names, strict=True) if not name]:
            raise InputError(f"{len(absent)} utterances of {source} have no audio or embedding: {some(absent)}")
        return Roster.of(names)

    return replace(trials, models=renamed(trials.models), tests=renamed(trials.tests))
