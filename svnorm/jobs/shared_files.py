"""Waiting for files that another node wrote. An NFS client caches lookups and attributes, by default for up to 60 s."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from svnorm.errors import some

MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.1, 2.0

log = logging.getLogger(__name__)


def wait_until_visible(paths: Iterable[Path], is_visible: Callable[[Path], bool], timeout: float) -> list[Path]:
    """Poll `is_visible` for up to `timeout` seconds, and return the paths for which it is still false."""
    deadline, interval = time.monotonic() + timeout, MIN_POLL_SECONDS
    pending = [path for path in paths if not is_visible(path)]
    if pending:
        log.info("waiting up to %g s for the file system to show %s", timeout, some(list(map(str, pending))))
    while pending and (remaining := deadline - time.monotonic()) > 0:
        time.sleep(min(interval, remaining))
        interval = min(2 * interval, MAX_POLL_SECONDS)
        _revalidate_directories(pending)
        pending = [path for path in pending if not is_visible(path)]
    return pending


def _revalidate_directories(paths: Iterable[Path]) -> None:
    """Opening a directory makes an NFS client check its cached lookups there against the server."""
    for directory in sorted({parent for path in paths for parent in path.absolute().parents}):
        with suppress(OSError):  # The job may have created the directory too.
            os.scandir(directory).close()
