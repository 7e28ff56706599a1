"""Synthetic sounds that calls carry beside speech, each with a deviation of 1. The detector is fitted on others."""

from functools import cache

import numpy as np
from scipy import signal


@cache
def sounds(rate, seed=0):
    rng = np.random.default_rng(seed)

    def time(seconds):
        return np.arange(round(seconds * rate)) / rate

    def tone(seconds, *frequencies):
        return sum(np.sin(2 * np.pi * hertz * time(seconds)) for hertz in frequencies)

    def gliding(hertz):
        return 2 * np.pi * np.cumsum(hertz) / rate

    def spaced(events, gap):
        return np.concatenate([np.append(event, 0 * time(gap)) for event in events])

    def plucked(hertz):
        """A string, as a delay line that is fed back through a low-pass filter."""
        period = round(rate / hertz)
        feedback = np.concatenate([[1], np.zeros(period - 1), [-0.497, -0.497]])
        return signal.lfilter([1], feedback, rng.normal(size=len(time(0.3))) * (time(0.3) < 1 / hertz))

    def scale(count):
        return 196 * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 11, 12], count) / 12)

    keys = zip(rng.choice([697, 770, 852, 941], 16), rng.choice([1209, 1336, 1477], 16), strict=True)
    made = {
        "beep": tone(0.6, 1400),
        "low beep": tone(1, 180),
        "ringing": spaced([spaced([tone(0.4, 400, 450)] * 2, 0.2)] * 3, 1.8),
        "busy": spaced([tone(0.25, 480, 620)] * 10, 0.25),
        "keys": spaced([tone(0.12, *key) for key in keys], 0.1),
        "fax": np.sin(gliding(np.repeat(rng.choice([1650, 1850], 1200), rate // 300))),
        "siren": np.sin(gliding(800 + 300 * np.sin(2 * np.pi * 0.7 * time(5)))),
        "hum": sum(tone(5, 50 * number) / number for number in range(1, 20)),
        "buzzer": spaced([signal.square(2 * np.pi * 140 * time(0.35))] * 8, 0.15),
        "guitar": np.concatenate([plucked(hertz) for hertz in scale(16)]),
        "fast tune": np.concatenate([signal.sawtooth(2 * np.pi * hertz * time(0.14)) for hertz in scale(32)]),
        "violin": signal.sawtooth(gliding(np.repeat(scale(10), rate // 2) * (1 + 0.012 * tone(5, 5.5)))),
        "bursts": spaced([rng.normal(size=len(time(seconds))) for seconds in rng.uniform(0.1, 0.5, 10)], 0.15),
        "typing": spaced([rng.normal(size=len(time(0.05))) * np.exp(-time(0.05) / 0.005) for _ in range(30)], 0.1),
        "wind": signal.lfilter([1], [1, -0.97], rng.normal(size=len(time(5)))) * (1.2 + tone(5, 0.6)),
    }
    return {name: sound / sound.std() for name, sound in made.items()}


def hiss(speech, samples, seed=0):
    """40 dB below the speech."""
    return np.random.default_rng(seed).normal(0, speech.std() / 100, samples)


def alone(speech, rate, seed=0):
    """Each sound at the level of the speech, over faint hiss."""
    return {name: speech.std() * sound + hiss(speech, len(sound), seed) for name, sound in sounds(rate, seed).items()}


def beside(speech, rate, seed=0):
    """The speech with each sound before it, inside it or after it, and with long pauses."""
    made = {
        "pause": np.append(speech, hiss(speech, 10 * rate, seed)),
        "quiet room": np.concatenate([hiss(speech, 45 * rate, seed), speech, hiss(speech, 45 * rate, seed + 1)]),
    }
    for number, (name, sound) in enumerate(alone(speech, rate, seed).items()):
        made[name] = np.insert(speech, len(speech) * (number % 3) // 2, sound)
    return made
