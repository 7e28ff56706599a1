"""Everything that decides what features mean. Each field is an option of extract-feats."""

from dataclasses import dataclass, field
from typing import Any

from svnorm.errors import InputError


def _option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass(frozen=True)
class FeatureSettings:
    sample_frequency: int = _option(8000, "Audio is resampled to this rate, in Hz.")
    frame_length: float = _option(25.0, "Of the Hamming window, in ms.")
    frame_shift: float = _option(10.0, "In ms.")
    preemphasis_coefficient: float = _option(0.97, "From 0 to 1.")
    num_mel_bins: int = _option(26, "Mel filters.")
    low_freq: float = _option(200.0, "Lower edge of the mel bank, in Hz.")
    high_freq: float = _option(3700.0, "Upper edge, in Hz. Zero or less counts down from half the rate.")
    num_ceps: int = _option(19, "Cepstra, from c1 up: c0 is never kept.")
    cepstral_lifter: float = _option(22.0, "0 turns liftering off.")
    use_energy: bool = _option(True, "Add log energy after the cepstra.")
    rasta: bool = _option(False, "Band-pass each coefficient over time.")
    delta_order: int = _option(1, "1 adds deltas, and 2 double deltas too.")
    vad: bool = _option(True, "Drop what is not speech, then frames that are quiet. Off keeps every frame.")
    speech_detector: bool = _option(True, "Off leaves only the papers' energy rule, which lets tones and noise in.")
    vad_range: float = _option(30.0, "Keep frames within this many dB of the 99th percentile of energy...")
    vad_floor: float = _option(0.2, "...and this share of the way up to it from the 5th.")
    norm_means: bool = _option(True, "Subtract each utterance's mean.")
    norm_vars: bool = _option(False, "Divide by each utterance's standard deviation.")
    warp_window: float = _option(0.0, "Warp to a normal distribution over this many seconds; 0 is off.")

    def __post_init__(self) -> None:
        ranges = {
            "sample_frequency": (1000, 192_000),
            "frame_length": (2, 1000),
            "frame_shift": (1, 1000),
            "preemphasis_coefficient": (0, 1),
            "num_mel_bins": (2, 512),
            "num_ceps": (1, self.num_mel_bins - 1),
            "high_freq": (1 - self.sample_frequency / 2, self.sample_frequency / 2),
            "low_freq": (0, self.top_frequency - 1),
            "cepstral_lifter": (0, 1000),
            "delta_order": (0, 3),
            "vad_range": (1, 1000),
            "vad_floor": (0, 0.99),
            "warp_window": (0, 60),
        }
        for name, (lowest, highest) in ranges.items():
            if not lowest <= getattr(self, name) <= highest:
                option = name.replace("_", "-")
                raise InputError(f"--{option} is {getattr(self, name):g}, and must be from {lowest:g} to {highest:g}")

    @property
    def top_frequency(self) -> float:
        return self.high_freq if self.high_freq > 0 else self.sample_frequency / 2 + self.high_freq

    @property
    def window_samples(self) -> int:
        return round(self.sample_frequency * self.frame_length / 1000)

    @property
    def shift_samples(self) -> int:
        return round(self.sample_frequency * self.frame_shift / 1000)

    @property
    def dimension(self) -> int:
        return (self.num_ceps + self.use_energy) * (self.delta_order + 1)
