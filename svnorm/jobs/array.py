"""A job array in Kaldi's sense: one command line, run once for each number in a range."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from svnorm.errors import InputError

SHELL_SYNTAX = frozenset(["|", "<", ">", ">>", "2>", "2>&1", "&&", "||", ";"])
TAIL_BYTES = 8192
TAIL_LINES = 15

# The braces make bash read all of the script before it runs any. The trap keeps it alive to end the log.
# SVNORM_JOB_PID shows a recipe's job script that the job has its own allocation of cores.
SCRIPT = """\
#!/usr/bin/env bash
{{
  job={number}
  line={line}
  exec >>{log} 2>&1 || exit
  trap : HUP INT TERM
  export OMP_NUM_THREADS={threads} SVNORM_JOB_PID=$$
  unset SVNORM_CONCURRENT_JOBS
  printf '# %s\\n# Started on %s at %s\\n#\\n' "$line" "$(uname -n)" "$(date)"
  SECONDS=0
  (set -o pipefail; eval "$line")
  status=$?
  echo "# Accounting: time=$SECONDS threads={threads}"
  echo "# Ended (code $status) at $(date)"
  exit $status
}} </dev/null
"""


@dataclass(frozen=True)
class Resources:
    """What each job asks for. None leaves the choice to the launcher."""

    threads: int | None = None
    max_running: int | None = None
    partition: str | None = None
    memory: str | None = None
    time: str | None = None
    gpus: int | None = None


@dataclass(frozen=True)
class JobArray:
    log: str
    command: tuple[str, ...]
    placeholder: str | None = None
    numbers: range = range(1, 2)

    def __post_init__(self) -> None:
        if len(self.numbers) > 1 and len(self.around_number(self.log)) == 1:
            raise InputError(f"{len(self.numbers)} jobs would share {self.log}. Put {self.placeholder} in its name.")

    def around_number(self, text: str) -> list[str]:
        """The pieces of `text` between which a job's number goes."""
        return text.split(self.placeholder) if self.placeholder else [text]

    def script(self, number: str, threads: int) -> str:
        """Bash that runs and logs one job, whose number is the shell expression `number`."""
        line = " ".join(word if word in SHELL_SYNTAX else shlex.quote(word) for word in self.command)
        return SCRIPT.format(
            number=number, line=self._shell_word(line), log=self._shell_word(self.log), threads=threads
        )

    def log_of(self, number: int) -> Path:
        return Path(str(number).join(self.around_number(self.log)))

    def empty_logs(self) -> None:
        """So that an earlier run's log is never taken for this one's."""
        for log in map(self.log_of, self.numbers):
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_bytes(b"")

    def logged_status(self, number: int) -> int | None:
        """A job's exit status, or None if it never started or was killed outright."""
        codes = re.findall(r"^# Ended \(code (\d+)\)", self._log_tail(number), re.MULTILINE)
        return int(codes[-1]) if codes else None

    def check(self, statuses: dict[int, int | None]) -> None:
        """Raise an error that shows the log of the first job that failed, if any did."""
        failed = sorted(number for number, status in statuses.items() if status != 0)
        if not failed:
            return
        first = failed[0]
        which = f"{len(failed)} of {len(statuses)} jobs failed. Job {first}" if len(statuses) > 1 else "the job"
        how = "was killed, or never started" if statuses[first] is None else f"ended with status {statuses[first]}"
        lines = self._log_tail(first).splitlines()[-TAIL_LINES:] or ["(it is empty)"]
        raise InputError("\n  ".join([f"{which} {how}. The end of its log, {self.log_of(first).absolute()}:", *lines]))

    def _shell_word(self, text: str) -> str:
        return '"$job"'.join(map(shlex.quote, self.around_number(text)))

    def _log_tail(self, number: int) -> str:
        try:
            with self.log_of(number).open("rb") as log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - TAIL_BYTES))
                return log.read().decode(errors="replace")
        except OSError as error:
            return f"(cannot read it: {error.strerror})"
