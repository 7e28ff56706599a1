"""Clearing up after a run that was killed."""

import logging
import os
import shutil
from pathlib import Path

from svnorm.errors import InputError
from svnorm.io.atomic import is_partial_name
from svnorm.jobs.processes import stop_groups, stop_process
from svnorm.jobs.records import LIVE_JOBS, LOCK, RECORDS, read_records
from svnorm.jobs.slurm import cancel_on_slurm

log = logging.getLogger(__name__)


def cancel_jobs(folder: Path) -> None:
    """End all jobs on record in `folder`, and wait until they have ended."""
    records = read_records(folder, LIVE_JOBS)
    if records:
        log.info("cancelling any jobs left running in %s", folder)
    # Launchers go first, since they would start further jobs.
    for record in records.values():
        if record.role == "launcher" and record.birth and record.is_on_this_host():
            stop_process(record.pid, record.birth)
    records = read_records(folder, LIVE_JOBS)
    stop_groups([record.pid for record in records.values() if record.role == "job" and record.is_running_here()])
    for path, record in records.items():
        if record.role == "slurm":
            try:
                cancel_on_slurm(record.slurm_name)
            except InputError as error:
                raise InputError(f"{error}\nIf no job named {record.slurm_name} is left, delete {path}.") from None
        elif not record.is_on_this_host():
            log.warning("cannot tell whether process %d on %s has ended", record.pid, record.host)
        path.unlink(missing_ok=True)


def delete_partial_outputs(folder: Path) -> None:
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files if is_partial_name(name)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        # Contenders for the lock may be writing records, and a subfolder with a lock of its own is another run's.
        folders[:] = [name for name in folders if name != RECORDS.name and not os.path.exists(Path(parent, name, LOCK))]
