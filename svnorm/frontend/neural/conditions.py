"""The bandwidth and the noise of a recording, measured on its speech. A file's sample rate says little of either."""

import numpy as np

from svnorm.arrays import Floats, Ints, Samples
from svnorm.frontend.neural.filterbank import BIN_HERTZ, RATE, power_spectra

TELEPHONE = 4000.0  # Hz
WIDEST_TELEPHONE = 4800  # Resamplers leave a skirt above the band, which must not count.
FAINTEST_SPEECH = 10 ** (-47 / 10)  # of the strongest band's power
NOISE_SCATTER = 6  # Steady noise keeps a band's 90th percentile within this many times its 10th.
BINS_IN_BAND = 8
MOST_FRAMES = 1500
MIRRORED = 0.5  # The two halves of a true wideband spectrum have a correlation near 0, and mirrored ones near 1.


def bandwidth_and_snr(samples: Samples, frames: Ints) -> tuple[float, float]:
    """In Hz and in dB, from these frames of samples at 16 kHz."""
    spectra = power_spectra(samples, frames[:: 1 + len(frames) // MOST_FRAMES]).astype(np.float64)
    spectra += 1e-14 * spectra.max()
    levels = spectra[:, (BIN_HERTZ >= 300) & (BIN_HERTZ <= 3400)].sum(axis=1)
    quiet, middle, loud = np.percentile(levels, [5, 50, 90])
    bandwidth = _highest_speech(spectra)
    if bandwidth <= WIDEST_TELEPHONE or _is_mirrored(spectra[levels >= middle]):
        bandwidth = TELEPHONE
    return bandwidth, float(np.clip(10 * np.log10(loud / quiet), 1, 50))


def _highest_speech(spectra: Floats) -> float:
    """Steady hiss or a tone above the speech does not count."""
    bands = spectra[:, 1:].reshape(len(spectra), -1, BINS_IN_BAND).sum(axis=2)
    quiet, loud = np.percentile(bands, [10, 90], axis=0)
    above_noise = loud - NOISE_SCATTER * quiet
    has_speech = above_noise > FAINTEST_SPEECH * above_noise.max()
    upper_edges = np.linspace(0, RATE / 2, bands.shape[1] + 1)[1:]
    return float(upper_edges[has_speech].max(initial=0))


def _is_mirrored(spectra: Floats) -> bool:
    """A crude resampler fills the band above 4 kHz with a mirror image of the telephone's."""
    ripples = np.diff(np.log(spectra), axis=1)
    ripples -= ripples.mean(axis=0)
    lower, upper = ripples[:, 48:104], -ripples[:, ::-1][:, 48:104]
    return bool((lower * upper).sum() > MIRRORED * np.linalg.norm(lower) * np.linalg.norm(upper))
