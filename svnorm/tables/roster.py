"""Who is who along one side of a table: models, or utterances."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats, Ints, Names
from svnorm.errors import InputError, some

NUMERIC_COLUMNS = {
    "digests": np.uint64,
    "frames": np.int64,
    "bandwidth": np.float32,
    "snr": np.float32,
    "no_speech": np.bool_,
}
GENDER_NAMES = {"f": "female", "m": "male"}


def digest(*parts: Any) -> int:
    """64 bits that stand for some strings and arrays."""
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part.encode() + b"\0" if isinstance(part, str) else np.ascontiguousarray(part).data)
    return int.from_bytes(hasher.digest()[:8], "little")


@dataclass(frozen=True, eq=False)
class Roster:
    """Distinct ids, with what is known of each. An empty string or a zero means "not known"."""

    ids: Names
    speakers: Names
    genders: Names
    enrolment: Names  # A model's utterance ids, one on each line.
    digests: Ints  # A digest changes whenever the speech or the model behind its id does.
    frames: Ints
    bandwidth: Floats  # in Hz, as measured on the speech
    snr: Floats  # in dB
    no_speech: Bools  # true for a recording without speech, and for a model that has only such recordings

    @classmethod
    def of(cls, ids: Iterable[str], **known: Any) -> "Roster":
        columns = {"ids": np.array(ids if isinstance(ids, np.ndarray) else list(ids), object)}
        for field in fields(cls)[1:]:
            dtype = NUMERIC_COLUMNS.get(field.name, object)
            blank: Any = np.full(len(columns["ids"]), "" if dtype is object else 0, dtype)
            columns[field.name] = np.asarray(known.get(field.name, blank), dtype)
        return cls(**columns)

    @classmethod
    def joined(cls, rosters: Sequence["Roster"], what: str) -> "Roster":
        """One after the other. No id may come twice."""
        if len(rosters) == 1:
            return rosters[0]
        whole = cls._concatenated(rosters)
        repeated = whole.ids[whole.find(whole.ids) != np.arange(len(whole))]
        if len(repeated):
            raise InputError(f"the {what} {some(list(repeated))} would be read twice. Give each only once.")
        return whole

    @classmethod
    def union(cls, rosters: Sequence["Roster"], what: str) -> "Roster":
        """Every id once, where it first comes. An id must stand for the same thing wherever it is."""
        whole = rosters[0]
        for roster in rosters[1:]:
            whole = whole.informed_by(roster, what).extend(roster)
        return whole

    @classmethod
    def _concatenated(cls, rosters: Sequence["Roster"]) -> "Roster":
        names = [field.name for field in fields(cls)]
        return cls(**{name: np.concatenate([getattr(roster, name) for roster in rosters]) for name in names})

    def extend(self, others: "Roster") -> "Roster":
        """Return a copy followed by those `others` whose ids are new."""
        return self._concatenated([self, others[self.find(others.ids) < 0]])

    def drop_digests(self) -> "Roster":
        """Return a copy that can be combined with the same ids from another UBM or extractor."""
        return replace(self, digests=np.zeros_like(self.digests))

    def columns(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> "Roster":
        return Roster(*(column[rows] for column in self.columns().values()))

    def sorted(self) -> "Roster":
        return self[np.argsort(self.ids, kind="stable")]

    @cached_property
    def speakers_or_ids(self) -> Names:
        """The speaker of each id. Where none is known, the id is taken for the speaker."""
        return np.where(self.speakers == "", self.ids, self.speakers)

    @cached_property
    def recording_counts(self) -> Ints:
        """How many recordings each model was enrolled on. An utterance is one."""
        return np.array([1 + enrolment.count("\n") for enrolment in self.enrolment], np.int64)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.ids.tolist(), range(len(self)), strict=True))

    def find(self, ids: Names) -> Ints:
        """The row of each id, or -1."""
        return np.fromiter(map(self._rows.get, ids.tolist(), repeat(-1)), np.int32, len(ids))

    def locate(self, wanted: "Roster", what: str, source: str, advice: str = "") -> Ints:
        """The rows of `wanted`, which must all be here and stand for the same models or speech."""
        rows = self.align(wanted, what, source)
        absent = wanted.ids[rows < 0]
        if len(absent):
            raise InputError(
                f"{len(absent)} of {len(wanted)} {what}s are not in {source}: {some(list(absent))}. "
                f"{self.describe_nearest(absent[0])} {advice}".strip()
            )
        return rows

    def describe_nearest(self, absent: str) -> str:
        if len(self) == 0:
            return "It holds none."
        spelling = _loose_spelling(absent)
        for present in self.ids:
            if _loose_spelling(present) == spelling:
                return f"It has {present!r}, which differs in case, leading zeros or how accents are coded."
        return f"Ids there look like {self.ids[0]!r}."

    def informed_by(self, other: "Roster", what: str, source: str = "another input") -> "Roster":
        """A copy whose unknown entries are filled from `other`."""
        rows = other.align(self, what, source)
        columns = self.columns()
        for name, theirs in other.columns().items():
            if name != "ids":
                can_fill = (rows >= 0) & ~columns[name].astype(bool)
                columns[name] = columns[name].copy()
                columns[name][can_fill] = theirs[rows[can_fill]]
        return Roster(**columns)

    def with_speakers(self, speaker_of: Mapping[str, str]) -> "Roster":
        if not speaker_of:
            return self
        speakers = map(speaker_of.get, self.ids, self.speakers)
        return replace(self, speakers=np.array(list(speakers), object))

    def with_speakers_from(self, others: Iterable["Roster"]) -> "Roster":
        """Each unknown speaker is taken from the first of the others that knows one for that id."""
        if (self.speakers != "").all():
            return self
        speakers = self.speakers
        for other in others:
            if (other.speakers != "").any():
                theirs = np.append(other.speakers, "")[other.find(self.ids)]  # An absent id, at -1, gets the blank.
                speakers = np.where(speakers == "", theirs, speakers)
        return self if np.array_equal(speakers, self.speakers) else replace(self, speakers=speakers)

    def align(self, wanted: "Roster", what: str, source: str) -> Ints:
        """The row of each wanted id, or -1. An id that is here must stand for the same model or speech."""
        same_order = np.array_equal(self.ids, wanted.ids)
        rows = np.arange(len(self), dtype=np.int32) if same_order else self.find(wanted.ids)
        if changed := self._differing(wanted, rows):
            raise InputError(
                f"the {what} {some(changed)} in {source} is not the one of that name in the other "
                "inputs: it comes from another enrolment, UBM or recording. Make the older file again."
            )
        return rows

    def namesakes_among(self, others: "Roster") -> list[str]:
        """The ids that stand for one thing here and for another there."""
        return self._differing(others, self.find(others.ids))

    def _differing(self, others: "Roster", rows: Ints) -> list[str]:
        found = np.flatnonzero(rows >= 0)
        ours, theirs = self.digests[rows[found]], others.digests[found]
        both_known = (ours != 0) & (theirs != 0)
        return list(others.ids[found[both_known & (ours != theirs)]])


def enrolment_speech(models: Roster, utterances: Roster) -> list[list[str]]:
    """The utterances behind each model: those it was enrolled on or, if that is unknown, its speaker's.

    An utterance with the model's own id and digest is all of that model's speech in one, as when
    embedding models are scored on each other.
    """
    by_speaker = defaultdict(list)
    for utterance, speaker in zip(utterances.ids, utterances.speakers_or_ids, strict=True):
        by_speaker[speaker].append(utterance)
    rows = utterances.find(models.ids)
    is_utterance = (rows >= 0) & (models.digests != 0) & (utterances.digests[rows] == models.digests)
    speech = []
    for row, model in enumerate(models.ids):
        if is_utterance[row]:
            speech.append([model])
        elif models.enrolment[row]:
            speech.append(models.enrolment[row].split("\n"))
        else:
            speech.append(by_speaker.get(models.speakers_or_ids[row], []))
    return speech


def attributed(utterances: Roster, others: Sequence[Roster], models: Sequence[Roster]) -> Roster:
    """With unknown speakers taken from other utterances, or from the model that an utterance enrolled or is."""
    return utterances.with_speakers_from(chain(others, map(_enrolled_utterances, models), models))


def _enrolled_utterances(models: Roster) -> Roster:
    known = models[(models.enrolment != "") & (models.speakers != "")]
    pairs = zip(known.enrolment, known.speakers, strict=True)
    speaker_of = {utterance: speaker for enrolment, speaker in pairs for utterance in enrolment.split("\n")}
    return Roster.of(speaker_of, speakers=list(speaker_of.values()))


def _loose_spelling(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().lstrip("0")
