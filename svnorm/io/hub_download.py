"""Download one file into the hub library's cache, and give up when no data arrives.

The library's own timeouts apply to each of many attempts, and its calls cannot be cancelled. So it runs in a child
process, which is this file as a script, while the parent watches the cache grow.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants, hf_hub_download
from huggingface_hub.file_download import repo_folder_name

STALL_TIMEOUT_SECONDS = 40.0
POLL_SECONDS = 0.5
EXIT_TIMEOUT_SECONDS = 2.0
CHUNK_BYTES = 8192  # The library's default of 10 MB would make a slow download look stalled.


def download_file(repository: str, revision: str, filename: str) -> Path:
    """Return the file's path in the cache. Raises `ConnectionError` with the reason if the download fails."""
    cache_directory = constants.HF_HUB_CACHE
    blob_directory = Path(cache_directory, repo_folder_name(repo_id=repository, repo_type="model"), "blobs")
    command = [sys.executable, "-P", __file__, repository, revision, filename, cache_directory]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as child:
        try:
            output = os.fsdecode(_read_output_unless_stalled(child, blob_directory))
        finally:
            child.terminate()  # It deletes its partial file, unless it is blocked in native code.
            with suppress(subprocess.TimeoutExpired):
                child.wait(EXIT_TIMEOUT_SECONDS)
            child.kill()
    if child.returncode:
        raise ConnectionError(output or f"the download ended with status {child.returncode}")
    return Path(output)


def _read_output_unless_stalled(child: "subprocess.Popen[bytes]", blob_directory: Path) -> bytes:
    """Any process's download counts as progress, since the child may be waiting for that process's lock."""
    max_sizes: dict[Path, int] = {}
    progress_time = time.monotonic()
    while time.monotonic() - progress_time < STALL_TIMEOUT_SECONDS:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=POLL_SECONDS)[0]
        with suppress(FileNotFoundError):  # A finished file is renamed.
            for blob in blob_directory.glob("*.incomplete"):
                if (size := blob.stat().st_size) > max_sizes.get(blob, 0):
                    max_sizes[blob], progress_time = size, time.monotonic()
    raise ConnectionError(f"no data arrived for {STALL_TIMEOUT_SECONDS:g} s")


def _run_child(repository: str, revision: str, filename: str, cache_directory: str) -> None:
    """Write the file's path to standard output, or else the reason for the failure, with exit status 1."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(1))
    constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES
    constants.HF_HUB_DISABLE_XET = True  # Xet buffers large blocks, so its progress does not show in the file.
    try:
        path = hf_hub_download(repository, filename, revision=revision, cache_dir=cache_directory)
    except Exception as error:  # The library passes on the errors of whichever HTTP client its version uses.
        sys.stdout.write(str(error.__cause__ or error).strip().partition("\n")[0])
        sys.exit(1)
    sys.stdout.buffer.write(os.fsencode(path))


if __name__ == "__main__":
    _run_child(*sys.argv[1:])
