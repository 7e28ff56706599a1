"""Small files in an experiment folder that say who is working in it."""

import glob
import json
import secrets
import socket
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from svnorm.io.atomic import write_text
from svnorm.jobs.processes import birth_of

RECORDS = Path(".svnorm-run")
LOCK = RECORDS / "lock"
LIVE_JOBS = RECORDS / "jobs"

Role = Literal["owner", "launcher", "job", "slurm"]


@dataclass(frozen=True)
class Record:
    """A process that works in a folder. That of a `job` leads a process group."""

    role: Role
    host: str
    pid: int
    birth: str | None
    folder: str
    inode: int
    slurm_name: str = ""

    @classmethod
    def of(cls, role: Role, pid: int, folder: Path, slurm_name: str = "") -> "Record":
        place = folder.resolve()
        return cls(role, socket.gethostname(), pid, birth_of(pid), str(place), place.stat().st_ino, slurm_name)

    def is_about(self, folder: Path) -> bool:
        """False in a copy of the folder. A renamed folder, or one mounted elsewhere, keeps its inode."""
        return self.folder == str(folder.resolve()) or self.inode == folder.stat().st_ino

    def is_on_this_host(self) -> bool:
        return self.host == socket.gethostname()

    def is_running_here(self) -> bool:
        return self.is_on_this_host() and self.birth is not None and birth_of(self.pid) == self.birth

    def write(self, directory: Path) -> Path:
        """Under a name that is never used again, so that removing it cannot remove a successor."""
        path = directory / f"{secrets.token_hex(8)}.json"
        write_text(path, [json.dumps(asdict(self)), "\n"])
        return path


def read_records(folder: Path, place: Path) -> dict[Path, Record]:
    """The records at `folder/place`. Those that a crash damaged or a copy brought along are removed."""
    records = {}
    for name in glob.glob("*.json", root_dir=folder / place):  # unlike Path.glob, safe if the directory vanishes
        path = folder / place / name
        try:
            record = Record(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            record = None
        if record and record.is_about(folder):
            records[path] = record
        else:
            path.unlink(missing_ok=True)
    return records


class Ledger:
    """A launcher's live jobs, kept in `folder` for the next run to cancel. Without a folder nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._paths: dict[tuple[Role, int], Path] = {}

    def add(self, role: Role, pid: int, slurm_name: str = "") -> None:
        if self.folder:
            self._paths[role, pid] = Record.of(role, pid, self.folder, slurm_name).write(self.folder / LIVE_JOBS)

    def remove(self, role: Role, pid: int) -> None:
        if path := self._paths.pop((role, pid), None):
            path.unlink(missing_ok=True)
