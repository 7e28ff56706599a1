"""Which channel to read. Channels are never mixed, and the user must choose if they hold different voices.

One voice reaches two microphones through two fixed filters, so in each band the ratio of their powers stays the
same, and a filter can make one channel from the other. With two voices the ratio depends on who is speaking, even if
each leaks into the other's channel, and while both speak no filter fits. In doubt, the file is refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from svnorm.arrays import Bools, Floats, Ints, spans
from svnorm.io.audio.sound import BadAudio, Sound

RATE, WINDOW, HOP = 8000, 512, 128
FRAMES_PER_SECOND = RATE / HOP
BAND_EDGES = np.array([125, 300, 500, 750, 1000, 1300, 1650, 2050, 2500, 3000, 3500]) * WINDOW // RATE
ROUNDING_NOISE = float(np.sum(np.hanning(WINDOW) ** 2) / 12)  # The power that rounding to 16 bits puts in each bin.
COPY_CORRELATION = 0.995
LONGEST_DELAY_FRAMES = round(0.5 * FRAMES_PER_SECOND)
FEWEST_VOICE_FRAMES = round(0.25 * FRAMES_PER_SECOND)
FEWEST_VOICE_BANDS = 3
LEAST_VOICE_SHARE = 0.01
ECHO_FRAMES = 20
ECHO_WINDOW = 4096  # It is long enough to hold most of a room's echo.
FEWEST_WINDOWS = 10
EXCERPT_FRAMES = round(10 * FRAMES_PER_SECOND)
LEAST_COHERENCE = 0.75

# Levels are in decibels.
BARELY_HEARD, CLEARLY_HEARD = 6, 9
FAINTER = 10
RATIO_SWING = 7
ECHO_DECAY = 1.0  # For each frame. It is that of a room in which a sound falls by 60 dB in a second.


@dataclass(frozen=True)
class Channel:
    frames: Floats  # The shape is (frames, WINDOW).
    levels: Floats  # The shape is (frames, bands).
    above_noise: Floats  # How far each level stands above the channel's steady noise.

    @classmethod
    def of(cls, samples: NDArray[Any], rate: int, seconds: float) -> "Channel":
        """Measure the levels, and extend them with silence to `seconds`, since tracks differ in length."""
        import soxr

        signal = samples.astype(np.float32)
        signal = soxr.resample(signal - signal.mean(), rate, RATE, "LQ")
        own_frame_count = len(_frames(signal, WINDOW)[::HOP])
        length = round(seconds * RATE)
        frames = _frames(np.pad(signal[:length], (0, max(length - len(signal), 0))), WINDOW)[::HOP]
        powers = [_band_means(np.abs(_spectra(frames[span])) ** 2) for span in spans(len(frames), 4096)]
        levels = 10 * np.log10(np.concatenate(powers) + ROUNDING_NOISE)
        return cls(frames, levels, levels - np.percentile(levels[:own_frame_count], 20, axis=0))

    @property
    def heard(self) -> Bools:
        return self.above_noise > CLEARLY_HEARD

    def __getitem__(self, span: slice) -> "Channel":
        return Channel(self.frames[span], self.levels[span], self.above_noise[span])


def choose_channel(tracks: Sequence[Sound], channel: int | None) -> tuple[NDArray[Any], int]:
    """Return the samples and the sample rate of one channel. Channels are counted from 1, across all `tracks`.

    A mono recording ignores `channel`. The default is the first channel that holds the file's only voice well.
    """
    signals = [(samples, track.rate) for track in tracks for samples in track.samples.T]
    count = len(signals)
    if count == 1:
        return signals[0]
    if channel is not None and channel > count:
        raise BadAudio(f"has no channel {channel}: it has {count}")
    if channel is not None:
        return signals[channel - 1]
    if len(tracks) == 1 and _are_copies(tracks[0].samples):
        return signals[0]

    seconds = max(len(samples) / rate for samples, rate in signals)
    channels = [Channel.of(samples, rate, seconds) for samples, rate in signals]
    peaks = [float(np.percentile(own.levels.max(axis=1), 99)) for own in channels]
    is_faint = [peak < max(peaks) - FAINTER for peak in peaks]
    chosen = is_faint.index(False)
    for number, other in enumerate(channels):
        is_dead = is_faint[number] and _voice_frames(other.above_noise > BARELY_HEARD) < FEWEST_VOICE_FRAMES
        if number != chosen and not is_dead and not _have_one_voice(channels[chosen], other):
            raise _build_choice_error([track.samples.shape[1] for track in tracks])
    return signals[chosen]


def _build_choice_error(channels_per_track: list[int]) -> BadAudio:
    count = sum(channels_per_track)
    choices = "1 or 2" if count == 2 else f"1 to {count}"
    message = f"has {count} channels that differ. Choose one with --channel {choices}."
    if len(channels_per_track) > 1:
        first_channels = " and ".join(map(str, accumulate(channels_per_track[:-1], initial=1)))
        message += f" Its {len(channels_per_track)} audio tracks start at channels {first_channels}."
    return BadAudio(message)


def _are_copies(samples: NDArray[Any]) -> bool:
    """Most stereo files of speech hold one signal twice, which is quick to see."""
    if len(samples) == 0:
        return True
    thinned = samples[:: 1 + len(samples) // 1_000_000].astype(np.float64)
    thinned -= thinned.mean(axis=0)
    products = thinned.T @ thinned
    powers = products.diagonal()
    is_alike = np.abs(products[0]) >= COPY_CORRELATION * np.sqrt(powers[0] * powers)
    return bool(is_alike.all() and powers[0] >= powers.max() / 10 ** (FAINTER / 10))


def _frames(signal: Floats, window: int) -> Floats:
    """A view of a frame at every sample."""
    return sliding_window_view(np.pad(signal, (0, max(window - len(signal), 0))), window)


def _spectra(frames: Floats) -> NDArray[Any]:
    """The bins of the telephone band."""
    window = frames.shape[1]
    low, high = BAND_EDGES[[0, -1]] * window // WINDOW
    return np.fft.rfft(frames * np.hanning(window).astype(np.float32))[:, low:high]


def _band_means(bins: Floats) -> Floats:
    edges = (BAND_EDGES - BAND_EDGES[0]) * bins.shape[-1] // np.ptp(BAND_EDGES)
    return np.asarray(np.add.reduceat(bins, edges[:-1], axis=-1) / np.diff(edges))


def _voice_frames(cells: Bools) -> int:
    """How many frames have enough of their bands marked for it to be no accident."""
    return int(np.count_nonzero(cells.sum(axis=1) >= FEWEST_VOICE_BANDS))


def _have_one_voice(first: Channel, second: Channel) -> bool:
    first, second = _aligned(first, second)
    shared = first.heard & second.heard
    bands = np.flatnonzero(shared.sum(axis=0) >= FEWEST_VOICE_FRAMES / 2)
    if len(bands) == 0 or _coherence(first, second, bands) < LEAST_COHERENCE:
        return False
    gains = np.array([np.median((second.levels - first.levels)[shared[:, band], band]) for band in bands])
    first_levels, second_levels = first.levels[:, bands], second.levels[:, bands] - gains

    only_first = first.heard[:, bands] & (first_levels > _with_echo(second_levels) + RATIO_SWING)
    only_second = second.heard[:, bands] & (second_levels > _with_echo(first_levels) + RATIO_SWING)
    tolerated = max(FEWEST_VOICE_FRAMES, LEAST_VOICE_SHARE * _voice_frames(first.heard | second.heard))
    return _voice_frames(only_first) + _voice_frames(only_second) < tolerated


def _aligned(first: Channel, second: Channel) -> tuple[Channel, Channel]:
    """Both, shifted so that their levels rise at the same moments."""
    length = len(first.levels)
    rises = [np.maximum(np.diff(own.levels, axis=0, prepend=own.levels[:1]), 0) for own in (first, second)]
    longest = min(LONGEST_DELAY_FRAMES, length // 4)
    overlaps = [
        (slice(max(-delay, 0), length - max(delay, 0)), slice(max(delay, 0), length - max(-delay, 0)))
        for delay in range(-longest, longest + 1)
    ]
    early, late = max(overlaps, key=lambda pair: float(np.vdot(rises[0][pair[0]], rises[1][pair[1]])))
    return first[early], second[late]


def _coherence(first: Channel, second: Channel, bands: Ints) -> float:
    """The share of one channel's sound, other than steady noise, that a fixed filter can make from the other's."""
    shared_so_far = np.cumsum((first.heard & second.heard).sum(axis=1))
    excerpt = min(EXCERPT_FRAMES, len(shared_so_far) - 1)
    start = int(np.argmax(shared_so_far[excerpt:] - shared_so_far[:-excerpt]))
    # Over only a few windows, any two sounds look coherent, so a short recording gets shorter windows.
    window_factor = min(max(excerpt * HOP // (FEWEST_WINDOWS * WINDOW), 1), ECHO_WINDOW // WINDOW)
    window = window_factor * WINDOW
    spectra, powers = [], []
    for channel in (first, second):
        signal = channel.frames[start : start + excerpt, :HOP].ravel()
        spectra.append(_spectra(_frames(signal, window)[:: window // 4]))
        noise = np.repeat(10 ** (np.percentile(channel.levels, 5, axis=0) / 10), np.diff(BAND_EDGES) * window_factor)
        power = np.mean(np.abs(spectra[-1]) ** 2, axis=0)
        # In speech without pauses, the estimate of the noise is too high.
        powers.append(np.maximum(power - noise * window_factor, power / 2))
    common = np.abs(np.mean(spectra[0] * spectra[1].conj(), axis=0))
    largest_possible = np.sqrt(powers[0] * powers[1])
    by_band = _band_means(common) / np.maximum(_band_means(largest_possible), 1)
    return float(np.median(by_band[bands]) ** 2)


def _with_echo(levels: Floats) -> Floats:
    """The most that another microphone could hear of this sound, given a room's echo and a frame's misalignment."""
    spread = levels.copy()
    spread[:-1] = np.maximum(levels[:-1], levels[1:])
    for delay in range(1, ECHO_FRAMES):
        spread[delay:] = np.maximum(spread[delay:], levels[:-delay] - ECHO_DECAY * (delay - 1))
    return spread
