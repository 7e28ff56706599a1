"""Which utterances of some data directories hold the same speech, by the rule of `same_speech`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

from svnorm.backends.cosine import Embeddings
from svnorm.corpora.fingerprints import Fingerprints, Recording
from svnorm.corpora.same_speech import LEAST_COVERED, Fingerprint, matching_recordings, matching_vectors
from svnorm.corpora.sources import Sources
from svnorm.io.datadir import DataDir

OFFSET_ERROR = 0.05  # Seconds. Segments that only touch in two copies of a recording may seem to overlap by this.


class ListedUtterance(NamedTuple):
    directory: Path
    utterance: str


class Duplicate(NamedTuple):
    """Two utterances that hold the same speech."""

    first: ListedUtterance
    second: ListedUtterance
    is_copy: bool = True  # Segments that merely overlap are no copies: two people may speak at once.


class Span(NamedTuple):
    """Where an utterance lies in a numbered recording, in seconds."""

    start: float
    end: float
    recording: int
    utterance: ListedUtterance

    @property
    def seconds(self) -> float:
        return self.end - self.start


def recordings_of(data: DataDir, sources: Sources) -> dict[str, Recording]:
    """The audio behind each utterance that has any."""
    return {
        name: Recording(data.wav_scp[recording], data.channel(name) or sources.channel)
        for name in data.utt2spk
        if (recording := data.segment(name).recording) in data.wav_scp
    }


def duplicates_by_audio(
    directories: Mapping[Path, DataDir], sources: Sources, fingerprints: Fingerprints
) -> Iterator[Duplicate]:
    """Utterances that overlap in one recording or in copies of it. Where there is no audio, those with one id."""
    usable = {
        recording: found for recording, found in fingerprints.items() if isinstance(found, Fingerprint) and found.digest
    }
    spans = _spans_by_recording(directories, sources, usable)
    yield from _within_recordings(spans)
    yield from _across_copies(spans, list(usable.values()))
    yield from _with_one_id(directories)


def _spans_by_recording(
    directories: Mapping[Path, DataDir], sources: Sources, fingerprints: Mapping[Recording, Fingerprint]
) -> list[list[Span]]:
    numbers = {recording: number for number, recording in enumerate(fingerprints)}
    spans: list[list[Span]] = [[] for _ in fingerprints]
    for directory, data in directories.items():
        for name, recording in recordings_of(data, sources).items():
            if recording in fingerprints:
                segment, number = data.segment(name), numbers[recording]
                end = segment.end or fingerprints[recording].seconds
                spans[number].append(Span(segment.start, end, number, ListedUtterance(directory, name)))
    return spans


def _within_recordings(spans: list[list[Span]]) -> Iterator[Duplicate]:
    for own in spans:
        for one, other in _overlapping(own, margin=0):
            is_copy = _covers(one, other, max(one.seconds, other.seconds))
            yield Duplicate(one.utterance, other.utterance, is_copy)


def _across_copies(spans: list[list[Span]], fingerprints: list[Fingerprint]) -> Iterator[Duplicate]:
    for first, second, offset in matching_recordings(fingerprints):
        moved = [span._replace(start=span.start + offset, end=span.end + offset) for span in spans[second]]
        for one, other in _overlapping(spans[first] + moved, margin=OFFSET_ERROR if offset else 0):
            if one.recording != other.recording:
                is_copy = _covers(one, other, min(one.seconds, other.seconds))
                yield Duplicate(one.utterance, other.utterance, is_copy)


def _with_one_id(directories: Mapping[Path, DataDir]) -> Iterator[Duplicate]:
    """Where a directory has no audio, only the ids are left to compare."""
    for (directory, ours), (other_directory, theirs) in combinations(directories.items(), 2):
        if not (ours.wav_scp and theirs.wav_scp):
            for name in sorted(ours.utt2spk.keys() & theirs.utt2spk.keys()):
                yield Duplicate(ListedUtterance(directory, name), ListedUtterance(other_directory, name))


def _overlapping(spans: list[Span], margin: float) -> Iterator[tuple[Span, Span]]:
    begun: list[Span] = []
    for span in sorted(spans):
        begun = [earlier for earlier in begun if earlier.end > span.start + margin]
        yield from ((earlier, span) for earlier in begun)
        begun.append(span)


def _covers(one: Span, other: Span, seconds: float) -> bool:
    """Whether the two overlap for most of `seconds`."""
    return min(one.end, other.end) - max(one.start, other.start) >= LEAST_COVERED * seconds


def duplicates_by_vectors(directories: Mapping[Path, DataDir], embeddings: Embeddings) -> Iterator[Duplicate]:
    """Utterances with one embedding, under one id or under two."""
    listed_in = defaultdict(list)
    for directory, data in directories.items():
        for name in data.utt2spk:
            listed_in[name].append(directory)
    for name, own in listed_in.items():
        for one, other in combinations(own, 2):
            yield Duplicate(ListedUtterance(one, name), ListedUtterance(other, name))
    ids = embeddings.roster.ids
    for first, second, _ in matching_vectors(embeddings.vectors):
        for one, other in product(listed_in.get(ids[first], ()), listed_in.get(ids[second], ())):
            yield Duplicate(ListedUtterance(one, ids[first]), ListedUtterance(other, ids[second]))


def duplicates_between(duplicates: list[Duplicate], first: Path, second: Path, second_data: DataDir) -> list[Duplicate]:
    """Those with an utterance in each of two directories, in that order. One directory may play both parts."""
    swapped = [Duplicate(pair.second, pair.first, pair.is_copy) for pair in duplicates]
    found = [pair for pair in duplicates + swapped if (pair.first.directory, pair.second.directory) == (first, second)]
    if first == second:
        found += [Duplicate(ListedUtterance(first, name), ListedUtterance(first, name)) for name in second_data.utt2spk]
    return found
