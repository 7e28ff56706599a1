"""Rosters of recordings without speech, and of the models that have no other recording."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from svnorm.errors import some
from svnorm.tables.roster import Roster

Model2Utt = Mapping[str, Sequence[str]]

log = logging.getLogger(__name__)


def mark_no_speech(roster: Roster) -> Roster:
    return replace(roster, no_speech=np.ones(len(roster), bool))


def drop_no_speech(
    utterances: Roster, no_speech: Roster, model2utt: Model2Utt | None
) -> tuple[Model2Utt | None, Roster]:
    """Return `model2utt` without the `no_speech` utterances, and the models that are left with no utterance.

    `utterances` are those with speech. If `model2utt` is None, each speaker is a model.
    """
    if len(no_speech) == 0:
        return model2utt, no_speech
    speaker_of = dict(zip(no_speech.ids, no_speech.speakers_or_ids, strict=True))
    if model2utt is None:
        empty_models = {speaker: speaker for speaker in set(speaker_of.values()) - set(utterances.speakers_or_ids)}
    else:
        remaining = {model: [name for name in names if name not in speaker_of] for model, names in model2utt.items()}
        empty_models = {
            model: speaker_of[names[0]] for model, names in model2utt.items() if names and not remaining[model]
        }
        model2utt = {model: names for model, names in remaining.items() if model not in empty_models}
    ids = sorted(empty_models)
    if ids:
        log.warning(
            "no model is made for %s, whose recordings hold no speech. Any trials count as rejections.", some(ids)
        )
    return model2utt, mark_no_speech(Roster.of(ids, speakers=[empty_models[model] for model in ids]))
