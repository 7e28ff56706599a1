"""A small convolution over time, from the cues of about two seconds to what each frame holds."""

import json
from functools import cache

import numpy as np

from svnorm.arrays import Floats
from svnorm.frontend.speech.rules import WEIGHTS

SPEECH, PAUSE, OTHER_SOUND = range(3)
SPACINGS = (1, 2, 4, 8, 16)  # each hidden layer sees a frame and its two neighbours at this distance


def frame_probabilities(cues: Floats) -> Floats:
    """Of shape (frames, 3): of speech, of a pause, and of another sound."""
    first, *hidden, last = _layers()
    # A column holds the earlier frame's state, the frame's own, the later frame's, and a one for the bias.
    context = np.ones((3 * len(first) + 1, len(cues)), np.float32)
    earlier, state, later = context[:-1].reshape(3, len(first), -1)
    state[:] = _apply(first, cues.T)
    zeros = np.zeros_like(state)  # numpy's maximum is three times slower with a scalar
    for layer, spacing in zip(hidden, SPACINGS, strict=True):
        earlier[:, :spacing] = later[:, -spacing:] = 0
        earlier[:, spacing:], later[:, :-spacing] = state[:, :-spacing], state[:, spacing:]
        state += np.maximum(layer @ context, zeros)
    logits = _apply(last, state)
    odds = np.exp(logits - logits.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0)).T


def _apply(layer: Floats, inputs: Floats) -> Floats:
    """A layer has a column of weights for each input, and then a column of biases."""
    return np.asarray(layer[:, :-1] @ inputs + layer[:, -1:])


@cache
def _layers() -> list[Floats]:
    """The weights that fitting/speech_detector.py wrote."""
    text = WEIGHTS.read_text(encoding="utf-8")
    return [np.array(layer, np.float32).T for layer in json.loads(text)]
