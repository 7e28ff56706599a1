"""Wall time and peak memory of whole processes."""

import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support import ENVIRONMENT

ONE_THREAD = {
    **{name: value for name, value in ENVIRONMENT.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")},
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(["bash", "-euo", "pipefail", "-c", sys.argv[1]])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str
    log: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def run(command):
    done = subprocess.run([sys.executable, "-c", _MEASURE, command], env=ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command}\nfailed:\n{done.stderr[-2000:]}")
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    return Run(seconds, kilobytes / 1024, done.stdout, done.stderr)


def median(runs):
    seconds = statistics.median_low(one.seconds for one in runs)
    return next(one for one in runs if one.seconds == seconds)


def make(output, command):
    """An input of the benchmarks, made once."""
    if not Path(output).exists():
        run(f"{command} {output}")


def check(what, value, limit):
    print(f"  checked: {what} {value:.2g} (limit {limit:g})")
    if not value <= limit:
        sys.exit(f"wrong answer: {what} is {value}")


@dataclass(frozen=True)
class Bench:
    data: Path
    repeats: int

    def race(self, *commands, before=":"):
        """The median run of each, taken in turns so that all meet the same conditions. `before` is not timed."""
        rounds = [[run(before) and run(command) for command in commands] for _ in range(self.repeats)]
        return [median(runs) for runs in zip(*rounds, strict=True)]
