"""Child processes that do not outlive their launcher unnoticed."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from svnorm.jobs.processes import POLL_SECONDS, stop_groups
from svnorm.jobs.records import Ledger

CANCELLING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

Child = subprocess.Popen[bytes]


class Supervisor:
    """Made by `supervising`."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.children: list[Child] = []
        self.signals: list[int] = []

    def start(self, program: Sequence[str], script: str, output: IO[bytes] | int = subprocess.DEVNULL) -> Child:
        """Start a program that reads `script` from its standard input, in a process group of its own."""
        self.exit_if_signalled()
        child = subprocess.Popen(program, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True)
        self.children.append(child)
        # It gets its script only once it is on record, so a launcher killed in between leaves nothing at work.
        self.ledger.add("job", child.pid)
        assert child.stdin
        with suppress(BrokenPipeError), child.stdin:
            child.stdin.write(os.fsencode(script))
        return child

    def wait_until_fewer_than(self, count: int) -> None:
        while len(self.children) >= count:
            time.sleep(POLL_SECONDS)
            self.exit_if_signalled()
            self.stop([child for child in self.children if child.poll() is not None])

    def stop(self, children: Sequence[Child]) -> None:
        """End these children, and whatever they left running in the background."""
        stop_groups([child.pid for child in children])
        for child in list(children):
            child.wait()
            self.children.remove(child)
            self.ledger.remove("job", child.pid)

    def exit_if_signalled(self) -> None:
        if self.signals:
            raise SystemExit(128 + self.signals[0])


@contextmanager
def supervising(run_folder: Path | None) -> Iterator[Supervisor]:
    """Stop all children when the block ends. Signals are only noted, so that none can cut this short."""
    supervisor = Supervisor(Ledger(run_folder))
    with ExitStack() as cleanup:
        for number in CANCELLING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                previous = signal.signal(number, lambda caught, _: supervisor.signals.append(caught))
                cleanup.callback(signal.signal, number, previous)
        supervisor.ledger.add("launcher", os.getpid())
        cleanup.callback(supervisor.ledger.remove, "launcher", os.getpid())
        cleanup.callback(supervisor.stop, supervisor.children)
        yield supervisor
    supervisor.exit_if_signalled()
