"""Join data directories, and take some of their speakers."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from svnorm.corpora.prepared import enrolments
from svnorm.corpora.sources import Sources
from svnorm.errors import InputError, some
from svnorm.io.datadir import DataDir, Segment
from svnorm.parallel import available_cores, map_in_order

Value = TypeVar("Value")

log = logging.getLogger(__name__)


def combine(parts: Mapping[Path, DataDir]) -> DataDir:
    """Everything in `parts`. An id that comes twice must stand for the same thing."""
    without_audio = [str(path) for path, data in parts.items() if not data.wav_scp]
    if 0 < len(without_audio) < len(parts):
        raise InputError(
            f"{some(without_audio)} has no wav.scp, so it cannot be combined with a directory that has one"
        )
    # A list that only some directories have must be filled in for all.
    if any(data.segments for data in parts.values()):
        parts = {path: replace(data, segments=_all_segments(data)) for path, data in parts.items()}
    if any(data.model2utt for data in parts.values()):
        parts = {path: replace(data, model2utt=enrolments(data)) for path, data in parts.items()}
    channels = _merged(parts, "reco2channel", _all_channels)
    return DataDir(
        utt2spk=_merged(parts, "utt2spk", lambda data: data.utt2spk),
        wav_scp=_merged(parts, "wav.scp", lambda data: data.wav_scp),
        spk2gender=_merged(parts, "spk2gender", lambda data: data.spk2gender),
        segments=_merged(parts, "segments", lambda data: data.segments),
        reco2channel={recording: channel for recording, channel in channels.items() if channel},
        model2utt=_merged(parts, "model2utt", lambda data: data.model2utt),
    )


def _all_segments(data: DataDir) -> dict[str, Segment]:
    return {utterance: data.segment(utterance) for utterance in data.utt2spk}


def _all_channels(data: DataDir) -> dict[str, int | None]:
    return {recording: data.reco2channel.get(recording) for recording in data.wav_scp}


def _merged(
    parts: Mapping[Path, DataDir], name: str, entries_of: Callable[[DataDir], Mapping[str, Value]]
) -> dict[str, Value]:
    """The list called `name` of all the directories together."""
    whole: dict[str, Value] = {}
    for directory, data in parts.items():
        for key, value in entries_of(data).items():
            if whole.setdefault(key, value) != value:
                raise InputError(
                    f"{directory / name}: {key!r} is {value!r} here, but {whole[key]!r} in an earlier directory. "
                    "Rename one of them."
                )
    return whole


def select_speakers(
    data: DataDir, speakers: list[str] | None, gender: str | None, audio_root: Path | None = None
) -> DataDir:
    roster = data.roster()
    present = set(roster.speakers)
    chosen = present if speakers is None else set(speakers)
    if unknown := sorted(chosen - present):
        raise InputError(
            f"{len(unknown)} of {len(chosen)} speakers are not in the data: {some(unknown)}. "
            f"Speakers there look like {roster.speakers[0]!r}."
        )
    if gender:
        if without_gender := sorted(chosen - set(data.spk2gender)):
            raise InputError(
                f"{len(without_gender)} speakers have no gender: {some(without_gender)}. Add them to spk2gender."
            )
        chosen = {speaker for speaker in chosen if data.spk2gender[speaker] == gender}
    subset = data.subset(utterance for utterance, speaker in data.utt2spk.items() if speaker in chosen)
    if not chosen or (data.model2utt and not subset.model2utt):
        raise InputError(f"the subset would be empty: it keeps no {'model' if chosen else 'speaker'}")
    _warn_of_kaldis_rules(subset)
    return _with_ends(subset, Sources(audio_root, channel=1))


def _with_ends(data: DataDir, sources: Sources) -> DataDir:
    """Kaldi's validate_data_dir.sh refuses an end of -1, so such recordings are measured. No command is run."""

    def measure(recording: str) -> float:
        try:
            audio = sources.read(data, recording)
        except InputError:
            return 0.0
        return audio.seconds

    open_ended = {name: segment for name, segment in data.segments.items() if segment.end is None}
    recordings = sorted({segment.recording for segment in open_ended.values()} & data.wav_scp.keys())
    seconds = dict(zip(recordings, map_in_order(measure, recordings, available_cores()), strict=True))
    ended = {
        name: replace(segment, end=seconds[segment.recording])
        for name, segment in open_ended.items()
        if seconds.get(segment.recording, 0) > segment.start
    }
    if unknown := sorted(open_ended.keys() - ended.keys()):
        log.warning(
            "%d segments end at -1, which Kaldi refuses, because their audio cannot be read from here: %s",
            len(unknown),
            some(unknown),
        )
    return replace(data, segments=data.segments | ended)


def _warn_of_kaldis_rules(data: DataDir) -> None:
    """Ids are the user's, and trials name them, so they are never changed."""
    for (earlier, speaker), (later, next_speaker) in pairwise(sorted(data.utt2spk.items())):
        if speaker > next_speaker:
            log.warning(
                "%r sorts before %r, but its speaker after. svnorm accepts that. For Kaldi, start each id with "
                "its speaker.",
                earlier,
                later,
            )
            break
    if data.spk2gender and (without_gender := sorted(set(data.utt2spk.values()) - data.spk2gender.keys())):
        log.warning("spk2gender is left out, since Kaldi needs it whole. It lacks %s.", some(without_gender))
