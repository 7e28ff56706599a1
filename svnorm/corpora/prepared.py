"""What every corpus is turned into: data directories and labelled trials."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from svnorm.arrays import number_names
from svnorm.errors import InputError
from svnorm.io.datadir import DataDir, Segment
from svnorm.tables.roster import Roster
from svnorm.tables.trials import Trials

Corpus: TypeAlias = dict[str, DataDir | Trials]  # The keys are paths under the output folder.


@dataclass(frozen=True)
class Utterance:
    id: str
    speaker: str
    path: Path
    gender: str = ""
    channel: int | None = None
    segment: Segment | None = None  # None means the whole file.

    @property
    def recording(self) -> str:
        return self.segment.recording if self.segment else self.id


def data_dir(utterances: Iterable[Utterance], model2utt: dict[str, list[str]] | None = None) -> DataDir:
    listed = list(utterances)
    is_cut = any(utterance.segment for utterance in listed)
    return DataDir(
        utt2spk={one.id: one.speaker for one in listed},
        wav_scp={one.recording: wav_scp_path(one.path) for one in listed},
        spk2gender={one.speaker: one.gender for one in listed if one.gender},
        segments={one.id: one.segment or Segment(one.id) for one in listed} if is_cut else {},
        reco2channel={one.recording: one.channel for one in listed if one.channel},
        model2utt=model2utt or {},
    )


def wav_scp_path(path: Path) -> str:
    text = str(path.absolute())
    if any(character in "\n\r\ufeff" or "\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"{text!r} cannot be listed: its name has a line break or is not UTF-8. Rename it.")
    return text


def enrolments(data: DataDir) -> dict[str, list[str]]:
    """The utterances of each model: as model2utt says, or else a model per speaker."""
    by_speaker: dict[str, list[str]] = {}
    for utterance, speaker in data.utt2spk.items():
        by_speaker.setdefault(speaker, []).append(utterance)
    return data.model2utt or by_speaker


def model_roster(data: DataDir) -> Roster:
    own = enrolments(data)
    ids = sorted(own)
    return Roster.of(ids, speakers=[data.utt2spk.get(own[model][0], "") for model in ids])


def label_trials(enroll: DataDir, test: DataDir, pairs: Iterable[tuple[str, str]] | None = None) -> Trials:
    """These (model, test) pairs, or all pairs, as targets where the speakers are the same."""
    models, tests = model_roster(enroll), test.roster()
    if pairs is None:
        trials = Trials.all_pairs(models, tests)
    else:
        names = np.array(sorted(set(pairs)), object).reshape(-1, 2)
        trials = Trials(models, tests, models.find(names[:, 0]), tests.find(names[:, 1]))
    claimed, actual = number_names(models.speakers, tests.speakers)
    return replace(trials, is_target=claimed[trials.model_rows] == actual[trials.test_rows])


def describe(part: DataDir | Trials) -> str:
    if isinstance(part, Trials):
        return f"{part.labels.sum():,} target and {(~part.labels).sum():,} non-target trials"
    models = f", {len(part.model2utt):,} models" if part.model2utt else ""
    return f"{len(part.utt2spk):,} utterances of {len(set(part.utt2spk.values())):,} speakers{models}"
