"""Less weight for what a channel, or a short recording, does to an embedding."""

import json
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from svnorm.arrays import Floats
from svnorm.tables.roster import Roster

DIRECTIONS = files("svnorm.backends") / "channel_directions.json"  # from fitting/neural_calibration.py
ARRAYS = ("directions", "powers")
SETTINGS = ("other_power", "wideband_strength", "strength_per_octave", "half_weight_frames")


@dataclass(frozen=True, eq=False)
class Compensation:
    directions: Floats  # (directions, dimension): those in which channels move embeddings most, of unit length
    powers: Floats  # of those moves, against a mean of 1 over all dimensions
    other_power: float = 1.0  # in any other direction
    wideband_strength: float = 0.15
    strength_per_octave: float = 3.0  # that a recording lacks below 8 kHz
    half_weight_frames: int = 300

    def apply(self, vectors: Floats, roster: Roster) -> Floats:
        """Each direction is divided by the spread that channels give it, and more so for narrowband speech."""
        lost_octaves = np.log2(8000 / np.where(roster.bandwidth > 0, roster.bandwidth, 8000))
        strengths = self.wideband_strength + self.strength_per_octave * lost_octaves[:, None]
        gains = np.sqrt((1 + strengths * self.other_power) / (1 + strengths * self.powers))
        return np.asarray(vectors - (vectors @ self.directions.T * (1 - gains)) @ self.directions, np.float32)

    def weights(self, roster: Roster) -> Floats:
        """Of the recordings in a model. One whose length is not known counts in full."""
        frames = roster.frames
        return np.where(frames > 0, frames / (frames + self.half_weight_frames), 1).astype(np.float32)


def compensation_for(origin: str, dimension: int) -> Compensation:
    """It has no directions for embeddings that svnorm knows nothing about."""
    known = json.loads(DIRECTIONS.read_text(encoding="utf-8"))
    if origin != known["origin"]:
        return Compensation(np.empty((0, dimension), np.float32), np.empty(0, np.float32))
    directions, powers = (np.array(known[name], np.float32) for name in ARRAYS)
    return Compensation(directions, powers, known["other_power"])
