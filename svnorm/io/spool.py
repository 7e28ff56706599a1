"""A plain file for readers that must seek, from a pipe or a gzipped file."""

import gzip
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from svnorm.errors import InputError
from svnorm.io.atomic import STANDARD_STREAM, is_stream
from svnorm.io.text import GZIP_MAGIC, name_of


@contextmanager
def seekable(path: Path) -> Iterator[Path]:
    """`path` itself if it is a plain file, or else a temporary copy, which messages call by the first name."""
    with open_seekable(path, partial(tempfile.NamedTemporaryFile, prefix="svnorm-")) as stream:
        try:
            yield Path(stream.name)
        except InputError as error:
            if stream.name == str(path):
                raise
            raise InputError(str(error).replace(stream.name, name_of(path))) from None


@contextmanager
def open_seekable(path: Path, create_copy: Callable[[], Any] = tempfile.TemporaryFile) -> Iterator[BinaryIO]:
    """Open a plain file, or copy any other input. By default the copy has no name, so a killed process leaves none."""
    with open_decompressed(path) as source:
        if not isinstance(source, gzip.GzipFile) and not is_stream(path):
            yield source
            return
        with create_copy() as copy:
            try:
                shutil.copyfileobj(source, copy)
                copy.seek(0)
            except gzip.BadGzipFile:
                raise
            except OSError as error:
                raise InputError(f"cannot copy {name_of(path)} to {tempfile.gettempdir()}: {error.strerror}") from None
            yield copy


@contextmanager
def open_decompressed(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        source: Any = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(path.open("rb"))
        if source.peek(2)[:2] == GZIP_MAGIC:
            source = stack.enter_context(gzip.GzipFile(fileobj=source))
        try:
            yield source
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{name_of(path)} is a truncated or damaged gzip file ({error})") from None


@contextmanager
def output_of(command: str, suffix: str = "") -> Iterator[Path]:
    """A temporary file of all that a shell command, which ends in |, prints. Messages call it by the command."""
    with tempfile.NamedTemporaryFile(prefix="svnorm-", suffix=suffix) as copy:
        if status := subprocess.call(["bash", "-o", "pipefail", "-c", command.removesuffix("|")], stdout=copy):
            raise InputError(f"{command} failed with status {status}")
        try:
            yield Path(copy.name)
        except InputError as error:
            raise InputError(str(error).replace(copy.name, f"the output of {command!r}")) from None
