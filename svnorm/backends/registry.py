"""Every back end, by the name that archives and systems store."""

from svnorm.backends.base import Models
from svnorm.backends.cosine import CosineModels
from svnorm.backends.gmm.models import GmmModels
from svnorm.backends.plda.models import PldaModels
from svnorm.backends.vectors import VectorModels

BACK_ENDS: dict[str, type[Models]] = {models.kind: models for models in (GmmModels, CosineModels, PldaModels)}


def embedding_back_ends() -> dict[str, type[VectorModels]]:
    return {name: models for name, models in BACK_ENDS.items() if issubclass(models, VectorModels)}
