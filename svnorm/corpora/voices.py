"""Synthetic voices: a buzz through formant filters, then a telephone line. They are not speech."""

import math
from dataclasses import dataclass

import numpy as np

from svnorm.arrays import Floats, Ints
from svnorm.tables.roster import digest

SYLLABLE_SECONDS = 0.128
SYLLABLES_PER_PAUSE = 8
# The first four formants of each vowel, in Hz.
VOWELS = np.array(
    [
        [290, 2200, 2900, 3500],
        [400, 1950, 2550, 3400],
        [540, 1800, 2500, 3400],
        [680, 1650, 2400, 3300],
        [720, 1100, 2450, 3300],
        [560, 860, 2400, 3250],
        [330, 900, 2250, 3200],
        [480, 1350, 1750, 3250],
    ]
)
BANDWIDTHS = np.array([90, 120, 170, 220])
# Relative spreads of the formants. Their ratio sets how hard the voices are to tell apart.
ACCENT_SPREAD = 0.045
SESSION_SPREAD = 0.035


@dataclass(frozen=True)
class Voice:
    pitch: float  # Hz
    formants: Floats  # (vowels, 4), Hz

    @classmethod
    def of(cls, speaker: str, gender: str) -> "Voice":
        """The same name and gender always give the same voice."""
        rng = np.random.default_rng(digest("voice", speaker))
        pitch, scale = (200, 1.06) if gender == "f" else (120, 0.96)
        accent = rng.normal(0, 0.03) + rng.normal(0, ACCENT_SPREAD, VOWELS.shape)
        return cls(pitch * np.exp(rng.normal(0, 0.12)), VOWELS * scale * np.exp(accent))

    def record(self, session: str, seconds: float, rate: int = 8000, wideband: bool = False) -> Ints:
        """16-bit samples. The session's name seeds what is said, the line and the noise."""
        rng = np.random.default_rng(digest("session", session))
        length, width = round(seconds * rate), round(SYLLABLE_SECONDS * rate)
        count = math.ceil(length / width)
        hertz = np.fft.rfftfreq(width, 1 / rate)

        formants = self.formants * np.exp(rng.normal(0, SESSION_SPREAD, VOWELS.shape))
        filters = (_resonances(formants, hertz) * _line_response(hertz, wideband, rng)).astype(np.float32)
        pitches = self.pitch * np.exp(rng.normal(0, 0.05) + rng.normal(0, 0.08, count))
        vowels = rng.integers(len(VOWELS), size=count)
        syllables = np.fft.irfft(np.fft.rfft(_pulses(pitches / rate, width)) * filters[vowels], width)

        is_spoken = np.arange(count) % SYLLABLES_PER_PAUSE != 3
        loudness = rng.uniform(0.5, 1, count) * is_spoken
        syllables *= loudness[:, None].astype(np.float32) * np.sqrt(np.hanning(width), dtype=np.float32)
        return _with_noise(syllables.ravel()[:length], rng)


def _with_noise(sound: Floats, rng: np.random.Generator) -> Ints:
    """16-bit samples at a random gain, with white noise 20 to 35 dB below the sound."""
    sound /= sound.std()
    noise = rng.random(len(sound), np.float32) - 0.5  # Its variance is 1 / 12.
    sound += noise * (12**0.5 * 10 ** (-rng.uniform(20, 35) / 20))
    gain = float(rng.uniform(4000, 20000) / np.abs(sound).max())
    return (sound * gain).astype(np.int16)


def _pulses(cycles_per_sample: Floats, width: int) -> Floats:
    """A row of glottal pulses for each pitch, with a row's mean taken off."""
    phase = cycles_per_sample[:, None].astype(np.float32) * np.arange(width + 1, dtype=np.float32)
    return np.diff(np.floor(phase)) - cycles_per_sample[:, None].astype(np.float32)


def _resonances(formants: Floats, hertz: Floats) -> Floats:
    """The gain of each vowel at each frequency, as parallel resonators that weaken with height."""
    peaks = 1 / (1 + ((hertz - formants[..., None]) / (BANDWIDTHS[:, None] / 2)) ** 2)
    gains: Floats = (peaks * np.array([1, 0.7, 0.4, 0.25])[:, None]).sum(axis=1) + 0.03
    return gains


def _line_response(hertz: Floats, wideband: bool, rng: np.random.Generator) -> Floats:
    knots = np.linspace(0, 4000, 7)
    ripple = 10 ** (np.interp(hertz, knots, rng.normal(0, 4, len(knots))) / 20)
    band = np.interp(hertz, [100, rng.uniform(200, 350), rng.uniform(3300, 3700), 3950], [0, 1, 1, float(wideband)])
    response: Floats = ripple * band
    return response
