"""The whole front end, for one utterance."""

from collections.abc import Callable

import numpy as np

from svnorm.arrays import Bools, Floats, Samples, spans
from svnorm.errors import InputError
from svnorm.frontend.cepstra import DELTA_REACH, Cepstra, deltas
from svnorm.frontend.channel import rasta, warp
from svnorm.frontend.resampling import at_rate
from svnorm.frontend.settings import FeatureSettings
from svnorm.frontend.speech.detector import Speech, find_speech
from svnorm.frontend.speech.errors import NoSpeechError
from svnorm.frontend.vad import loud_frames

BLOCK_FRAMES = 1 << 16  # A longer recording is finished in blocks, to save memory.


class FrontEnd:
    def __init__(self, settings: FeatureSettings) -> None:
        self.settings, self.cepstra = settings, Cepstra(settings)

    def __call__(self, samples: Samples, rate: int) -> Floats:
        static = self.analyse(samples, rate)
        if self.settings.vad and self.settings.speech_detector:
            static = self.within(find_speech(samples, rate), static)
        return self.finish(static)

    def analyse(self, samples: Samples, rate: int) -> Floats:
        """Cepstra and log energy of every frame, from samples on the scale of 16-bit audio."""
        settings = self.settings
        if rate < 2 * settings.top_frequency:
            raise InputError(
                f"its rate of {rate} Hz is too low for a mel bank that reaches {settings.top_frequency:g} Hz"
            )
        if len(samples) and samples[0] == samples[len(samples) // 2] and samples.min() == samples.max():
            raise NoSpeechError("it is silent: all its samples are equal")
        samples = at_rate(samples, rate, settings.sample_frequency)
        if len(samples) < settings.window_samples:
            milliseconds = 1000 * len(samples) / settings.sample_frequency
            raise NoSpeechError(f"it is too short: {milliseconds:.0f} ms, and a frame is {settings.frame_length:g} ms")
        with np.errstate(over="ignore", invalid="ignore"):
            static = self.cepstra(samples)
        if not np.isfinite(static).all():
            raise InputError("its samples are far beyond full scale")
        return static

    def within(self, speech: Speech, static: Floats) -> Floats:
        """Other sounds go before any filter or mean, so that they leave no trace in the speech beside them."""
        settings = self.settings
        centres = np.arange(len(static)) * settings.shift_samples + settings.window_samples / 2
        is_kept = speech.is_kept_at(centres / settings.sample_frequency)
        if not is_kept.any():
            raise NoSpeechError("it holds no speech")
        return static.compress(is_kept, axis=0)

    def finish(self, static: Floats) -> Floats:
        """RASTA and deltas see the quiet frames too. The normalizations do not."""
        settings = self.settings
        base = static if settings.use_energy else static[:, :-1]
        is_kept = loud_frames(static[:, -1], settings) if settings.vad else np.ones(len(static), bool)
        frames = _with_deltas(rasta(base) if settings.rasta else base, settings.delta_order, is_kept)
        if settings.norm_means:
            frames -= _mean(frames)
        if settings.norm_vars:
            mean = _mean(frames)
            frames /= np.maximum(np.sqrt(_mean(frames, lambda block: np.square(block - mean))), 1e-3)
        if settings.warp_window:
            frames = warp(frames, round(1000 * settings.warp_window / settings.frame_shift) | 1)
        return frames


def _with_deltas(base: Floats, order: int, is_kept: Bools) -> Floats:
    frames = np.empty((np.count_nonzero(is_kept), (order + 1) * base.shape[1]), np.float32)
    reach, filled = order * DELTA_REACH, 0
    for block in spans(len(base), BLOCK_FRAMES):
        first = max(block.start - reach, 0)
        streams = [base[first : block.stop + reach]]
        for _ in range(order):
            streams.append(deltas(streams[-1]))
        kept = np.flatnonzero(is_kept[block]) + (block.start - first)
        frames[filled : filled + len(kept)] = np.concatenate(streams, axis=1).take(kept, axis=0)
        filled += len(kept)
    return frames


def _mean(frames: Floats, of: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """As a matrix product, which is several times faster than a sum down narrow columns."""
    sums = np.zeros(frames.shape[1])
    for block in spans(len(frames), BLOCK_FRAMES):
        sums += np.ones(block.stop - block.start) @ of(frames[block]).astype(np.float64)
    return np.asarray(sums / len(frames), np.float32)
