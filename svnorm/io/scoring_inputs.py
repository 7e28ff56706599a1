"""The models and the tests among some archives, told apart by their kinds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from svnorm.backends.base import Models
from svnorm.backends.cosine import as_models_and_tests
from svnorm.errors import InputError
from svnorm.io.archive import Archive, kind_of
from svnorm.io.features import read_embeddings, read_features
from svnorm.io.models import read_models
from svnorm.io.no_speech import read_no_speech
from svnorm.tables.roster import Roster


def read_models_and_tests(paths: Sequence[Path], test_models: Sequence[Path] = ()) -> tuple[Models, Any]:
    """The tests are the features or the embeddings among `paths`, or else the models of `test_models`."""
    by_kind: dict[str, list[Path]] = {"models": [], "features": [], "embeddings": []}
    for path in paths:
        by_kind[Archive(path, *by_kind).kind].append(path)
    models, features, embeddings = by_kind.values()
    if len(embeddings) == 2 and not (models or features or test_models):
        return _read_two_sets_of_embeddings(*embeddings)

    kinds_of_tests = [given for given in (features, embeddings, test_models) if given]
    if not models or len(kinds_of_tests) != 1:
        raise InputError("expected archives of models, then archives of either features or embeddings, then the output")
    tests: Any
    if features:
        tests = read_features(features)
    elif embeddings:
        tests = read_embeddings(embeddings)
    else:
        tests = read_models(test_models)
    return read_models(models), tests


def read_no_speech_sides(paths: Sequence[Path], test_models: Sequence[Path]) -> tuple[Roster, Roster]:
    """Return the models and the tests that the inputs of `read_models_and_tests` lack because they have no speech."""
    model_paths = [path for path in paths if kind_of(path) == "models"]
    test_paths = test_models or [path for path in paths if path not in model_paths]
    if not model_paths:
        model_paths, test_paths = [paths[0]], paths[1:]
    return read_no_speech(model_paths), read_no_speech(test_paths)


def _read_two_sets_of_embeddings(enroll_path: Path, test_path: Path) -> tuple[Models, Any]:
    """Each embedding of the first file is a model. A file that is given twice is read and scaled once."""
    enrolment = read_embeddings([enroll_path])
    return as_models_and_tests(enrolment, enrolment if test_path == enroll_path else read_embeddings([test_path]))
