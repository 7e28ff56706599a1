"""Simulated recordings of speech, pauses and other sounds, with the truth about each frame."""

import re

import numpy as np
import soundfile
import soxr
from scipy.ndimage import binary_closing, maximum_filter1d

from fitting.channels import background, reverberate, transmit
from fitting.sounds import RATE, SOUNDS, coloured, log_uniform
from svnorm.corpora.voices import Voice
from svnorm.frontend.speech.cues import HOP
from svnorm.frontend.speech.network import OTHER_SOUND, PAUSE, SPEECH

FRAMES = 256  # 8 seconds
UNSURE = -1
SOUND_EFFECT = re.compile(r"beep|2tone|silence|monkeys|confbridge-(join|leave)|-x-|chob|^sp-")


def read_clips(folder, most=400):
    """Some of the recordings below a folder, without those whose names show them to be sound effects."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".ogg", ".opus"))
    paths = [path for path in paths if not SOUND_EFFECT.search(path.name) and path.parent.name != "silence"]
    clips = []
    for path in paths[:: 1 + len(paths) // most]:
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
        if len(samples) > rate / 4 and samples.any():
            clips.append(soxr.resample(samples[:, 0], rate, RATE))
    return clips


def frame_powers(sound):
    return np.square(sound).reshape(-1, HOP).mean(axis=1)


def drawn_out(clip, factor):
    """Slower at the same pitch, as children and learners speak: overlapping pieces, each where it fits the last."""
    width, step, reach = 256, 128, 60
    padded, taper = np.pad(clip, (reach, 2 * width + reach)), np.hanning(width)
    result, taken = np.zeros(int(len(clip) * factor) + width), reach
    for place in range(0, len(result) - width, step):
        earliest = int(place / factor)
        fits = np.correlate(padded[earliest : earliest + width + 2 * reach], padded[taken + step :][:width])
        taken = earliest + int(fits.argmax())
        result[place : place + width] += padded[taken : taken + width] * taper
    return result


def talk(rng, voices, length):
    """One speaker, faster or slower than recorded, which also moves the pitch and the formants."""
    if rng.random() < 0.12:
        name = str(rng.integers(1 << 30))
        return Voice.of(name, rng.choice(["m", "f"])).record(name, length / RATE).astype(float)
    clips, speed, pieces = voices[rng.integers(len(voices))], log_uniform(rng, 0.72, 1.55), []
    slowness, longest_gap = rng.choice([1, log_uniform(rng, 1, 3.2)]), rng.choice([0.4, 1.2])
    while sum(map(len, pieces)) < length:
        clip = soxr.resample(clips[rng.integers(len(clips))], RATE * speed, RATE, "LQ")
        loud = np.flatnonzero(np.abs(clip) > 0.03 * np.abs(clip).max())
        clip = clip[loud[0] : loud[-1] + 1][:length] / clip.std()
        pieces.append(drawn_out(clip, slowness) if slowness > 1 else clip)
        pieces.append(np.zeros(int(RATE * log_uniform(rng, 0.01, longest_gap))))
    return np.concatenate(pieces)[:length]


def other_sound(rng, music, length):
    if rng.random() < 0.12:
        piece = music[rng.integers(len(music))]
        start = rng.integers(len(piece) // 2)
        stretch = piece[start : start + 2 * length]
        return np.resize(soxr.resample(stretch, RATE * log_uniform(rng, 0.7, 1.5), RATE, "LQ"), length)
    sound = SOUNDS[rng.integers(len(SOUNDS))](rng, length)
    return coloured(rng, sound, rng.choice([0, 0, 4, 9]))


def make_scene(rng, voices, music):
    """Samples, and for each frame its class or UNSURE."""
    speech, others = np.zeros((2, FRAMES * HOP))
    truth, start = np.full(FRAMES, PAUSE), 0
    while start < FRAMES - 12:
        kind = rng.choice([SPEECH, PAUSE, OTHER_SOUND], p=[0.4, 0.15, 0.45])
        stop = min(start + int(log_uniform(rng, 35 if kind == SPEECH else 10, 250)), FRAMES)
        length = (stop - start) * HOP
        if kind != PAUSE:
            sound = talk(rng, voices, length) if kind == SPEECH else other_sound(rng, music, length)
            decibels = rng.normal(0, 3) if kind == SPEECH else rng.uniform(-22, 12)
            if kind == OTHER_SOUND and rng.random() < 0.2:
                sound *= np.logspace(0, -rng.uniform(1, 3.5), length)  # It fades away.
            sound = sound / (sound.std() + 1e-9) * 10 ** (decibels / 20)
            (speech if kind == SPEECH else others)[start * HOP : stop * HOP] = sound
            powers = frame_powers(sound)
            audible = np.pad(powers > maximum_filter1d(powers, 45) * 10**-3.3 + 1e-5, 10)
            truth[start:stop][binary_closing(audible, np.ones(6))[10:-10]] = kind
        start = stop

    if rng.random() < 0.2:  # Speech over another sound is still speech.
        behind = other_sound(rng, music, len(speech))
        others += behind / (behind.std() + 1e-9) * 10 ** (rng.uniform(-28, -10) / 20)
    if rng.random() < 0.35:
        speech = reverberate(rng, speech, log_uniform(rng, 0.15, 1.3))
    if rng.random() < 0.2:
        others = reverberate(rng, others, log_uniform(rng, 0.15, 3))
    din = background(rng, len(speech)) * 10 ** (-rng.choice([rng.uniform(0, 25), rng.uniform(15, 70)]) / 20)

    # Nothing is asked about what the noise drowns, or about the first echoes of speech.
    noise_powers = frame_powers(din)
    heard = frame_powers(speech + others) / noise_powers
    truth[(truth != PAUSE) & (maximum_filter1d(heard, 5) < 0.7)] = UNSURE
    truth[(truth == PAUSE) & (frame_powers(others) > noise_powers + frame_powers(speech))] = OTHER_SOUND
    truth[(truth == PAUSE) & (frame_powers(speech) > noise_powers + 0.01)] = UNSURE
    return 32768 * transmit(rng, speech + others + din), truth
