"""Job arrays on Slurm, which does all the scheduling."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from svnorm.errors import InputError
from svnorm.io.atomic import partial_name
from svnorm.jobs.array import JobArray, Resources
from svnorm.jobs.shared_files import wait_until_visible
from svnorm.jobs.slurm_queue import array_limits, cancel_named, chosen_clusters
from svnorm.jobs.supervisor import Supervisor, supervising

# It is short because a task that was cancelled before it started never ends its log.
LOG_TIMEOUT_SECONDS = 10


def run_on_slurm(array: JobArray, resources: Resources, run_folder: Path | None = None) -> None:
    """Jobs that are too many for one of Slurm's arrays go as several.

    Each starts when the last has ended, so that `max_running` and a site's limit on queued jobs hold for them all.
    """
    if not shutil.which("sbatch"):
        raise InputError("sbatch is not on the PATH. Run this on a Slurm login node, or leave out --slurm.")
    limits = array_limits(chosen_clusters())
    complaints = []
    with supervising(run_folder) as supervisor:
        array.empty_logs()
        for start in range(0, len(array.numbers), limits.most_tasks):
            part = replace(array, numbers=array.numbers[start : start + limits.most_tasks])
            offset = part.numbers[0] if part.numbers[-1] > limits.highest_index else 0
            if complaint := _run_array(part, offset, resources, supervisor):
                complaints.append(complaint)
    # The logs decide, because sbatch can exit 0 when a task was cancelled before it started.
    array.check({number: array.logged_status(number) for number in array.numbers})
    if complaints:
        raise InputError(complaints[0])


def cancel_on_slurm(full_name: str) -> None:
    """Cancel the jobs on record as `NAME`, or `NAME@CLUSTERS`, and wait until they have left the queue."""
    name, _, clusters = full_name.partition("@")
    cancel_named(name, clusters)


def _run_array(array: JobArray, offset: int, resources: Resources, supervisor: Supervisor) -> str | None:
    """Run one array, whose index is the job's number less `offset`. Return sbatch's complaint, if it has one."""
    # Unlike Slurm's job id, a name of our own can be put on record before submitting, and is never reused.
    step = re.sub(r"[^A-Za-z0-9_-].*", "", Path(array.log).name)[:30]
    name = f"svnorm-{step}-{secrets.token_hex(6)}"
    full_name = f"{name}@{chosen_clusters()}".removesuffix("@")
    script = array.script(f"$((SLURM_ARRAY_TASK_ID + {offset}))", resources.threads or 1)
    with tempfile.TemporaryFile() as output, _slurm_remarks(array, offset) as remarks:
        supervisor.ledger.add("slurm", os.getpid(), full_name)
        may_be_queued = True
        try:
            sbatch = supervisor.start(_sbatch_command(array, offset, resources, name, remarks), script, output)
            supervisor.wait_until_fewer_than(1)
            output.seek(0)
            said = output.read().decode(errors="replace").strip()
            if sbatch.returncode > 0 and "Submitted batch job" not in said:
                may_be_queued = False
                raise InputError(f"Slurm did not take the jobs:\n{said}")
            if sbatch.returncode == 0:
                _wait_for_logs(array)
            may_be_queued = any(array.logged_status(number) is None for number in array.numbers)
        finally:
            supervisor.stop(supervisor.children)
            if may_be_queued:
                cancel_on_slurm(full_name)
            supervisor.ledger.remove("slurm", os.getpid())
    if sbatch.returncode:
        return f"sbatch ended with status {sbatch.returncode}, though no log shows a failure:\n{said}"
    return None


def _wait_for_logs(array: JobArray) -> None:
    numbers = {array.log_of(number): number for number in array.numbers}
    wait_until_visible(numbers, lambda log: array.logged_status(numbers[log]) is not None, LOG_TIMEOUT_SECONDS)


def _sbatch_command(array: JobArray, offset: int, resources: Resources, name: str, remarks: str) -> list[str]:
    limit = f"%{resources.max_running}" if resources.max_running else ""
    options = {
        "array": f"{array.numbers[0] - offset}-{array.numbers[-1] - offset}{limit}",
        "job-name": name,
        "export": "ALL",
        "output": remarks,
        "open-mode": "append",
        "cpus-per-task": resources.threads or 1,
        "gres": f"gpu:{resources.gpus}" if resources.gpus else None,
        "partition": resources.partition,
        "mem": resources.memory,
        "time": resources.time,
    }
    return ["sbatch", "--wait", *(f"--{option}={value}" for option, value in options.items() if value)]


@contextmanager
def _slurm_remarks(array: JobArray, offset: int) -> Iterator[str]:
    """The pattern of the files for Slurm's own remarks, such as that a job ran out of time. They end up in the logs."""
    if offset == 0:
        yield _file_pattern(array.around_number(array.log))
        return
    # A pattern can hold only the index, which here would name another job's log.
    folder = partial_name(array.log_of(array.numbers[0]))
    folder.mkdir()
    try:
        yield _file_pattern([f"{folder}/", ""])
    finally:
        for number in array.numbers:
            remarks = folder / str(number - offset)
            if remarks.exists():
                with array.log_of(number).open("ab") as log:
                    log.write(remarks.read_bytes())
        shutil.rmtree(folder, ignore_errors=True)


def _file_pattern(pieces: list[str]) -> str:
    """A file name for sbatch, with the array's index between the pieces."""
    absolute = [os.path.join(os.getcwd(), pieces[0]), *pieces[1:]]
    pattern = "%a".join(piece.replace("%", "%%") for piece in absolute)
    return os.devnull if "\\" in pattern else pattern  # Slurm's patterns cannot spell a backslash
