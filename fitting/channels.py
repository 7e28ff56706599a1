"""Simulated rooms, background noise, lines and codecs."""

import io

import numpy as np
import soundfile
from scipy.signal import butter, fftconvolve, sosfilt

from fitting.sounds import RATE, coloured, hum, log_uniform, noise, oscillate, wandering


def reverberate(rng, sound, seconds, rate=RATE):
    """In a room whose echoes take this long to fall by 60 dB."""
    time = np.arange(int(seconds * rate)) / rate
    echoes = rng.normal(size=len(time)) * 10 ** (-3 * time / seconds)
    echoes *= 10 ** (rng.uniform(-10, 10) / 20) / np.linalg.norm(echoes)
    echoes[0] = 1
    return fftconvolve(sound, echoes / np.linalg.norm(echoes))[: len(sound)]


def background(rng, length):
    """Noise of about unit power, at times with hum or a whine, or with a level that wanders."""
    sound = noise(rng, length)
    sound /= sound.std()
    if rng.random() < 0.25:
        whine = oscillate(np.full(length, log_uniform(rng, 200, 3500)), np.ones(1))
        steady = hum(rng, length) if rng.random() < 0.6 else whine
        sound = sound * log_uniform(rng, 0.03, 1) + steady / steady.std()
    if rng.random() < 0.25:
        sound *= np.exp(0.5 * wandering(rng, length, log_uniform(rng, 0.3, 4)))
    return sound


def transmit(rng, sound):
    """Through a random microphone, and at times a telephone's band, clipping or a codec. The peak becomes 1 or less."""
    sound = coloured(rng, sound, rng.choice([0, 3, 6]))
    if rng.random() < 0.5:
        edges = rng.uniform(150, 450), rng.uniform(2600, 3800)
        sound = sosfilt(butter(rng.integers(2, 7), edges, "bandpass", fs=RATE, output="sos"), sound)
    sound = sound / np.abs(sound).max()
    if rng.random() < 0.2:
        sound = np.tanh(sound * rng.uniform(1, 8))
    sound = sound * log_uniform(rng, 0.05, 0.99)
    coding = rng.choice(["FLOAT", "PCM_16", "ULAW", "GSM610"], p=[0.2, 0.35, 0.15, 0.3])
    return recoded(sound, RATE, format="WAV", subtype=str(coding))


def recoded(sound, rate, **coding):
    file = io.BytesIO()
    soundfile.write(file, sound, rate, **coding)
    file.seek(0)
    return soundfile.read(file, len(sound), dtype="float32")[0]
