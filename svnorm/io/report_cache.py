"""The last report, kept with a checksum of all that went into it, since drawing it again takes seconds."""

import hashlib
import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from svnorm import __version__
from svnorm.errors import InputError
from svnorm.io.atomic import is_stream, replacing
from svnorm.io.staleness import file_hash

Contents = dict[str, bytes]


def cached(
    folder: Path | None, options: Mapping[str, Any], inputs: Sequence[Path], make: Callable[[], Contents]
) -> Contents:
    """A cache that is missing, damaged or cannot be written only costs time."""
    if folder is None or not all(path.is_file() and not is_stream(path) for path in inputs):
        return make()
    facts = json.dumps([__version__, ascii(options), list(map(file_hash, inputs))])
    key, path = hashlib.sha256(facts.encode()).hexdigest().encode(), folder / "report.zip"
    with suppress(OSError, ValueError, RuntimeError, EOFError, zipfile.BadZipFile), zipfile.ZipFile(path) as kept:
        if kept.comment == key:
            return {name: kept.read(name) for name in kept.namelist()}
    contents = make()
    with suppress(InputError), replacing(path) as partial, zipfile.ZipFile(partial, "w") as kept:
        kept.comment = key
        for name, content in contents.items():
            kept.writestr(name, content)
    return contents
