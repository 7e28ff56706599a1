"""Processes in place of threads, for work in so many short calls that threads would only wait for Python's lock."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

from svnorm.parallel import Item, Result, map_in_order, results_in_order

FEWEST_ITEMS = 32  # For fewer, starting the processes takes longer than they save.

_work: Callable[[Any], Any]


def map_in_processes(work: Callable[[Item], Result], items: Sequence[Item], count: int) -> Iterator[Result]:
    """Like `map_in_order`. Only Linux can fork safely, so elsewhere it is that."""
    if count == 1 or len(items) < FEWEST_ITEMS or sys.platform != "linux":
        yield from map_in_order(work, items, count)
        return
    yield work(items[0])  # What this loads, the processes inherit.
    try:
        with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _begin, (work,)) as pool:
            yield from results_in_order(pool, _do, items[1:], count)
    except BrokenExecutor:
        raise OSError("a worker process was killed, perhaps for want of memory. Lower --num-threads.") from None


def _begin(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)
