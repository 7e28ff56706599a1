"""A system folder that any number of threads and processes use at once.

Every change is one synced rename: of a speaker's file, of the manifest, which names all the other files, or of a whole
new system. So readers take no lock, and only start again if the system changed under them. Writers take turns.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from svnorm.errors import InputError
from svnorm.parallel import one_blas_thread
from svnorm.system.recovery import complete_revision, recover_directory
from svnorm.system.replacement import read_directory_state
from svnorm.system.snapshot import Snapshot
from svnorm.system.staging import lock_directory

Result = TypeVar("Result")


class System:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputError(f"a system is the path of its folder, not {folder!r}")
        self.folder = Path(folder)
        self._snapshot: Snapshot | None = None
        self.current()

    def current(self) -> Snapshot:
        return self.read(lambda snapshot: snapshot)

    def read(self, work: Callable[[Snapshot], Result]) -> Result:
        """The result of `work` on a system that did not change meanwhile."""
        while True:
            state, snapshot = read_directory_state(self.folder), self._snapshot
            try:
                if snapshot is None or snapshot.state != state:
                    snapshot = Snapshot(state)
                with one_blas_thread():
                    result = work(snapshot)
            except (InputError, OSError) as error:
                if read_directory_state(self.folder) == state:
                    raise error if isinstance(error, InputError) else _as_input_error(error) from None
            else:
                if read_directory_state(self.folder) == state:
                    self._snapshot = snapshot
                    return result

    @contextmanager
    def changing(self) -> Iterator[Snapshot]:
        """The system, recovered from any killed writer, which nobody else changes until the block ends."""
        try:
            with lock_directory(self.folder), one_blas_thread():
                recover_directory(self.folder)
                complete_revision(self.folder, self.current().manifest)
                yield self.current()
        except OSError as error:
            raise InputError(f"cannot write {error.filename or self.folder}: {error.strerror or error}") from None


def _as_input_error(error: OSError) -> InputError:
    return InputError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
