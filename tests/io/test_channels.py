import os

import numpy as np
import pytest
import soundfile
from scipy import signal

from svnorm.errors import InputError
from svnorm.io.audio import read_audio
from tests.corpora.trees import speech

RATE = 8000


def noisy(samples, level):
    return samples + np.random.default_rng(level).normal(0, level, len(samples))


def delayed(samples, seconds):
    return np.pad(samples, (round(seconds * RATE), 0))[: len(samples)]


def filtered(samples, hertz, kind):
    return signal.sosfilt(signal.butter(2, hertz, kind, fs=RATE, output="sos"), samples)


def across_a_room(samples):
    echo = np.random.default_rng(0).normal(0, 0.06, 3200) * np.logspace(0, -3, 3200)
    return samples + signal.fftconvolve(samples, echo)[: len(samples)]


DEAD = {
    "zeros": np.zeros_like,
    "offset": lambda voice: np.full_like(voice, 5000),
    "hiss": lambda voice: noisy(0 * voice, 40),
    "hum": lambda voice: noisy(80 * np.sin(2 * np.pi * 50 * np.arange(len(voice)) / RATE), 2),
}
SECOND_MICROPHONE = {
    "inverted": lambda voice: -voice,
    "delayed": lambda voice: noisy(delayed(voice, 0.003), 60),
    "much delayed": lambda voice: noisy(-delayed(voice, 0.2), 200),
    "muffled": lambda voice: noisy(filtered(delayed(voice, 0.01), 900, "low"), 30),
    "thin": lambda voice: noisy(filtered(voice, 1000, "high"), 30),
    "far": lambda voice: noisy(0.5 * across_a_room(delayed(voice, 0.01)), 30),
}


@pytest.fixture(params=["synthetic", "real"])
def voices(request):
    if request.param == "synthetic":
        pair = [speech(name, 1, 6) for name in ("ann", "bob")]
    else:
        folders = sorted((request.getfixturevalue("shared") / "libritel/audio").iterdir())[:2]
        pair = [read_audio(max(folder.iterdir(), key=os.path.getsize)).samples[: 6 * RATE] for folder in folders]
    length = min(map(len, pair))
    return [voice[:length] / voice.std() * 1500 for voice in pair]


@pytest.fixture
def read(tmp_path):
    def read_channels(*channels):
        soundfile.write(tmp_path / "a.wav", np.stack(channels, axis=1) / 32768, RATE, "FLOAT")
        return read_audio(tmp_path / "a.wav").samples

    return read_channels


@pytest.mark.parametrize("kind", DEAD)
def test_a_dead_channel_is_passed_over_on_either_side(voices, read, kind):
    voice, dead = voices[0], DEAD[kind](voices[0])
    for channels in ((voice, dead), (dead, voice), (dead, dead, voice, dead)):
        np.testing.assert_allclose(read(*channels), voice, atol=0.01)


@pytest.mark.parametrize("kind", SECOND_MICROPHONE)
def test_of_two_microphones_on_one_voice_the_first_is_read(voices, read, kind):
    first = noisy(voices[0], 20)
    np.testing.assert_allclose(read(first, SECOND_MICROPHONE[kind](voices[0])), first, atol=0.01)


@pytest.mark.parametrize("in_turn", [True, False])
@pytest.mark.parametrize(("gain", "crosstalk"), [(1, 0), (0.01, 0), (1, 0.1), (0.1, 0.03)])
def test_two_speakers_need_a_channel(voices, read, in_turn, gain, crosstalk):
    one, other = voices[0], gain * voices[1]
    if in_turn:
        one, other = np.concatenate([one, 0 * other]), np.concatenate([0 * one, other])
    left, right = noisy(one + crosstalk * other, 1), noisy(other + crosstalk * delayed(one, 0.002), 2)
    for channels in ((left, right), (right, left), (left, 0 * left, right)):
        with pytest.raises(InputError, match="Choose one with --channel"):
            read(*channels)


def test_a_side_of_a_call_that_says_only_a_word_is_not_dead(voices, read):
    talk = np.tile(voices[0], 10)
    word = voices[1][2 * RATE : 3 * RATE]
    with pytest.raises(InputError, match="--channel"):
        read(np.concatenate([talk, 0 * word]), noisy(np.concatenate([0 * talk, word / 10]), 3))


@pytest.mark.parametrize("length", [1, 40, 700])
def test_channels_too_short_to_compare_are_read_or_refused_plainly(read, length):
    loud = noisy(np.zeros(length), 1000)
    assert len(read(loud, 0 * loud)) == length
    if length > 1:
        with pytest.raises(InputError, match="--channel"):
            read(loud, noisy(np.zeros(length), 999))
