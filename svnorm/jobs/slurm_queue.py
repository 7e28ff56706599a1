"""Asking Slurm's clusters about their limits, and cancelling jobs on them."""

import os
import re
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

from svnorm.errors import InputError

CANCEL_PATIENCE_SECONDS = 300
QUEUE_POLL_SECONDS = 1
DEFAULT_MAX_ARRAY_SIZE = 1001


@dataclass(frozen=True)
class ArrayLimits:
    highest_index: int
    most_tasks: int


def chosen_clusters() -> str:
    """Where sbatch will submit: names with commas between them, or nothing for this machine's own cluster."""
    return os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS", "")


def array_limits(clusters: str) -> ArrayLimits:
    """The tightest limits of these clusters. One that does not say is taken to have Slurm's default."""
    sizes: list[int] = []
    task_limits: list[int] = []
    for on_cluster in _cluster_options(clusters):
        config = ""
        with suppress(InputError):
            config = _ask_slurm("scontrol", *on_cluster, "show", "config")
        size = re.search(r"^MaxArraySize\s*=\s*(\d+)", config, re.MULTILINE)
        sizes.append(int(size[1]) if size else DEFAULT_MAX_ARRAY_SIZE)
        task_limits += map(int, re.findall(r"max_array_tasks=(\d+)", config))
    highest_index = min(sizes) - 1
    return ArrayLimits(highest_index, most_tasks=max(min([highest_index, *task_limits]), 1))


def cancel_named(name: str, clusters: str) -> None:
    """Cancel this user's jobs of that name, and wait until they have left the queue."""
    deadline = time.monotonic() + CANCEL_PATIENCE_SECONDS
    for on_cluster in _cluster_options(clusters):
        ours = [*on_cluster, f"--name={name}", f"--user={os.getuid()}"]
        while _is_queued(ours):
            if time.monotonic() > deadline:
                raise InputError(
                    f"the Slurm jobs named {name} are cancelled but still there. See `squeue {' '.join(ours)}`."
                )
            _ask_slurm("scancel", "--quiet", *ours)
            time.sleep(QUEUE_POLL_SECONDS)


def _cluster_options(clusters: str) -> list[list[str]]:
    """For each cluster by itself, since scontrol takes only one."""
    return [[f"--clusters={cluster}"] if cluster else [] for cluster in clusters.split(",")]


def _is_queued(filters: list[str]) -> bool:
    listing = _ask_slurm("squeue", "--all", "--noheader", *filters)
    # With --clusters, squeue names the cluster even when it has no jobs.
    return any(line.strip() and not line.startswith("CLUSTER:") for line in listing.splitlines())


def _ask_slurm(*command: str) -> str:
    # A user's own defaults for these commands would filter the jobs, ask another cluster, or wait for a yes.
    defaults = ("SQUEUE_", "SCANCEL_", "SLURM_CLUSTERS")
    plain = {name: value for name, value in os.environ.items() if not name.startswith(defaults)}
    try:
        done = subprocess.run(command, env=plain, capture_output=True, text=True, start_new_session=True)
    except FileNotFoundError:
        raise InputError(f"cannot reach Slurm: {command[0]} is not on the PATH.") from None
    if done.returncode:
        raise InputError(f"cannot reach Slurm: `{' '.join(command)}` said: {done.stderr.strip()}")
    return done.stdout
