"""An extractor of embeddings, as extract-embeddings runs it on many recordings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from svnorm.arrays import Samples
from svnorm.backends.cosine import Embeddings
from svnorm.frontend.speech.errors import NoSpeechError
from svnorm.io.audio import Audio
from svnorm.system.extractors.base import Extracted, Extractor

SHORTEST_SECONDS = 0.1
# Embeddings of whole recordings, pauses and all, must not meet a calibration for those of speech.
UNDETECTED = "-undetected"


@dataclass(frozen=True)
class BatchExtractor:
    extractor: Extractor
    speech_detector: bool

    def __call__(self, samples: Samples, rate: int) -> Extracted:
        from svnorm.frontend.speech.detector import find_speech  # numba is slow to import

        if len(samples) / rate < SHORTEST_SECONDS:
            raise NoSpeechError(f"it is too short: {1000 * len(samples) / rate:.0f} ms")
        speech = find_speech(samples, rate) if self.speech_detector else None
        return self.extractor.extract(Audio(samples, rate), speech)

    def gather(self, extracted: Mapping[str, Extracted]) -> Embeddings:
        embeddings: Embeddings = self.extractor.gather(list(extracted), list(extracted.values()))
        return embeddings if self.speech_detector else replace(embeddings, origin=embeddings.origin + UNDETECTED)
