"""Unsupervised adaptation of a PLDA to unlabelled embeddings of a new domain. Both methods centre on those too."""

from dataclasses import replace

import numpy as np

from svnorm.arrays import Floats
from svnorm.backends.cosine import Embeddings
from svnorm.backends.plda.plda import Plda, diagonalized
from svnorm.errors import InputError

WITHIN_SCALE, BETWEEN_SCALE = 0.3, 0.7  # Kaldi's defaults


def adapt_as_kaldi(plda: Plda, embeddings: Embeddings, within_scale: float, between_scale: float) -> Plda:
    """Wherever the new domain varies more than the model expects, the two covariances share the excess."""
    centred, mean, covariance = _in_domain(plda, embeddings)
    covariance += np.outer(mean - plda.mean, mean - plda.mean)
    whitening = plda.transform / np.sqrt(1 + plda.psi)[:, None]
    variances, axes = np.linalg.eigh(whitening @ covariance @ whitening.T)
    directions = np.linalg.solve(whitening, axes)
    excess = directions * np.maximum(variances - 1, 0) @ directions.T
    within, between = plda.covariances()
    return _with(centred, mean, within + within_scale * excess, between + between_scale * excess)


def adapt_by_coral(plda: Plda, embeddings: Embeddings) -> Plda:
    """CORAL (Sun, Feng and Saenko, 2016) on the model: as if its training data had the new covariance."""
    centred, mean, covariance = _in_domain(plda, embeddings)
    within, between = plda.covariances()
    # A few embeddings show a covariance poorly, so the model's own counts as one embedding for each dimension.
    trust = len(embeddings) / (len(embeddings) + len(mean))
    colouring = _power(trust * covariance + (1 - trust) * (within + between), 0.5) @ _power(within + between, -0.5)
    return _with(centred, mean, colouring @ within @ colouring.T, colouring @ between @ colouring.T)


def recentred(plda: Plda, embeddings: Embeddings) -> Plda:
    plda.check_takes(embeddings.vectors.shape[1], embeddings.origin, embeddings.source)
    return replace(plda, centre=embeddings.vectors.mean(axis=0, dtype=np.float64))


def _in_domain(plda: Plda, embeddings: Embeddings) -> tuple[Plda, Floats, Floats]:
    if len(embeddings) < 2:
        raise InputError(f"adaptation needs several embeddings, and {embeddings.source} has {len(embeddings)}")
    centred = recentred(plda, embeddings)
    prepared = centred.preparation.apply(embeddings.vectors)
    mean = prepared.mean(axis=0)
    return centred, mean, prepared.T @ prepared / len(prepared) - np.outer(mean, mean)


def _with(plda: Plda, mean: Floats, within: Floats, between: Floats) -> Plda:
    transform, psi = diagonalized(within, between)
    return replace(plda, mean=mean, transform=transform, psi=psi)


def _power(covariance: Floats, exponent: float) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * variances**exponent @ axes.T)
