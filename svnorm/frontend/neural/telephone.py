"""Telephone speech, as the network is shown it.

Above 4 kHz such speech holds only what its last resampler left there, and the network would take that for part of the
voice. So those bands are filled in, in two ways whose errors differ, and the two embeddings are averaged.
"""

from functools import cache

import numpy as np

from svnorm.arrays import Floats
from svnorm.frontend.neural.filterbank import HOP, WINDOW, band_centres, mel_energies

IS_EMPTY = band_centres() > 3900
IS_LEADING = (band_centres() > 2400) & (band_centres() < 3400)
NOISE_FRAMES = 1000
NOISE_LEVEL = 10 ** (-30 / 10)  # of the speech's power


def filled_views(energies: Floats) -> list[Floats]:
    """From mel energies: one view whose upper bands follow the speech's loudness, and one under faint white noise."""
    noise = _white_noise()[np.arange(len(energies)) % NOISE_FRAMES]
    white = _white_noise().mean(axis=0)
    # Against white noise's, the energies lose their pre-emphasis. Unit power then keeps any level clear of the floor.
    speech = np.where(IS_EMPTY, 0, energies)
    speech = speech / np.average(speech.mean(axis=0) / white, weights=np.gradient(band_centres()))
    loudness = speech[:, IS_LEADING].mean(axis=1, keepdims=True)
    following = np.where(IS_EMPTY, np.sqrt(loudness) * noise, speech)
    return [following.astype(np.float32), (speech + NOISE_LEVEL * noise).astype(np.float32)]


@cache
def _white_noise() -> Floats:
    """The mel energies of noise of unit power. numpy promises never to change what RandomState draws."""
    samples = np.random.RandomState(0).standard_normal(NOISE_FRAMES * HOP + WINDOW).astype(np.float32)
    return mel_energies(samples, np.arange(NOISE_FRAMES))
