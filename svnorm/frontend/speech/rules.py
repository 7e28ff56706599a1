"""The numbers that turn the network's probabilities into speech, and the network's id. A system stores both."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

WEIGHTS = files("svnorm.frontend.speech") / "weights.json"


@dataclass(frozen=True)
class Rules:
    likely: float = 0.5
    sure_speech: float = 0.97
    fewest_speech_frames: int = 3
    sure_other: float = 0.9
    fewest_other_frames: int = 2
    possible: float = 0.1
    fewest_possible_frames: int = 6
    brief_frames: int = 80
    margin_frames: int = 8  # of pause, kept on either side of speech
    guard_frames: int = 1  # dropped on either side of another sound, whose edge the window still covers


USUAL_RULES = Rules()


@cache
def weights_id() -> str:
    """It does not depend on how a checkout ends its lines."""
    return hashlib.sha256(WEIGHTS.read_text(encoding="utf-8").encode()).hexdigest()[:16]
