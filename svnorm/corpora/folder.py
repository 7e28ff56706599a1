"""An experiment from any tree of `speaker/.../audio`, by a seeded split.

Every choice is drawn from the seed and the names of the speaker's own folder and files, so that other speakers do not
affect it. Only the least numbers of targets and of pool speakers can overrule a draw.
"""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from svnorm.arrays import evenly_spaced
from svnorm.corpora.earlier_split import EarlierSplit, path_from_speaker
from svnorm.corpora.fingerprints import Fingerprinter, Recording
from svnorm.corpora.prepared import Corpus, Utterance, data_dir, label_trials, model_roster, wav_scp_path
from svnorm.corpora.same_speech import Fingerprint, matching_recordings
from svnorm.corpora.sources import Sources
from svnorm.corpora.speaker_tree import (
    Copies,
    Speakers,
    in_kaldi_order,
    read_tree,
    without_copies,
    without_main_speakers,
    without_repeated_strangers,
)
from svnorm.errors import InputError, some
from svnorm.io.audio import read_header
from svnorm.io.datadir import DataDir, Segment
from svnorm.tables.roster import digest
from svnorm.tables.trials import Trials

LEAST_POOL_SPEAKERS = 6
LEAST_TARGET_SPEAKERS = 4
MOST_ENROLMENT_RECORDINGS = 8
MOST_BACKGROUND = MOST_TESTS = 20_000  # This many recordings are shared evenly among the speakers.
MOST_TRIALS = 2_000_000
# A speaker's only recording is cut into an enrolment and this many tests, each of at least this length.
MOST_SEGMENTS, LEAST_SEGMENT_SECONDS = 5, 2

log = logging.getLogger(__name__)


class Split(NamedTuple):
    enrol: list[Utterance]
    tests: list[Utterance]


def folder_corpus(
    root: Path, background_root: Path | None, seed: int, fingerprinter: Fingerprinter, earlier: EarlierSplit
) -> Corpus:
    speakers = read_tree(root, [background_root] if background_root else [], earlier)
    background = read_tree(background_root, [root], earlier, may_be_flat=True) if background_root else {}
    fingerprints = _fingerprints([*speakers.values(), *background.values()], fingerprinter)
    copies = _copies(fingerprints)
    outsiders = without_repeated_strangers(without_main_speakers(background, speakers, copies), copies)
    if background_root and not outsiders:
        raise InputError(f"{background_root} has no recordings of other speakers than those of {root}")
    most_targets = _most_targets(root, len(speakers), len(outsiders))

    everyone = in_kaldi_order(without_copies(speakers | outsiders, copies, earlier))
    splits = _possible_targets({name: everyone[name] for name in speakers}, fingerprints, earlier, seed)
    chosen = _choose_targets({name: everyone[name] for name in splits}, most_targets, bool(outsiders), earlier, seed)
    targets = [splits[name] for name in chosen]
    pool = [everyone[name] for name in sorted(everyone.keys() - chosen)]
    _log_split(targets, len(pool), seed)
    if lost := sorted(earlier.targets - set(chosen)):
        log.warning("%d earlier targets are gone, have too little speech, or fill the pool: %s", len(lost), some(lost))
    # The recordings are in order of path, so each subfolder has its share.
    enrolled = data_dir(one for name in speakers for one in evenly_spaced(everyone[name], MOST_ENROLMENT_RECORDINGS))
    return {**_corpus_of(targets, pool, seed), "speakers": enrolled}


