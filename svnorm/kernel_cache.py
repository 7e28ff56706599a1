"""Compiled kernels on disk.

numba's own cache notices a change only in the file that defines a kernel, and not in the code and constants that
the kernel takes from other files. Its index can also point to the wrong code after a failed or concurrent write.
Here each variant of a kernel has one file, which is used only if its checksum fits both its content and today's
sources. Any other file costs a compilation, and nothing more.
"""

import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_VERSIONS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Takes the place of a numba function's cache, in the folder that numba would choose."""

    def __init__(self, function: Callable[..., Any], vector_width: int) -> None:
        super().__init__(function)
        self._vector_width = vector_width
        self._sources_digest = _digest_of_sources(function.__module__)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """The compiled kernel, or None if it has to be compiled."""
        # numba's own cache also loads all that a compilation would need, which takes longer than most commands' work.
        rtsys.initialize(target_context)
        path = self._path_of(signature, target_context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(path, code):
            return None
        return self._impl.rebuild(target_context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        path = self._path_of(signature, compiled.codegen)
        code = dumps(self._impl.reduce(compiled))
        with suppress(OSError):
            path.write_bytes(self._checksum(path, code) + code)

    def _path_of(self, signature: Any, codegen: Any) -> Path:
        """Unlike machines that share a cache each get a file of their own."""
        target_cpu = codegen.magic_tuple()
        variant = repr((signature, target_cpu, self._vector_width, _VERSIONS))
        name = hashlib.sha256(variant.encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{name}.kernel")

    def _checksum(self, path: Path, code: bytes) -> bytes:
        return hashlib.sha256(self._sources_digest + path.name.encode() + code).digest()


@functools.cache
def _digest_of_sources(module: str) -> bytes:
    """Of a module, and of all modules of svnorm or of its own package that it imports, directly or not."""
    packages = {"svnorm", module.partition(".")[0]}
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in sources or name not in sys.modules or name.partition(".")[0] not in packages:
            continue
        sources[name] = _source_of(name)
        waiting.extend(_imported_names(sources[name]))
    return hashlib.sha256(repr(sorted(sources.items())).encode()).digest()


@functools.cache
def _source_of(module: str) -> str:
    """Read once, so that an upgrade during a run does not mark the old code as new."""
    file = getattr(sys.modules[module], "__file__", None)
    return Path(file).read_text(encoding="utf-8") if file else ""


def _imported_names(source: str) -> Iterator[str]:
    """Every name in the top-level imports that could be a module. Parsing the source would slow the start."""
    for parent, imported in _IMPORT.findall(source):
        yield parent
        for name in re.findall(r"[\w.]+", imported):
            yield f"{parent}.{name}" if parent else name
