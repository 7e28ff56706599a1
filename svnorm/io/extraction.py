"""Features or embeddings for the utterances of a data directory, each channel being read once for all its segments."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from svnorm.arrays import Samples, spans
from svnorm.errors import InputError, some
from svnorm.frontend.speech.errors import NoSpeechError
from svnorm.io.archive import ArchiveWriter
from svnorm.io.audio import Audio, is_command, read_source
from svnorm.io.datadir import DataDir, Segment
from svnorm.io.no_speech import LIMIT_KEY, check_no_speech_limit, compute_no_speech_limit, put_no_speech
from svnorm.parallel import WHOLE, Shard, map_in_order, with_progress
from svnorm.tables.no_speech import mark_no_speech

OVERSHOOT_SECONDS = 0.5  # A segment may run this far past its recording, as in Kaldi.
# Handing over a task has a cost, but each worker needs many, so that all finish together.
TASKS_PER_WORKER, FEWEST_IN_TASK, MOST_IN_TASK = 32, 4, 16

Result: TypeAlias = tuple[str, Any]  # An utterance, with what the front end made of it or with an InputError.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extraction:
    data: DataDir
    front_end: Callable[[Samples, int], Any]  # of samples and their rate
    audio_root: Path | None = None
    channel: int | None = None
    allow_commands: bool = False

    def run(self, shard: Shard, threads: int, mapping: Callable[..., Iterator[Any]] = map_in_order) -> Iterator[Result]:
        """A result for each utterance of the shard."""
        self._check_commands()
        by_recording = defaultdict(list)
        for utterance in sorted(self.data.utt2spk):
            by_recording[self.data.segment(utterance).recording].append(utterance)
        recordings = list(by_recording)[shard.of(len(by_recording))]

        def run_task(task: slice) -> list[Result]:
            return [result for name in recordings[task] for result in self._recording(name, by_recording[name])]

        size = min(max(len(recordings) // (TASKS_PER_WORKER * threads), FEWEST_IN_TASK), MOST_IN_TASK)
        tasks = list(spans(len(recordings), size))
        for results in with_progress(mapping(run_task, tasks, threads), len(tasks), "batch"):
            yield from results

    def _check_commands(self) -> None:
        commands = [name for name, source in self.data.wav_scp.items() if is_command(source)]
        if commands and not self.allow_commands:
            raise InputError(
                f"{len(commands)} entries of wav.scp, such as {commands[0]!r}, are shell commands. "
                "If you trust this list, give --allow-commands."
            )

    def _recording(self, recording: str, utterances: list[str]) -> Iterator[Result]:
        by_channel = defaultdict(list)
        for utterance in utterances:
            by_channel[self.data.channel(utterance) or self.channel].append(utterance)
        results: dict[str, Any] = {}
        for channel, own in by_channel.items():
            results.update(self._channel(self.data.wav_scp[recording], channel, own))
        return ((utterance, results[utterance]) for utterance in utterances)

    def _channel(self, source: str, channel: int | None, utterances: list[str]) -> Iterator[Result]:
        try:
            audio = read_source(source, self.audio_root, channel, self.allow_commands)
        except InputError as error:
            yield from ((utterance, error) for utterance in utterances)
            return
        for utterance in utterances:
            try:
                # Only --channel, which is given for all recordings at once, passes over a mono one.
                if (self.data.channel(utterance) or 1) > audio.source_channel_count:
                    raise InputError(f"it has one channel, and the lists name channel {channel}")
                yield utterance, self.front_end(_cut(audio, self.data.segment(utterance)), audio.rate)
            except InputError as error:
                error_type = NoSpeechError if isinstance(error, NoSpeechError) else InputError
                yield utterance, error_type(f"{source}: {error}")


def _cut(audio: Audio, segment: Segment) -> Samples:
    if segment.start > audio.seconds or (segment.end or 0) > audio.seconds + OVERSHOOT_SECONDS:
        raise InputError(f"the segment from {segment.start:g} s runs past the recording's end at {audio.seconds:g} s")
    end = None if segment.end is None else round(segment.end * audio.rate)
    return audio.decoded[round(segment.start * audio.rate) : end]


class UtteranceFilter:
    """Separate the results of an extraction into usable ones, recordings without speech, and bad ones."""

    def __init__(self, data: DataDir, shard: Shard, skip_bad: bool) -> None:
        self.data, self.shard, self.skip_bad = data, shard, skip_bad
        self.limit = compute_no_speech_limit(len(data.utt2spk))
        self.no_speech: dict[str, InputError] = {}
        self.bad: dict[str, InputError] = {}

    def select_usable(self, results: Iterable[Result]) -> Iterator[Result]:
        """Yield the results that are no error. It raises only at the end, so that one run names all the errors."""
        count = 0
        for utterance, result in results:
            count += 1
            if isinstance(result, InputError):
                (self.no_speech if isinstance(result, NoSpeechError) else self.bad)[utterance] = result
            elif self.skip_bad or not self.bad:
                yield utterance, result
        self._report_errors(count)

    def put_no_speech(self, writer: ArchiveWriter) -> None:
        """Record the utterances without speech, once `select_usable` has finished."""
        if self.shard != WHOLE and not self.skip_bad:
            writer.details[LIMIT_KEY] = self.limit
        put_no_speech(mark_no_speech(self.data.subset(self.no_speech).roster()), writer)

    def _report_errors(self, count: int) -> None:
        errors = self.bad | self.no_speech
        message = f"{len(errors)} of {count} utterances cannot be used:{_format_errors(errors)}"
        if self.bad and not self.skip_bad:
            raise InputError(f"{message}\nFix them, or give --skip-bad to go on without them.")
        if len(errors) == count and self.shard == WHOLE:
            raise InputError(message)
        if self.bad:
            log.warning("skipped %d of %d utterances:%s", len(self.bad), count, _format_errors(self.bad))
        if ids := list(self.no_speech):
            listing = _format_errors(self.no_speech)
            if not self.skip_bad:
                check_no_speech_limit(ids, self.limit, listing)
            log.warning(
                "%d of %d utterances hold no speech, and are left out: %s:%s", len(ids), count, some(ids), listing
            )


def _format_errors(errors: Mapping[str, InputError]) -> str:
    return "".join(f"\n  {utterance}: {error}" for utterance, error in errors.items())
