"""Kaldi data directories, read in any order."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from svnorm.errors import InputError, some
from svnorm.io.text import read_map, report
from svnorm.tables.roster import Roster

FILE_NAMES = ("wav.scp", "segments", "utt2spk", "spk2utt", "spk2gender", "reco2channel", "model2utt")
_GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}
_CHANNELS = {"1": 1, "a": 1, "2": 2, "b": 2}

Code = TypeVar("Code")


@dataclass(frozen=True)
class Segment:
    recording: str
    start: float = 0.0
    end: float | None = None  # None means the end of the recording.
    channel: int | None = None  # Counted from 1, like --channel. The segments file counts from 0, as in Kaldi.


@dataclass(frozen=True)
class DataDir:
    utt2spk: dict[str, str]
    wav_scp: dict[str, str]  # The keys are recordings. It is empty for a directory that only names embeddings.
    spk2gender: dict[str, str] = field(default_factory=dict)
    segments: dict[str, Segment] = field(default_factory=dict)  # It is empty if the recordings are the utterances.
    reco2channel: dict[str, int] = field(default_factory=dict)
    model2utt: dict[str, list[str]] = field(default_factory=dict)  # It is empty if each speaker has one model.

    def segment(self, utterance: str) -> Segment:
        return self.segments.get(utterance) or Segment(utterance)

    def channel(self, utterance: str) -> int | None:
        """The channel that the lists name for an utterance, counted from 1."""
        segment = self.segment(utterance)
        return segment.channel or self.reco2channel.get(segment.recording)

    def roster(self) -> Roster:
        ids = sorted(self.utt2spk)
        speakers = [self.utt2spk[utterance] for utterance in ids]
        return Roster.of(ids, speakers=speakers, genders=[self.spk2gender.get(name, "") for name in speakers])

    def subset(self, utterances: Iterable[str]) -> "DataDir":
        utt2spk = {utterance: self.utt2spk[utterance] for utterance in utterances}
        recordings = {self.segment(utterance).recording for utterance in utt2spk}
        speakers = set(utt2spk.values())
        return DataDir(
            utt2spk,
            {name: source for name, source in self.wav_scp.items() if name in recordings},
            {name: gender for name, gender in self.spk2gender.items() if name in speakers},
            {name: segment for name, segment in self.segments.items() if name in utt2spk},
            {name: channel for name, channel in self.reco2channel.items() if name in recordings},
            {model: own for model, own in self.model2utt.items() if all(name in utt2spk for name in own)},
        )


def list_file(directory: Path, name: str) -> Path | None:
    return next((path for path in (directory / name, directory / f"{name}.gz") if path.exists()), None)


def read_data_dir(directory: Path, needs_audio: bool = True, problems: list[str] | None = None) -> DataDir:
    """Read and cross-check the lists. Problems are raised together, or added to `problems` if given."""
    found: list[str] = [] if problems is None else problems

    def read(name: str, form: str, fields: int | None = 1) -> dict[str, str]:
        path = list_file(directory, name)
        lines = read_map(path, form, fields, found) if path else {}
        # Taking these two for absent would change what the utterances or the speakers are.
        if path and not lines and name in ("segments", "utt2spk"):
            found.append(f"{path} is empty. Fill it, or remove it.")
        return lines

    main_lists = ("wav.scp",) if needs_audio else ("utt2spk", "spk2utt", "wav.scp")
    if not any(list_file(directory, name) for name in main_lists):
        raise InputError(f"{directory} is not a data directory: it has no {main_lists[0]}")
    wav_scp = read("wav.scp", "id path", None)
    segments = _parse_segments(read("segments", "utterance recording start end", None), directory, found)
    utt2spk = read("utt2spk", "utterance speaker")
    spk2utt = read("spk2utt", "speaker utterance ...", None)
    utt2spk = _speakers(utt2spk, spk2utt, directory, found)
    utterances = list(segments or wav_scp or ({} if needs_audio else utt2spk))
    recordings = {segment.recording for segment in segments.values()} if wav_scp or needs_audio else set()
    utt2spk = utt2spk or {name: name for name in utterances}
    model2utt = {model: own.split() for model, own in read("model2utt", "model utterance ...", None).items()}
    enrolled = {name for own in model2utt.values() for name in own}

    unmatched = {
        "utterances have no speaker in utt2spk": set(utterances) - set(utt2spk),
        "utterances of utt2spk have no audio": set(utt2spk) - set(utterances),
        "recordings of segments are not in wav.scp": recordings - set(wav_scp),
        "utterances of model2utt are unknown": enrolled - set(utterances),
    }
    found += [f"{directory}: {len(ids)} {what}: {some(sorted(ids))}" for what, ids in unmatched.items() if ids]
    if not utterances:
        found.append(f"{directory} is empty: it lists no utterances")
    data = DataDir(
        {name: utt2spk[name] for name in utterances if name in utt2spk},
        wav_scp,
        parse_genders(read("spk2gender", "speaker m|f"), directory / "spk2gender", found),
        segments,
        _decoded_values(read("reco2channel", "recording 1|2"), _CHANNELS, directory / "reco2channel", found),
        model2utt,
    )
    if found and problems is None:
        raise InputError("\n".join(found[:20]))
    return data


def parse_genders(values: Mapping[str, str], path: Path, problems: list[str] | None = None) -> dict[str, str]:
    return _decoded_values(values, _GENDERS, path, problems)


def _decoded_values(
    values: Mapping[str, str], codes: Mapping[str, Code], path: Path, problems: list[str] | None
) -> dict[str, Code]:
    for name, value in values.items():
        if value.lower() not in codes:
            report(f"{path}: {name!r} has {value!r}, which is none of {', '.join(codes)}", problems)
    return {name: codes[value.lower()] for name, value in values.items() if value.lower() in codes}


def _speakers(utt2spk: dict[str, str], spk2utt: dict[str, str], directory: Path, problems: list[str]) -> dict[str, str]:
    pairs = [(utterance, speaker) for speaker, own in spk2utt.items() for utterance in own.split()]
    inverted = dict(pairs)
    if shared := [utterance for utterance, speaker in pairs if inverted[utterance] != speaker]:
        problems.append(f"{directory}: spk2utt gives {some(shared)} to several speakers")
    clashes = [utterance for utterance, speaker in inverted.items() if utt2spk.get(utterance, speaker) != speaker]
    if clashes:
        problems.append(f"{directory}: spk2utt and utt2spk disagree about {some(clashes)}")
    return utt2spk or inverted


def _parse_segments(lines: dict[str, str], directory: Path, problems: list[str]) -> dict[str, Segment]:
    path = directory / "segments"
    segments = {}
    for utterance, line in lines.items():
        recording, *rest = line.split()
        if len(rest) not in (2, 3):
            found = f"{utterance} {line}"[:200]
            problems.append(f"{path}: expected 'utterance recording start end [channel]', found {found!r}")
            continue
        times, column = rest[:2], rest[2:]
        channel = None
        if column and column[0].isdecimal():
            channel = int(column[0]) + 1
        elif column:
            problems.append(f"{path}: {utterance!r} has the channel {column[0]!r}. Give a number: 0 is the first.")
        try:
            start, end = map(float, times)
        except ValueError:
            start = end = math.nan
        has_good_end = start < end < math.inf or end == -1
        if not (0 <= start < math.inf and has_good_end):
            problems.append(
                f"{path}: {utterance!r} runs from {times[0]} to {times[1]}. "
                "Give a start and a later end in seconds, or -1 for the recording's end."
            )
        segments[utterance] = Segment(recording, start, None if end == -1 else end, channel)
    return segments


def read_model2utt(path: Path | None) -> dict[str, list[str]] | None:
    if path is None:
        return None
    return {model: own.split() for model, own in read_map(path, "model utterance ...", None).items()}
