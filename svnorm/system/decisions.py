"""Verify and identify. In a batch, a bad recording gets its own error, and the others get their answers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np

from svnorm.arrays import Bools, Floats, spans
from svnorm.errors import InputError
from svnorm.parallel import map_in_order, one_blas_thread
from svnorm.system.extracting import Take, as_tests, checked_take_of
from svnorm.system.folder import System
from svnorm.system.recordings import Recording, listen, named
from svnorm.system.scoring import normalized_scores
from svnorm.system.searching import files_to_search
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import Speaker
from svnorm.system.suitability import check_added_speakers
from svnorm.tables.scores import PairScores

SPEAKERS_AT_ONCE, RECORDINGS_AT_ONCE = 1000, 256


@dataclass(frozen=True)
class Verdict:
    recording: str
    speaker: str
    ratio: float | None = None  # a natural log-likelihood ratio
    accept: bool = False
    threshold: float | None = None
    enrolled_seconds: float | None = None  # of speech
    test_seconds: float | None = None
    error: str | None = None


@dataclass(frozen=True)
class Candidate:
    speaker: str
    ratio: float
    enrolled_seconds: float | None


@dataclass(frozen=True)
class Identity:
    recording: str
    speaker: str | None = None  # None if it is nobody who is enrolled
    candidates: list[Candidate] = field(default_factory=list)  # the best first
    threshold: float | None = None
    test_seconds: float | None = None
    error: str | None = None
    speaker_errors: list[str] = field(default_factory=list)  # A message for each speaker who could not be searched.


Answer = TypeVar("Answer", Verdict, Identity)
Judge: TypeAlias = Callable[[Snapshot, list[str], list[Take]], list[Answer]]  # from recordings, with their names


@dataclass(frozen=True)
class Batch:
    system: System
    recordings: Sequence[Recording]
    channel: int | None = None
    threshold: float | None = None  # in place of the system's
    threads: int = 1

    def verdicts(self, name: str) -> Iterator[Verdict]:
        def judge(system: Snapshot, names: list[str], takes: list[Take]) -> list[Verdict]:
            speaker, threshold = system.find_speaker(name), self._threshold(system)
            ratios = _ratios(system, [speaker], as_tests(system, takes), np.ones((len(takes), 1), bool))[:, 0].tolist()
            enrolled = _seconds(system, speaker.models[0].known_quality[0])
            return [
                Verdict(its, name, ratio, ratio >= threshold, threshold, enrolled, _seconds(system, take[0].frames))
                for its, ratio, take in zip(names, ratios, takes, strict=True)
            ]

        self.system.read(lambda system: system.find_speaker(name))
        return self._answers(judge, lambda recording, error: Verdict(recording, name, error=error))

    def identities(self, best: int, top_clusters: int | None) -> Iterator[Identity]:
        def judge(system: Snapshot, names: list[str], takes: list[Take]) -> list[Identity]:
            tests, roll = as_tests(system, takes), system.census.roll()
            errors = system.describe_missing_speakers(roll)
            if not roll.files:
                raise InputError("\n".join([f"{system.folder} has no speakers. Add them with svnorm enroll.", *errors]))
            threshold = self._threshold(system) + allowance(len(roll.files) + len(errors))
            files, wanted = files_to_search(system, roll, tests[0], best, top_clusters)
            rankings, read_errors = _rankings(system, tests, files, wanted, best)
            found = [ranking[0].speaker if ranking and ranking[0].ratio >= threshold else None for ranking in rankings]
            return [
                Identity(its, speaker, ranking, threshold, _seconds(system, take[0].frames), None, errors + read_errors)
                for its, speaker, ranking, take in zip(names, found, rankings, takes, strict=True)
            ]

        return self._answers(judge, lambda recording, error: Identity(recording, error=error))

    def _threshold(self, system: Snapshot) -> float:
        return system.threshold if self.threshold is None else self.threshold

    def _answers(self, judge: Judge[Answer], failure: Callable[[str, str], Answer]) -> Iterator[Answer]:
        recordings = named(self.recordings)
        self.system.read(check_added_speakers)
        for span in spans(len(recordings), RECORDINGS_AT_ONCE):
            yield from self._some_answers(recordings[span], judge, failure)

    def _some_answers(
        self, recordings: list[tuple[str, Recording]], judge: Judge[Answer], failure: Callable[[str, str], Answer]
    ) -> list[Answer]:
        before = self.system.read(Snapshot.ready)

        def take_or_error(recording: tuple[str, Recording]) -> Take | str:
            try:
                return checked_take_of(before, listen(*recording, self.channel, before.speech_rules))
            except InputError as error:
                return str(error)

        with one_blas_thread():
            taken = list(map_in_order(take_or_error, recordings, self.threads))
        results = list(zip([name for name, _ in recordings], taken, strict=True))
        good = [(name, result) for name, result in results if not isinstance(result, str)]

        def judge_good(system: Snapshot) -> list[Answer]:
            if system.extractors != before.extractors:
                raise InputError(f"{system.folder} was rebuilt meanwhile, with another extractor. Ask again.")
            return judge(system, [name for name, _ in good], [take for _, take in good])

        answers = iter(self.system.read(judge_good) if good else [])
        return [failure(name, result) if isinstance(result, str) else next(answers) for name, result in results]


def allowance(enrolled: int) -> float:
    """Each of the enrolled is one more chance for a stranger to be taken for somebody.

    The default threshold asks for odds of 10 to 1, and with this N speakers ask for about N to 2. So a large system
    names somebody once that is likelier than a stranger, if a third of its callers are strangers.
    """
    return math.log(1 + (enrolled - 1) / 20)


def trial_scores(system: Snapshot, speakers: list[Speaker], tests: list[Any], wanted: Bools) -> list[PairScores]:
    """Each subsystem's, for the true cells of `wanted`, which is (recordings, speakers)."""
    people = [speaker.person for speaker in speakers]
    return [
        normalized_scores(part, [speaker.models[number] for speaker in speakers], people, own_tests, wanted)
        for number, (part, own_tests) in enumerate(zip(system.subsystems, tests, strict=True))
    ]