def labelled_splits(root: Path, channel: int | None, threads: int) -> dict[str, Split]:
    """An enrolment and tests for every speaker who has several different recordings, to calibrate a system on."""
    speakers = read_tree(root, [], EarlierSplit())
    copies = _copies(_fingerprints(list(speakers.values()), Fingerprinter(Sources(channel=channel), threads)))
    speakers = without_copies(speakers, copies, EarlierSplit())
    splits = {name: _split(own, 0) for name, own in speakers.items() if len(own) > 1}
    most_tests = max(MOST_TRIALS // max(len(splits), 1) ** 2, 1)
    return {name: Split(split.enrol, split.tests[:most_tests]) for name, split in splits.items()}


def _most_targets(root: Path, speaker_count: int, outsider_count: int) -> int:
    """How many speakers can be targets and still leave enough for the pool."""
    most = min(speaker_count, speaker_count + outsider_count - LEAST_POOL_SPEAKERS)
    if most < LEAST_TARGET_SPEAKERS:
        found = f"{speaker_count} speakers" + (f", and --background has {outsider_count}" if outsider_count else "")
        raise InputError(
            f"{root} has {found}. It needs at least {LEAST_TARGET_SPEAKERS + LEAST_POOL_SPEAKERS}: "
            f"{LEAST_TARGET_SPEAKERS} targets, and {LEAST_POOL_SPEAKERS} for the UBM and the pool, who may come from "
            f"--background instead. Each speaker is a folder directly under it, as in {root / 'alice' / 'monday.wav'}. "
            "With fewer, measure nothing: svnorm new-system SYSTEM, and then svnorm enroll --folder SYSTEM AUDIO_DIR."
        )
    return most


def _corpus_of(targets: list[Split], pool: list[list[Utterance]], seed: int) -> Corpus:
    enroll = data_dir(one for split in targets for one in split.enrol)
    test = data_dir(_even_share([split.tests for split in targets], MOST_TESTS, "test", seed))
    return {
        "background": data_dir(_even_share(pool, MOST_BACKGROUND, "background", seed)),
        "cohort": data_dir(one for own in pool for one in _split(own, seed).enrol),
        "enroll": enroll,
        "test": test,
        "trials": _trials(enroll, test, np.random.default_rng(seed)),
    }


def _fingerprints(groups: list[list[Utterance]], fingerprinter: Fingerprinter) -> dict[Path, Fingerprint]:
    """A file that cannot be decoded has none. Reporting it is the work of feature extraction."""
    channel = fingerprinter.sources.channel
    recordings = {one.path: Recording(wav_scp_path(one.path), channel) for own in groups for one in own}
    decoded = fingerprinter.decode(recordings.values())
    results = {path: decoded[recording] for path, recording in recordings.items()}
    return {path: result for path, result in results.items() if isinstance(result, Fingerprint)}


def _copies(fingerprints: dict[Path, Fingerprint]) -> Copies:
    paths = list(fingerprints)
    copies = defaultdict(set)
    for first, second, _ in matching_recordings(list(fingerprints.values())):
        copies[paths[first]].add(paths[second])
        copies[paths[second]].add(paths[first])
    return dict(copies)


def _possible_targets(
    speakers: Speakers, fingerprints: dict[Path, Fingerprint], earlier: EarlierSplit, seed: int
) -> dict[str, Split]:
    """Those with several recordings. A single one is cut only if they are too few, or to keep an earlier target."""
    splits = {name: _split(own, seed) for name, own in speakers.items() if len(own) > 1}
    must_cut = len(splits) < LEAST_TARGET_SPEAKERS
    for name, own in speakers.items():
        if len(own) == 1 and (must_cut or name in earlier.targets):
            # A stereo file has no fingerprint until its channel is chosen, but it has a length.
            measured = fingerprints.get(own[0].path) or read_header(own[0].path)
            if measured and (split := _cut(own[0], measured.seconds)):
                splits[name] = split
    if len(splits) < LEAST_TARGET_SPEAKERS:
        raise InputError(
            f"only {len(splits)} speakers can be targets, and {LEAST_TARGET_SPEAKERS} are needed. A target needs two "
            f"different recordings, or one of at least {2 * LEAST_SEGMENT_SECONDS} seconds. "
            "svnorm new-system needs no targets."
        )
    return splits


def _choose_targets(speakers: Speakers, most: int, has_background: bool, earlier: EarlierSplit, seed: int) -> list[str]:
    """A speaker keeps an earlier role. Otherwise a coin decides, unless a background frees everyone to be a target."""
    draws = {name: _draw("speaker", seed, _short_path(own[0]).partition("/")[0]) for name, own in speakers.items()}
    wanted = {name for name, draw in draws.items() if has_background or (draw < 0.5 and name not in earlier.pool)}
    wanted |= earlier.targets & speakers.keys()

    def rank(name: str) -> tuple[bool, bool, bool, float]:
        return name not in earlier.targets, name not in wanted, len(speakers[name]) == 1, draws[name]

    count = min(max(len(wanted), LEAST_TARGET_SPEAKERS), most)
    return sorted(speakers, key=rank)[:count]


def _log_split(targets: list[Split], pool_size: int, seed: int) -> None:
    log.info(
        "seed %d: %d speakers are targets, and %d others train the UBM and the pool", seed, len(targets), pool_size
    )
    apart = sum(len(_folders(split.enrol + split.tests)) > 1 for split in targets)
    log.info("%d targets are tested on other subfolders, and %d on the same one", apart, len(targets) - apart)
    if cut := sum(split.enrol[0].segment is not None for split in targets):
        log.warning(
            "%d targets have one recording, which is cut into enrolment and tests. That flatters the results.", cut
        )


def _folders(recordings: Iterable[Utterance]) -> list[Path]:
    return list(dict.fromkeys(one.path.parent for one in recordings))


def _split(recordings: list[Utterance], seed: int) -> Split:
    """Enrol on one subfolder and test on the others. With a single folder, halve its recordings."""
    shuffled = _shuffled(recordings, seed)
    folders = _folders(shuffled)
    if len(folders) > 1:
        enrol = [one for one in shuffled if one.path.parent == folders[0]]
        tests = [one for one in shuffled if one.path.parent != folders[0]]
        return Split(enrol[:MOST_ENROLMENT_RECORDINGS], tests)
    count = min(max(len(shuffled) // 2, 1), MOST_ENROLMENT_RECORDINGS)
    return Split(shuffled[:count], shuffled[count:])


def _cut(recording: Utterance, seconds: float) -> Split | None:
    """The first half to enrol on, and the second in pieces to test on. None if it is too short."""
    half = seconds / 2
    count = min(int(half / LEAST_SEGMENT_SECONDS), MOST_SEGMENTS)
    if count == 0:
        return None
    starts = [0.0, *(round(half * (1 + piece / count), 2) for piece in range(count))]
    segments = [Segment(recording.id, *times) for times in pairwise([*starts, seconds])]
    pieces = [replace(recording, id=f"{recording.id}-{n}", segment=segment) for n, segment in enumerate(segments)]
    return Split(pieces[:1], pieces[1:])


def _even_share(groups: list[list[Utterance]], most: int, role: str, seed: int) -> list[Utterance]:
    """All the recordings, or an even share of `most` from each speaker's."""
    total = sum(map(len, groups))
    each = total if total <= most else max(most // len(groups), 1)
    kept = [one for own in groups for one in _shuffled(own, seed)[:each]]
    if len(kept) < total:
        log.info("using %d of %d %s recordings: at most %d of a speaker", len(kept), total, role, each)
    return kept


def _trials(enroll: DataDir, test: DataDir, rng: np.random.Generator) -> Trials:
    """All pairs, or if they are too many, each test against its own model and a random sample of the others."""
    models, tests = model_roster(enroll), test.roster()
    each = max(MOST_TRIALS // len(tests), 2)
    if each >= len(models):
        return label_trials(enroll, test)
    log.info("each test meets its own model and %d of the %d others", each - 1, len(models) - 1)
    # Models are counted on from the test's own, so an offset of 0 is the target trial.
    offsets = np.zeros((len(tests), each), np.int64)
    for row in offsets:
        row[1:] = 1 + rng.choice(len(models) - 1, each - 1, replace=False)
    model_rows = (models.find(tests.speakers)[:, None] + offsets) % len(models)
    test_rows = np.repeat(np.arange(len(tests)), each)
    return Trials(models, tests, model_rows.ravel(), test_rows, is_target=offsets.ravel() == 0)


def _shuffled(recordings: list[Utterance], seed: int) -> list[Utterance]:
    return sorted(recordings, key=lambda one: _draw("recording", seed, _short_path(one)))


def _short_path(recording: Utterance) -> str:
    return path_from_speaker(recording.id, recording.path)


def _draw(purpose: str, seed: int, name: str) -> float:
    """A number from 0 to 1 that is as good as random, and the same on every file system."""
    return digest(purpose, str(seed), unicodedata.normalize("NFC", name)) / 2**64
