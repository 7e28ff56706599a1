"""Every extractor, by the name that systems store."""

from pathlib import Path

from svnorm.system.extractors.base import Extractor
from svnorm.system.extractors.cepstra import CepstraExtractor
from svnorm.system.extractors.neural import NeuralExtractor

EXTRACTORS: dict[str, type[Extractor]] = {"cepstra": CepstraExtractor, "neural": NeuralExtractor}


def extractor_of(model: Path) -> Extractor:
    """The later entries are asked first, since the neural one takes any file, to say what is wrong with it."""
    return next(filter(None, (kind.of_model(model) for kind in reversed(EXTRACTORS.values()))))
