"""The recordings in a tree of `speaker/.../audio`, with ids that lists can hold, and without copies."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TypeAlias

from svnorm.corpora.earlier_split import EarlierSplit, path_from_speaker
from svnorm.corpora.files import find_files, list_subdirectories
from svnorm.corpora.prepared import Utterance
from svnorm.corpora.validation import two_speakers_message
from svnorm.errors import InputError, some
from svnorm.io.audio import is_audio

Speakers: TypeAlias = dict[str, list[Utterance]]
Copies: TypeAlias = Mapping[Path, set[Path]]  # For each file, the others with the same speech.

log = logging.getLogger(__name__)


def recordings_by_folder(root: Path, skip: Iterable[Path] = (), may_be_flat: bool = False) -> dict[str, list[Path]]:
    """A directory without audio gets an empty list. With `may_be_flat`, a file directly under `root` is a speaker."""
    files = list(filter(is_audio, find_files(root, skip)))
    if not may_be_flat:
        files = _without(files, [path for path in files if path.parent == root], "files outside any speaker's folder")
    by_folder = defaultdict[str, list[Path]](list)
    for path in _without(files, [path for path in files if path.stat().st_size == 0], "empty files"):
        by_folder[path.parts[len(root.parts)]].append(path)
    return by_folder | {path.name: by_folder.get(path.name, []) for path in list_subdirectories(root, skip)}


def read_tree(root: Path, skip: Iterable[Path], earlier: EarlierSplit, may_be_flat: bool = False) -> Speakers:
    root = root.absolute()
    recordings = recordings_by_folder(root, skip, may_be_flat)
    if without_audio := [str(root / name) for name, paths in recordings.items() if not paths]:
        log.warning("left out %d directories that hold no audio: %s", len(without_audio), some(without_audio))
    by_folder = {
        folder: {path.relative_to(root).as_posix(): path for path in paths}
        for folder, paths in recordings.items()
        if paths
    }
    # With `-2`, Kaldi's order of the speakers would differ from that of their utterances.
    speaker_ids = _unique_ids({folder: folder for folder in by_folder}, earlier.speaker_ids, "_")
    speakers = {}
    for folder, paths in by_folder.items():
        names = {
            short_path: short_path.split("/", 1)[-1].removesuffix(path.suffix) for short_path, path in paths.items()
        }
        ids = _unique_ids(names, earlier.file_ids, "-")
        speaker = speaker_ids[folder]
        speakers[speaker] = [
            Utterance(f"{speaker}/{ids[short_path]}", speaker, path) for short_path, path in paths.items()
        ]
    return dict(sorted(speakers.items()))


def _without(files: list[Path], unwanted: list[Path], what: str) -> list[Path]:
    if unwanted:
        log.warning("left out %d %s: %s", len(unwanted), what, some(list(map(str, unwanted))))
    dropped = set(unwanted)
    return [path for path in files if path not in dropped]


def _unique_ids(names: dict[str, str], earlier: Mapping[str, str], separator: str) -> dict[str, str]:
    """Each name without white space, quotes or separators, and numbered if it is then taken.

    An earlier id has the first claim, and a name that needs no change has the next.
    """
    plain = {key: _plain_name(name) for key, name in names.items()}
    claims = [(key, earlier[key]) for key in names if key in earlier]
    claims += [(key, plain[key]) for key in names if plain[key] == names[key]]
    claims += [(key, plain[key]) for key in names if plain[key] != names[key]]
    ids: dict[str, str] = {}
    taken = set()
    for key, claimed in claims:
        if key not in ids and claimed not in taken:
            ids[key] = claimed
            taken.add(claimed)
    for key in names:
        if key not in ids:
            numbered = (f"{plain[key]}{separator}{number}" for number in count(2))
            ids[key] = next(name for name in numbered if name not in taken)
            taken.add(ids[key])
    return ids


def _plain_name(name: str) -> str:
    return re.sub(r'^#|[\s\x00-\x1f",;]', "_", unicodedata.normalize("NFC", name))


def without_main_speakers(background: Speakers, speakers: Speakers, copies: Copies) -> Speakers:
    """The background without anyone who has the name, or a recording, of one of `speakers`."""
    ours = {one.path for own in speakers.values() for one in own}
    known = {name.casefold() for name in speakers}
    shared = {
        name
        for name, own in background.items()
        if name.casefold() in known or any(ours & {one.path, *copies.get(one.path, ())} for one in own)
    }
    if shared:
        log.warning(
            "left out %d speakers of --background who share a name or a recording with the main folder's: %s",
            len(shared),
            some(sorted(shared)),
        )
    return {name: own for name, own in background.items() if name not in shared}


def without_repeated_strangers(background: Speakers, copies: Copies) -> Speakers:
    """A speaker whose only recording is a copy of another's is no second speaker. Flat folders often have such."""
    kept = {one.path for own in background.values() if len(own) > 1 for one in own}
    result = {}
    for name, own in background.items():
        if len(own) > 1 or not kept & copies.get(own[0].path, set()):
            result[name] = own
            kept.add(own[0].path)
    return result


def without_copies(speakers: Speakers, copies: Copies, earlier: EarlierSplit) -> Speakers:
    """Keeps one copy within a speaker, and refuses a recording that is under two."""
    by_path = {one.path: one for own in speakers.values() for one in own}
    copied = [one for path, one in by_path.items() if path in copies]
    clashes = [
        f"{one.path} and {other}"
        for one in copied
        for other in sorted(copies[one.path])
        if other in by_path and one.speaker < by_path[other].speaker
    ]
    if clashes:
        raise InputError(two_speakers_message(clashes))

    def preference(one: Utterance) -> tuple[bool, bool, int]:
        """The file that was in use stays. Otherwise the largest is likely to be the whole and the least coded."""
        return (
            path_from_speaker(one.id, one.path) not in earlier.file_ids,
            one.path.is_symlink(),
            -one.path.stat().st_size,
        )

    dropped: dict[Path, Path] = {}
    for one in sorted(copied, key=preference):
        if one.path not in dropped:
            dropped |= {other: one.path for other in sorted(copies[one.path]) if other in by_path}
    if dropped:
        examples = some([f"{copy} (like {kept})" for copy, kept in dropped.items()])
        log.warning("left out %d copies of other files: %s", len(dropped), examples)
    return {name: [one for one in own if one.path not in dropped] for name, own in speakers.items()}


def in_kaldi_order(speakers: Speakers) -> Speakers:
    """Kaldi requires utterances to sort as their speakers do.

    `a` sorts before `a-2`, but `a/x` after `a-2/x`. Only then is an id padded with the lowest character, as `a!/x`.
    """
    ordered, following = {}, None
    for name in sorted(speakers, reverse=True):
        start = name
        while following and f"{start}/" >= following:
            start += "!"
        following = f"{start}/"
        ordered[name] = [replace(one, id=following + one.id.removeprefix(f"{name}/")) for one in speakers[name]]
    return ordered
