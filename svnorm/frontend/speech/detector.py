"""Which parts of a recording are speech, or short gaps inside it."""

from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Bools, Floats, Samples, spans
from svnorm.frontend.resampling import at_rate
from svnorm.frontend.speech.cues import HOP, RATE, measure_cues
from svnorm.frontend.speech.network import OTHER_SOUND, SPEECH, frame_probabilities
from svnorm.frontend.speech.rules import USUAL_RULES, Rules

FRAME_SECONDS = HOP / RATE
# A long recording is taken in pieces, which overlap by more than the cues and the network can see.
PIECE_FRAMES, OVERLAP_FRAMES = 2048, 96


@dataclass(frozen=True)
class Speech:
    kept: Bools  # for each frame of FRAME_SECONDS: whether it is speech or a short gap
    seconds: float  # of the speech that is sure, without the gaps

    def is_kept_at(self, times: Floats) -> Bools:
        return self.kept.take((times / FRAME_SECONDS).astype(int), mode="clip")


NO_SPEECH = Speech(np.zeros(1, bool), 0.0)


def find_speech(samples: Samples, rate: int, rules: Rules = USUAL_RULES) -> Speech:
    return _speech_in(_probabilities(at_rate(samples, rate, RATE)), rules)


def _speech_in(probabilities: Floats, rules: Rules) -> Speech:
    """A stretch of speech or of another sound starts where it is likely, and counts only if some of it is sure."""
    speech, other = probabilities[:, SPEECH], probabilities[:, OTHER_SOUND]
    is_other = _runs_with(other > rules.likely, other > rules.sure_other, rules.fewest_other_frames)
    is_other = _widened(is_other, rules.guard_frames)
    is_speech = (speech > rules.likely) & ~is_other
    near_speech = _widened(is_speech, rules.margin_frames) & ~is_other
    kept = _runs_with(near_speech, speech > rules.sure_speech, rules.fewest_speech_frames)
    is_possible = speech > rules.possible
    if not kept.any() and len(kept) <= rules.brief_frames and is_possible.sum() >= rules.fewest_possible_frames:
        # A lone syllable is too little to be sure of. It gives features, but counts for nothing toward a decision.
        return Speech(_widened(is_possible, rules.margin_frames), 0.0)
    return Speech(kept, int((is_speech & kept).sum()) * FRAME_SECONDS)


def _probabilities(samples: Samples) -> Floats:
    pieces = []
    for frames in spans(-(-len(samples) // HOP), PIECE_FRAMES):
        first = max(frames.start - OVERLAP_FRAMES, 0)
        cues = measure_cues(samples[first * HOP : (frames.stop + OVERLAP_FRAMES) * HOP])
        pieces.append(frame_probabilities(cues)[frames.start - first : frames.stop - first])
    return np.concatenate(pieces)


def _widened(marked: Bools, reach: int) -> Bools:
    return np.convolve(marked, np.ones(2 * reach + 1))[reach:-reach] > 0


def _runs_with(marked: Bools, evidence: Bools, fewest: int) -> Bools:
    """Those runs of marked frames that hold at least `fewest` frames of evidence."""
    run_of_frame = np.cumsum(~marked)
    counts = np.bincount(run_of_frame, evidence & marked)
    return np.asarray(marked & (counts[run_of_frame] >= fewest))
