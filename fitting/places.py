"""Speech as it might have been recorded elsewhere. Each function takes and gives samples and their rate."""

from functools import partial

import numpy as np
import soxr

from fitting.channels import background, recoded, reverberate, transmit
from fitting.sounds import RATE as TELEPHONE_RATE
from fitting.sounds import coloured, log_uniform

RATE = 16000  # of the speech that goes into a room or a call


def cut(rng, sound, rate, shortest=1.2, longest=16):
    """Only shorter."""
    length = min(int(rate * log_uniform(rng, shortest, longest)), len(sound))
    start = rng.integers(len(sound) - length + 1)
    return sound[start : start + length], rate


def room(rng, sound, rate):
    """With echoes and noise, through another microphone, and at times a lower rate or a lossy codec."""
    sound = coloured(rng, _surrounded(rng, sound, echo_share=0.6, lowest_snr=3), rng.choice([0, 3, 6]))
    sound *= log_uniform(rng, 0.05, 0.9) / np.abs(sound).max()
    if rng.random() < 0.15:
        return soxr.resample(sound, rate, 11025), 11025
    if rng.random() < 0.4:
        coding = {"format": "OGG", "subtype": "OPUS"} if rng.random() < 0.5 else {"format": "MP3"}
        sound = recoded(sound, rate, compression_level=rng.uniform(0.85, 0.99), **coding)
    return sound, rate


def call(rng, sound, rate):
    """Over a telephone line."""
    sound = _surrounded(rng, sound, echo_share=0.25, lowest_snr=8)
    return transmit(rng, soxr.resample(sound, rate, TELEPHONE_RATE)), TELEPHONE_RATE


def _surrounded(rng, sound, echo_share, lowest_snr):
    if rng.random() < 0.5:
        sound = cut(rng, sound, RATE)[0]
    if rng.random() < echo_share:
        sound = reverberate(rng, sound, rng.uniform(0.15, 0.9), RATE)
    return sound + background(rng, len(sound)) * sound.std() * 10 ** (-rng.uniform(lowest_snr, 35) / 20)


PLACES = {"cut": cut, "brief": partial(cut, shortest=0.8, longest=2), "room": room, "call": call}
