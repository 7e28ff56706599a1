"""Which utterances make which model, for any back end."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from svnorm.arrays import Ints
from svnorm.errors import InputError, some
from svnorm.tables.roster import Roster, enrolment_speech


@dataclass(frozen=True, eq=False)
class Enrolment:
    models: Roster  # a model's digest is the sum of its utterances' digests
    utterances: Ints  # rows of the features or embeddings, model after model
    counts: Ints

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.counts) - self.counts

    def utterances_of(self, model: int) -> Ints:
        return self.utterances[self.starts[model] : self.starts[model] + self.counts[model]]


def plan_enrolment(utterances: Roster, model2utt: Mapping[str, Sequence[str]] | None, source: str) -> Enrolment:
    """One model per speaker, unless `model2utt` says otherwise. The order of the input does not matter."""
    if model2utt is None:
        by_speaker = defaultdict(list)
        for utterance, speaker in zip(utterances.ids, utterances.speakers_or_ids, strict=True):
            by_speaker[speaker].append(utterance)
        model2utt = by_speaker
    if not model2utt:
        raise InputError(f"there is no model to make from {source}: the list is empty")
    ids = sorted(model2utt)
    if empty := [model for model in ids if not model2utt[model]]:
        raise InputError(f"the model {some(empty)} has no utterances")
    lists = [sorted(set(model2utt[model])) for model in ids]
    rows = utterances.locate(Roster.of(chain.from_iterable(lists)), "enrolment utterance", source)
    counts = np.fromiter(map(len, lists), np.int64)
    starts = np.cumsum(counts) - counts
    speakers = utterances.speakers_or_ids[rows[starts]]
    # Utterances that only stand for themselves, for want of utt2spk, belong to whichever model lists them.
    unnamed = np.logical_and.reduceat((utterances.speakers_or_ids == utterances.ids)[rows], starts) & (counts > 1)
    mixed = np.logical_or.reduceat(utterances.speakers_or_ids[rows] != np.repeat(speakers, counts), starts) & ~unnamed
    if mixed.any():
        raise InputError(f"the model {some([ids[i] for i in np.flatnonzero(mixed)])} has several speakers' utterances")
    frames = np.add.reduceat(utterances.frames[rows], starts)
    shares = utterances.frames[rows] / np.repeat(np.maximum(frames, 1), counts)
    models = Roster.of(
        ids,
        speakers=np.where(unnamed, np.array(ids, object), speakers),
        genders=utterances.genders[rows[starts]],
        enrolment=list(map("\n".join, lists)),
        digests=np.add.reduceat(utterances.digests[rows], starts),
        frames=frames,
        bandwidth=np.add.reduceat(shares * utterances.bandwidth[rows], starts),
        snr=np.add.reduceat(shares * utterances.snr[rows], starts),
    )
    return Enrolment(models, rows, counts)


def enrolment_of(models: Roster, utterances: Roster) -> dict[str, list[str]]:
    """The `model2utt` behind models that exist already."""
    speech = dict(zip(models.ids, enrolment_speech(models, utterances), strict=True))
    if unknown := [model for model, own in speech.items() if not own]:
        raise InputError(f"the features hold no speech of the model {some(unknown)}")
    return speech
