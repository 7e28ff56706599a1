"""Models on huggingface.co. Each is downloaded once, into the hub library's cache."""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path, PurePosixPath

from svnorm.errors import InputError
from svnorm.shipped import DEFAULT_MODEL, DEFAULT_MODEL_SHA256, MODEL_VARIABLE

PREFIX = "hf://"
_HUB_FILE = re.compile(rf"{PREFIX}(?P<repo_id>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<filename>.+)")


def local_file(model: str) -> Path:
    """Only a name with the hub's prefix goes to the network, so a mistyped path is never sent anywhere."""
    if model.startswith(PREFIX):
        return _downloaded(model)
    if not Path(model).is_file():
        raise InputError(
            f"the model {model} is not a file. --model and ${MODEL_VARIABLE} take an ONNX file, or "
            f"{PREFIX}OWNER/REPOSITORY/FILE for one on the hub."
        )
    return Path(model)


@cache
def _downloaded(model: str) -> Path:
    parts = _HUB_FILE.fullmatch(model)
    if not parts:
        raise InputError(f"{model} is not of the form {PREFIX}OWNER/REPOSITORY[@REVISION]/FILE")
    repository, filename = parts["repo_id"], PurePosixPath(parts["filename"])
    path = _fetch_file(repository, parts["revision"] or "main", str(filename))
    if model == DEFAULT_MODEL:
        if hashlib.sha256(path.read_bytes()).hexdigest() != DEFAULT_MODEL_SHA256:
            raise InputError(f"{path.resolve()} does not have the default model's checksum. Delete it, and try again.")
        return path
    from svnorm.io.external_data import list_data_locations

    # The cache's snapshot directory is named after the commit. A branch may have moved on since.
    commit = path.parents[len(filename.parts) - 1].name
    for location in list_data_locations(path):
        _fetch_file(repository, commit, str(filename.parent / location))
    return path


def _fetch_file(repository: str, revision: str, filename: str) -> Path:
    """Return the cached file without any request, or else download it."""
    from huggingface_hub import hf_hub_url, try_to_load_from_cache

    from svnorm.io.hub_download import download_file

    try:
        cached = try_to_load_from_cache(repository, filename, revision=revision)
    except ValueError as error:
        raise InputError(f"{PREFIX}{repository}/{filename} is not a valid name on the hub: {error}") from None
    if isinstance(cached, str):
        return Path(cached)
    url = hf_hub_url(repository, filename, revision=revision)
    print(f"svnorm: downloading {url}", file=sys.stderr, flush=True)
    try:
        return download_file(repository, revision, filename)
    except ConnectionError as error:
        raise InputError(
            f"the model could not be downloaded. Fetch {url} on any machine, and name the file with --model or "
            f"${MODEL_VARIABLE}. ({error})"
        ) from None
