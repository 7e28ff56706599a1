"""Threads over blocks of work, with results that do not depend on how many there are."""

import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

PROC_SELF = Path("/proc/self")
_CORE_LIMIT_VARIABLES = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS")
# Recipes set it for jobs whose launcher, such as Kaldi's run.pl, allocates them no cores of their own.
_CONCURRENT_JOBS_VARIABLE = "SVNORM_CONCURRENT_JOBS"


def available_cores() -> int:
    """Return this process's share of the cores that its affinity, cgroup quotas and job launcher allow."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    granted = filter(None, map(_get_count_variable, _CORE_LIMIT_VARIABLES))
    core_count = min([affinity, *granted, *_iter_cgroup_quotas()])
    return max(1, core_count // (_get_count_variable(_CONCURRENT_JOBS_VARIABLE) or 1))


def _get_count_variable(name: str) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else 0


def _iter_cgroup_quotas() -> Iterator[int]:
    """Yield the CPU quota of each cgroup that has one, rounded up to whole cores."""
    for directory, is_v2 in _iter_cpu_cgroups():
        names = ["cpu.max"] if is_v2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with suppress(OSError):  # The files exist only where the CPU controller is enabled.
            quota, period = (value for name in names for value in (directory / name).read_bytes().split())
            if quota.isdigit():  # "max" and -1 mean no quota.
                yield math.ceil(int(quota) / int(period))


def _iter_cpu_cgroups() -> Iterator[tuple[Path, bool]]:
    """Yield the directories of this process's cgroups and of their ancestors, each with whether it is v2."""
    try:
        memberships, mounts = (os.fsdecode((PROC_SELF / name).read_bytes()) for name in ("cgroup", "mountinfo"))
    except OSError:  # Only Linux has cgroups.
        return
    entries = (line.split(":", 2) for line in memberships.splitlines())
    cgroups = {name: Path(path) for _, controllers, path in entries for name in controllers.split(",")}
    for line in (line for line in mounts.splitlines() if " - cgroup" in line):
        _, _, _, root, mount_point, *_, options = line.split()
        is_v2 = " - cgroup2 " in line
        cgroup = cgroups.get("" if is_v2 else "cpu")
        # A container may mount only a subtree, whose path in the hierarchy is `root`.
        if cgroup and (is_v2 or "cpu" in options.split(",")) and cgroup.is_relative_to(root):
            relative = cgroup.relative_to(root)
            yield from ((mount_point / ancestor, is_v2) for ancestor in (relative, *relative.parents))


def map_in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`, running only a few items ahead so that memory stays flat."""
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from results_in_order(pool, work, items, threads)


def results_in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        if len(running) > 2 * workers:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


class _BlasLimit:
    """The limit holds for the whole process, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                self._limit = _blas_libraries().limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limit.restore_original_limits()


@cache
def _blas_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


# A decision's matrices are small. On a busy machine, BLAS threads would spend longer waiting for each other.
one_blas_thread = _BlasLimit()


def with_progress(items: Iterable[Item], total: int, unit: str) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    bar: Iterable[Item] = tqdm(items, total=total, unit=unit, leave=False, delay=1)
    return bar


@dataclass(frozen=True)
class Shard:
    """Part `number` of `count`, from 1."""

    number: int = 1
    count: int = 1

    def of(self, length: int) -> slice:
        return slice(length * (self.number - 1) // self.count, length * self.number // self.count)

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


WHOLE = Shard()
