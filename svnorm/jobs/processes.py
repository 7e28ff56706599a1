"""Finding and stopping processes, without mistaking a zombie or a reused id for the one that was meant."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from svnorm.errors import InputError

PROC = Path("/proc")
POLL_SECONDS = 0.02
PATIENCE_SECONDS = {signal.SIGTERM: 5.0, signal.SIGKILL: 60.0}


@dataclass(frozen=True)
class Process:
    pid: int
    group: int
    birth: str  # differs between two processes that had the same id


def birth_of(pid: int) -> str | None:
    """When the process started, or None if it is not running."""
    return next((process.birth for process in _running(pid)), None)


def stop_process(pid: int, birth: str) -> None:
    _stop(os.kill, lambda: {pid} if birth_of(pid) == birth else set())


def stop_groups(groups: Collection[int]) -> None:
    """End every process of these groups, which the caller knows to be its own."""
    remaining = set(groups)

    def survivors() -> set[int]:
        # A group's id is free for reuse once it is empty, so one that was seen empty is never signalled again.
        if remaining:
            remaining.intersection_update(process.group for process in _running())
        return remaining

    _stop(os.killpg, survivors)


def _stop(send: Callable[[int, int], None], survivors: Callable[[], set[int]]) -> None:
    """Ask, then insist, and return once nothing survives."""
    for signal_number, patience in PATIENCE_SECONDS.items():
        for target in survivors():
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
                send(target, signal_number)
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            if not survivors():
                return
            time.sleep(POLL_SECONDS)
    raise InputError(f"cannot stop the processes {sorted(survivors())}. Try again once they have ended.")


def _running(pid: int | None = None) -> Iterator[Process]:
    """All running processes, or the one with this id."""
    return _from_proc(pid) if (PROC / "self/stat").exists() else _from_ps(pid)


def _from_proc(pid: int | None) -> Iterator[Process]:
    boot = (PROC / "sys/kernel/random/boot_id").read_text().strip()
    names = filter(str.isdigit, os.listdir(PROC)) if pid is None else [str(pid)]
    for name in names:
        try:
            fields = (PROC / name / "stat").read_bytes().rpartition(b")")[2].decode().split()
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            continue
        state, group, ticks_since_boot = fields[0], fields[2], fields[19]
        if state not in "ZX":
            yield Process(int(name), int(group), f"{boot} {ticks_since_boot}")


def _from_ps(pid: int | None) -> Iterator[Process]:
    which = ["-A"] if pid is None else ["-p", str(pid)]
    listing = subprocess.run(
        ["ps", *which, "-o", "pid=", "-o", "pgid=", "-o", "stat=", "-o", "lstart="],
        env={**os.environ, "LC_ALL": "C", "TZ": "UTC"},
        capture_output=True,
        text=True,
        start_new_session=True,  # out of reach of Ctrl-C, which would leave the list short
    )
    for number, group, state, *start in map(str.split, listing.stdout.splitlines()):
        if not state.startswith("Z"):
            yield Process(int(number), int(group), " ".join(start))
