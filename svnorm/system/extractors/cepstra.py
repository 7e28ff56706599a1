"""Cepstral features, for GMMs and supervectors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from svnorm.arrays import Floats
from svnorm.backends.gmm.ubm import Ubm
from svnorm.frontend.settings import FeatureSettings
from svnorm.io.audio import Audio
from svnorm.io.features import described, read_features
from svnorm.system.description import Part
from svnorm.system.extractors.base import Extracted
from svnorm.tables.features import Features
from svnorm.tables.roster import Roster

if TYPE_CHECKING:
    from svnorm.frontend.speech.detector import Speech


class CepstraExtractor:
    files: ClassVar[tuple[str, ...]] = ()
    enrolment_file: ClassVar[str] = "feats_enroll.h5"
    same_voice: ClassVar[float] = 0.3

    def __init__(self, settings: Mapping[str, Any]) -> None:
        from svnorm.frontend.pipeline import FrontEnd  # numba is slow to import

        # A decision always has the speech detector, however the features of the system's own models were made.
        self.settings = {**settings, "speech_detector": None}
        self._front_end = FrontEnd(FeatureSettings(**{one.name: settings[one.name] for one in fields(FeatureSettings)}))

    @classmethod
    def of_system(cls, settings: Mapping[str, Any], folder: Path) -> Self:
        return cls(settings)

    @classmethod
    def of_model(cls, model: Path) -> None:
        return None

    @staticmethod
    def frame_seconds(settings: Mapping[str, Any]) -> float:
        return float(settings["frame_shift"]) / 1000

    @staticmethod
    def part_behind(ubm: Ubm | None, origin: str) -> Part | None:
        if ubm is None or ubm.settings.get("imported"):
            return None
        return Part("cepstra", {**ubm.settings, "speech_detector": True})

    def extract(self, audio: Audio, speech: "Speech | None") -> Extracted:
        static = self._front_end.analyse(audio.decoded, audio.rate)
        frames = self._front_end.finish(self._front_end.within(speech, static) if speech else static)
        return Extracted(frames, len(frames))

    def gather(self, ids: Sequence[str], extracted: Sequence[Extracted]) -> Features:
        matrices = [one.rows for one in extracted]
        return Features.consecutive(described(ids, matrices), np.concatenate(matrices), self.settings, "the recordings")

    @staticmethod
    def stored_in(path: Path) -> tuple[Roster, Callable[[int], Floats]]:
        features = read_features([path])
        return features.roster, lambda row: features.read([row])
