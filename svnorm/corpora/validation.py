"""Checks of data directories. Each yields its problems, so that one run can list them all."""

import logging
import os
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

from svnorm.corpora.fingerprints import Fingerprints, Recording
from svnorm.corpora.overlap import Duplicate, duplicates_between, recordings_of
from svnorm.corpora.prepared import describe
from svnorm.corpora.sources import Sources
from svnorm.errors import InputError, some
from svnorm.io.audio import is_command
from svnorm.io.datadir import DataDir, read_data_dir
from svnorm.tables.roster import GENDER_NAMES

MOST_LISTED = 20

log = logging.getLogger(__name__)


def read_directories(directories: list[Path], needs_audio: bool, problems: list[str]) -> dict[Path, DataDir]:
    """Whatever can be read of each directory."""
    found = {}
    for directory in dict.fromkeys(directories):
        try:
            found[directory] = data = read_data_dir(directory, needs_audio, problems)
        except InputError as error:
            problems.append(str(error))
            continue
        log.info("%s: %s", directory, describe(data))
        if mixed := _models_of_several_speakers(data):
            problems.append(f"{directory}: {len(mixed)} models of model2utt have several speakers: {some(mixed)}")
    return found


def _models_of_several_speakers(data: DataDir) -> list[str]:
    mixed = []
    for model, utterances in data.model2utt.items():
        speakers = {data.utt2spk[name] for name in utterances if name in data.utt2spk}
        # An utterance that is its own speaker says nothing about who speaks.
        if len(speakers - set(utterances)) > 1:
            mixed.append(model)
    return mixed


def audio_problems(
    directory: Path, data: DataDir, sources: Sources, decoded: Fingerprints | None, skip_bad: bool
) -> Iterator[str]:
    """Without `decoded`, a file only has to exist."""
    recordings = recordings_of(data, sources)
    names = [data.segment(utterance).recording for utterance in recordings]
    files = {name: sources.file(data, name) for name in names}
    missing = [name for name, file in files.items() if file and not os.path.isfile(file)]
    refused = [] if sources.allow_commands else [name for name in files if is_command(data.wav_scp[name])]
    if missing and not skip_bad:
        yield (
            f"{directory}: {len(missing)} of {len(files)} audio files do not exist: "
            f"{some([str(files[name]) for name in missing])}. Relative paths start here, or at --audio-root."
        )
    if refused:
        yield (
            f"{directory}: {len(refused)} entries of wav.scp are shell commands: {some(refused)}. "
            "If you trust this list, give --allow-commands."
        )
    if decoded is not None:
        faults = _decoding_faults(data, recordings, decoded)
        for name in sorted(faults.keys() - {*missing, *refused}):
            yield f"{directory}: {faults[name]}"


def _decoding_faults(data: DataDir, recordings: Mapping[str, Recording], decoded: Fingerprints) -> dict[str, str]:
    """What is wrong with each recording that cannot be read, or that ends before one of its utterances starts."""
    faults = {}
    for utterance, recording in recordings.items():
        segment, found = data.segment(utterance), decoded[recording]
        name = segment.recording
        if isinstance(found, InputError):
            faults[name] = f"{name!r}: {found}"
        elif segment.start >= found.seconds:
            faults[name] = f"{name!r} lasts {found.seconds:g} s, but an utterance starts at {segment.start:g} s"
    return faults


def speaker_problems(directories: Mapping[Path, DataDir], duplicates: list[Duplicate]) -> Iterator[str]:
    """One recording under two speakers."""
    names = {directory: set(data.utt2spk.values()) for directory, data in directories.items()}
    # Two sets of names with none in common may be two ways to name the same people.
    comparable = {(one, other) for one, other in product(names, names) if not names[one].isdisjoint(names[other])}
    clashes = {}
    for first, second, is_copy in duplicates:
        one = directories[first.directory].utt2spk[first.utterance]
        other = directories[second.directory].utt2spk[second.utterance]
        # An utterance that is its own speaker says nothing about who speaks.
        are_known = one != first.utterance and other != second.utterance
        if is_copy and are_known and one != other and (first.directory, second.directory) in comparable:
            clashes[frozenset([first.utterance, second.utterance])] = (
                f"{first.utterance!r} of {first.directory} (speaker {one!r}) and "
                f"{second.utterance!r} of {second.directory} (speaker {other!r})"
            )
    if clashes:
        yield two_speakers_message(sorted(clashes.values()))


def two_speakers_message(pairs: list[str]) -> str:
    more = [f"and {len(pairs) - MOST_LISTED} more"] if len(pairs) > MOST_LISTED else []
    title = f"{len(pairs)} pairs of recordings are the same speech under two speakers. Remove the wrong one of each:"
    return "\n    ".join([title, *pairs[:MOST_LISTED], *more])


def sharing_problems(
    training: Mapping[Path, DataDir], evaluation: Mapping[Path, DataDir], duplicates: list[Duplicate]
) -> Iterator[str]:
    for (trained, ours), (evaluated, theirs) in product(training.items(), evaluation.items()):
        shared = {
            "speakers": set(ours.utt2spk.values()) & set(theirs.utt2spk.values()),
            "recordings": {
                pair.second.utterance for pair in duplicates_between(duplicates, trained, evaluated, theirs)
            },
        }
        for what, names in shared.items():
            if names:
                yield (
                    f"{len(names)} {what} of {evaluated} are also in {trained}: {some(sorted(names))}. That flatters "
                    "the results. Remove them, or for a closed-set experiment give --allow-shared-speakers."
                )


def enrolment_problems(enroll: Path, test: Path, duplicates: list[Duplicate]) -> Iterator[str]:
    """Without a trial list, any model may meet any test."""
    if tested := sorted({pair.second.utterance for pair in duplicates}):
        yield (
            f"{len(tested)} utterances of {test} are the same speech as some of {enroll}: {some(tested)}. "
            "That flatters the results. Remove them, or give --trials that keep them from those models."
        )


def warn_of_missing_gender(cohort: Path, pool: DataDir, evaluation: Mapping[Path, DataDir]) -> None:
    in_pool = {pool.spk2gender.get(speaker) for speaker in pool.utt2spk.values()}
    if None in in_pool:
        return
    for gender in sorted(GENDER_NAMES.keys() - in_pool):
        speakers = {
            speaker
            for data in evaluation.values()
            for speaker in data.utt2spk.values()
            if data.spk2gender.get(speaker) == gender
        }
        if speakers:
            log.warning(
                "the pool %s has no %s speaker, but the trials have %d: %s. Their scores will be badly normalized. "
                "Add speakers of that gender to the pool.",
                cohort,
                GENDER_NAMES[gender],
                len(speakers),
                some(sorted(speakers)),
            )
