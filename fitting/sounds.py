"""Random sounds that are not speech. Each function takes a generator and a length in samples."""

import numpy as np
from scipy.signal import fftconvolve

RATE = 8000
TABLE = 1024  # samples in one period of a waveform


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def coloured(rng, sound, depth):
    """Through a smooth random filter, whose gain varies by about `depth` dB."""
    knots = rng.integers(3, 12)
    decibels = rng.normal(0, depth, knots) + np.linspace(0, rng.uniform(-3, 1) * depth, knots)
    gains = 10 ** (np.interp(np.linspace(0, 1, 129) ** 0.6, np.linspace(0, 1, knots), decibels) / 20)
    return fftconvolve(sound, np.fft.fftshift(np.fft.irfft(gains)) * np.hanning(256), "same")


def wandering(rng, length, per_second):
    """A smooth random curve that stays mostly within -1 and 1."""
    knots = rng.normal(0, 0.6, int(length / RATE * per_second) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def timbre(rng):
    """The amplitudes of a waveform's harmonics, from a sine to a buzz."""
    numbers = np.arange(1, rng.choice([1, 1, 2, 3, 5, 8, 15, 60, 60]) + 1)
    amplitudes = numbers ** -rng.uniform(0, 2) * np.exp(rng.normal(0, rng.choice([0, 0.8]), len(numbers)))
    return amplitudes * (numbers % 2 if rng.random() < 0.25 else 1)


def oscillate(hertz, amplitudes, limit=RATE / 2):
    """A waveform at a frequency for each sample. A limit above half the rate lets it alias, as cheap synthesis does."""
    audible = amplitudes[: max(int(limit / hertz.max()), 1)]
    period = np.fft.irfft(np.append(0, audible) * -1j, TABLE)
    return np.interp(np.cumsum(hertz) / RATE % 1 * TABLE, np.arange(TABLE + 1), np.append(period, period[0])) * TABLE


def sequence(rng, length, make, shortest=0.05, longest=1.5):
    """Events from `make(samples)` in a steady or a random rhythm, with or without gaps."""
    seconds, unevenness = log_uniform(rng, shortest, longest), rng.choice([0, 0.3, 0.6])
    gap = rng.choice([0, log_uniform(rng, 0.02, 0.4), log_uniform(rng, 0.05, 1.5)])
    sound, start = np.zeros(length), 0
    while start < length:
        size = int(RATE * seconds * np.exp(rng.normal(0, unevenness))) + 16
        event = make(size)[: length - start]
        sound[start : start + len(event)] += event
        start += size + int(RATE * gap * np.exp(rng.normal(0, unevenness)))
    return sound


def loudness_shape(rng):
    """A function from a length to the loudness of a note: held, plucked or swelling."""
    kind, decay, attack = rng.integers(4), rng.uniform(1, 7), log_uniform(rng, 0.001, 0.05) * RATE

    def shape(size):
        time = np.arange(size)
        ramps = np.minimum(np.minimum(time, time[::-1]) / attack, 1)
        return [np.ones(size), ramps, ramps * np.exp(-decay * time / size), np.hanning(size) ** (decay / 5)][kind]

    return shape


def tones(rng, length):
    """Beeps, ringing, busy and dial tones, and key tones."""
    fixed, shape = log_uniform(rng, 90, 3800, rng.integers(1, 4)), loudness_shape(rng)
    kind, amplitudes = rng.integers(4), timbre(rng) if rng.random() < 0.3 else np.ones(1)
    if kind == 0:
        fixed = fixed[0] * 0.8 + np.array([0, rng.uniform(10, 200)])
    flutter = rng.choice([0, 0, 1]) * rng.uniform(5, 50)

    def make(size):
        frequencies = log_uniform(rng, 300, 2500, len(fixed)) if kind == 1 else fixed
        sound = sum(oscillate(np.full(size, hertz), amplitudes) for hertz in frequencies)
        return sound * shape(size) * (1 + np.cos(2 * np.pi * flutter * np.arange(size) / RATE))

    return sequence(rng, length, make, longest=3)


def melody(rng, length):
    """Notes or chords on one instrument, with or without vibrato and slides."""
    amplitudes, shape, lowest = timbre(rng), loudness_shape(rng), log_uniform(rng, 65, 900)
    vibrato, speed = rng.choice([0, 0, log_uniform(rng, 0.003, 0.05)]), rng.uniform(3.5, 8)
    slide, limit = rng.choice([0, 0, 0, 0.04]), rng.choice([RATE / 2, RATE / 2, 2 * RATE])
    chord = [[1], [1], [1], [1, 1.26, 1.5], [1, 1.19, 1.5, 2], [1, 2.76, 5.4], [1, 1.006]][rng.integers(7)]
    span, ringing = rng.integers(3, 25), rng.choice([1, 1, 1, 2])

    def make(size):
        time = np.arange(size * ringing) / RATE
        bend = vibrato * np.sin(2 * np.pi * speed * time) + rng.normal(0, slide) * np.exp(-time / 0.05)
        hertz = lowest * 2 ** (rng.integers(span) / 12) * (1 + bend)
        note = sum(oscillate(hertz * ratio, amplitudes, limit) for ratio in chord)
        return note * shape(len(time)) * rng.uniform(0.6, 1)

    return sequence(rng, length, make, 0.07, 0.9)


def sweeps(rng, length):
    """Sirens, warbles, whistles, chirps and the shifting tones of a modem."""
    centre, octaves, amplitudes = log_uniform(rng, 150, 2200), log_uniform(rng, 0.1, 1.3), timbre(rng)
    speed, kind = log_uniform(rng, 0.15, 20), rng.integers(5)
    cycles = np.arange(length) * speed / RATE + rng.random()
    bits = rng.choice([-1, 1], int(cycles[-1] * 15) + 1)[(cycles * 15).astype(int)]
    sine = np.sin(2 * np.pi * cycles)
    curve = [sine, np.sign(sine), (2 * (cycles % 1) - 1) * rng.choice([-1, 1]), wandering(rng, length, speed), bits]
    sound = oscillate(centre * 2 ** (octaves * curve[kind]), amplitudes)
    return sound * sequence(rng, length, loudness_shape(rng), 0.1) if rng.random() < 0.4 else sound


def hum(rng, length):
    """Mains hum, buzzers and engines."""
    drift = rng.choice([0, 0.01, 0.1]) * wandering(rng, length, log_uniform(rng, 0.3, 3))
    pitch = rng.choice([50, 60, 100, 120, log_uniform(rng, 20, 300)])
    amplitudes = np.arange(1, 80) ** -rng.uniform(0, 2) * np.exp(rng.normal(0, 0.5, 79))
    return oscillate(pitch * (1 + drift), amplitudes)


def noise(rng, length):
    return coloured(rng, rng.normal(size=length), rng.choice([0, 4, 10]))


def gusts(rng, length):
    """Noise or a buzz that swells, throbs or comes in bursts."""
    kind, sound = rng.integers(4), hum(rng, length) if rng.random() < 0.25 else noise(rng, length)
    if kind == 0:
        return sound * np.exp(rng.uniform(0.5, 2) * wandering(rng, length, log_uniform(rng, 0.5, 12)))
    if kind == 1:
        return sound * (1.05 + np.sin(2 * np.pi * log_uniform(rng, 0.5, 12) * np.arange(length) / RATE))
    shape = loudness_shape(rng)
    if kind == 2:
        return sound * sequence(rng, length, shape)
    return sequence(rng, length, lambda size: noise(rng, size + 256)[:size] * shape(size), longest=0.6)


def knocks(rng, length):
    """Clicks, typing, steps and drums."""
    time, resonances = np.arange(RATE // 2) / RATE, log_uniform(rng, 60, 3500, 4)
    fading, hiss = np.exp(-time / log_uniform(rng, 0.001, 0.1)), log_uniform(rng, 0.03, 10)

    def make(_):
        ringing = np.sin(2 * np.pi * np.outer(time, resonances * rng.uniform(0.8, 1.2, 4))).sum(axis=1)
        return (ringing + hiss * rng.normal(size=len(time))) * fading * rng.uniform(0.3, 1)

    return sequence(rng, length, make, longest=0.6)


def band(rng, length):
    """Several instruments at once."""
    parts = [make(rng, length) for make in (melody, melody, knocks) if rng.random() < 0.8] or [melody(rng, length)]
    return sum(part / (part.std() + 1e-9) * rng.uniform(0.3, 1) for part in parts)


def chimes(rng, length):
    """Chords and bells that ring on for seconds, with partials that beat and fade at their own speeds."""
    time = np.arange(3 * RATE) / RATE
    seconds, ratios = log_uniform(rng, 0.15, 1), np.sort(log_uniform(rng, 1, 12, rng.integers(2, 14)))
    fading = np.exp(-np.outer(time, ratios ** rng.uniform(0, 0.6)) / seconds).astype(np.float32)

    def make(_):
        hertz = log_uniform(rng, 100, 600) * ratios
        return (np.sin(np.outer(2 * np.pi * time, hertz).astype(np.float32)) * fading) @ ((hertz < RATE / 2) / ratios)

    return sequence(rng, length, make, 0.3, 4)


SOUNDS = [tones, tones, melody, melody, melody, chimes, band, sweeps, sweeps, hum, noise, gusts, gusts, knocks]