def _ratios(system: Snapshot, speakers: list[Speaker], tests: list[Any], wanted: Bools) -> Floats:
    """Of the shape of `wanted`, and minus infinity where not wanted."""
    ratios = np.full(wanted.shape, -np.inf)
    ratios[wanted] = system.calibration.ratios(trial_scores(system, speakers, tests, wanted))
    return ratios


def _rankings(
    system: Snapshot, tests: list[Any], files: list[str], wanted: Bools, best: int
) -> tuple[list[list[Candidate]], list[str]]:
    """Return each test's best candidates, and an error message for each file that cannot be read."""
    rankings: list[list[Candidate]] = [[] for _ in wanted]
    errors = []

    def read_speaker(file: str) -> Speaker | None:
        try:
            return system.read_speaker(system.speaker_directory / file)
        except InputError as error:
            errors.append(system.describe_speaker_error(file, error))
            return None

    for batch in spans(len(files), SPEAKERS_AT_ONCE):
        found = list(map(read_speaker, files[batch]))
        speakers = [speaker for speaker in found if speaker]
        if not speakers:
            continue
        ratios = _ratios(system, speakers, tests, wanted[:, batch][:, [speaker is not None for speaker in found]])
        seconds = [_seconds(system, speaker.models[0].known_quality[0]) for speaker in speakers]
        for ranking, row in zip(rankings, ratios, strict=True):
            columns = [column for column in np.argsort(-row, kind="stable")[:best] if row[column] > -np.inf]
            ranking += [Candidate(speakers[column].name, float(row[column]), seconds[column]) for column in columns]
    return [sorted(ranking, key=lambda candidate: -candidate.ratio)[:best] for ranking in rankings], errors


def _seconds(system: Snapshot, frames: float) -> float | None:
    return round(float(frames) * system.subsystems[0].frame_seconds, 2) or None
