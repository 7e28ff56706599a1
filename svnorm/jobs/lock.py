"""One run at a time in an experiment folder, without the file locks that NFS often lacks.

The lock is a directory that holds its owner's record. It is taken by renaming another directory onto it, which
succeeds only while it is absent or empty. A dead owner's record is removed by its unique name, so a slow contender
cannot remove the record of a quicker one.
"""

import errno
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from svnorm.errors import InputError
from svnorm.io.atomic import partial_name
from svnorm.jobs.leftovers import cancel_jobs, delete_partial_outputs
from svnorm.jobs.records import LOCK, Record, read_records

ATTEMPTS = 10


def take_lock(folder: Path, owner: int) -> None:
    """Claim `folder` for as long as process `owner` lives, and clear up after any earlier run."""
    folder.mkdir(parents=True, exist_ok=True)
    claim = Record.of("owner", owner, folder)
    if claim.birth is None:
        raise InputError(f"--owner {owner} is not a running process. In a shell script, give --owner $$.")
    if _own_record(folder, owner):
        return
    record_path = _acquire(folder, claim)
    try:
        cancel_jobs(folder)
        delete_partial_outputs(folder)
    except BaseException:
        _unlock(record_path)
        raise


def release_lock(folder: Path, owner: int) -> None:
    """If `owner` holds the lock, cancel the jobs that it still has and give the lock up."""
    if record_path := _own_record(folder, owner):
        try:
            cancel_jobs(folder)
        finally:
            _unlock(record_path)


def _own_record(folder: Path, owner: int) -> Path | None:
    holders = read_records(folder, LOCK).items()
    return next((path for path, holder in holders if holder.pid == owner and holder.is_running_here()), None)


def _acquire(folder: Path, claim: Record) -> Path:
    lock = folder / LOCK
    staging = partial_name(lock)
    try:
        record_path = lock / claim.write(staging).name
        for _ in range(ATTEMPTS):
            _evict_dead_holder(folder)
            try:
                staging.rename(lock)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
                    raise
            if record_path.exists():  # NFS can report a failure for a rename that took place
                return record_path
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    raise InputError(f"cannot lock {folder}. If no run is using it, {_how_to_clear(folder)}")


def _evict_dead_holder(folder: Path) -> None:
    for path, holder in read_records(folder, LOCK).items():
        in_use = f"{folder} is in use by another run, process {holder.pid} on {holder.host}."
        if not holder.is_on_this_host():
            raise InputError(f"{in_use} If that run has ended, {_how_to_clear(folder)}")
        if holder.is_running_here():
            raise InputError(f"{in_use} Wait for it, stop it, or choose another folder.")
        path.unlink(missing_ok=True)


def _how_to_clear(folder: Path) -> str:
    return f"clear the lock with: rm -r {shlex.quote(str(folder.absolute() / LOCK))}"


def _unlock(record_path: Path) -> None:
    record_path.unlink(missing_ok=True)
    with suppress(OSError):  # the next run may have moved in already
        record_path.parent.rmdir()
