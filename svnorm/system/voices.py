"""From a heap of unlabelled recordings to one model for each voice, so that no frequent caller fills the pool."""

from typing import Any

import numpy as np

from svnorm.backends.base import Models
from svnorm.backends.enrolment import plan_enrolment
from svnorm.system.likeness import unit_supervectors

VOICE_PREFIX = "voice "  # No list can give a model an id with a space in it, so these ids clash with none.
MOST_RECORDINGS = 4  # in one voice's model


def distinct_voices(like: Models, inputs: Any, same_voice: float) -> Models:
    """Models made as `like` were. Each recording, the longest first, joins the nearest voice or starts a new one.

    `same_voice` is the cosine of supervectors from which it joins.
    """
    ids = inputs.roster.ids
    singles = like.enrol(inputs, plan_enrolment(inputs.roster, {name: [name] for name in ids}, inputs.source))
    vectors = unit_supervectors(singles)
    sums, voices = np.zeros_like(vectors), list[list[str]]()
    for row in np.argsort(-singles.roster.frames, kind="stable"):
        known = sums[: len(voices)]
        cosines = known @ vectors[row] / np.linalg.norm(known, axis=1)
        if cosines.max(initial=0) < same_voice:
            voices.append([])
        nearest = int(cosines.argmax()) if len(voices) == len(known) else len(known)
        voices[nearest].append(singles.roster.ids[row])
        sums[nearest] += vectors[row]
    members = {f"{VOICE_PREFIX}{number}": own[:MOST_RECORDINGS] for number, own in enumerate(voices, 1)}
    labelled = inputs.roster.with_speakers({name: voice for voice, own in members.items() for name in own})
    return like.enrol(inputs, plan_enrolment(labelled, members, inputs.source))
