"""What an output is made from, for the rules on overwriting and staleness."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from svnorm.errors import InputError
from svnorm.io.archive import Archive, Output, check_shards, kind_of
from svnorm.io.atomic import is_stream
from svnorm.io.datadir import FILE_NAMES, list_file
from svnorm.io.overwriting import Call, check_not_input, guard_file
from svnorm.io.ownership import is_in_recipe
from svnorm.io.staleness import NamedFiles, is_up_to_date, job_id
from svnorm.parallel import WHOLE, Shard


@dataclass(frozen=True)
class Request:
    """A command with its arguments."""

    command: str
    inputs: Mapping[str, Sequence[Path]]  # The files and folders that were given for each parameter.
    options: Mapping[str, Any]  # Only those that can change the result.
    shard: Shard = WHOLE
    audio_root: Path | None = None
    config: Path | None = None
    joins_shards: bool = False


class OutputPlan:
    """An output, with the files that it is made from.

    An output that is also an input is refused, and so is an incomplete set of shards among the inputs.
    """

    def __init__(self, request: Request, path: Path, kinds: Sequence[str], call: Call) -> None:
        self.kinds, self.call = kinds, call
        files_by_parameter = {name: _files_of_all(paths) for name, paths in request.inputs.items()}
        files = [file for own in files_by_parameter.values() for file in own]
        self.named = NamedFiles(files, request.audio_root, request.options.get("ark_root"))
        statuses = [file.stat() for file in (*files, request.config) if file and file.exists()]
        check_not_input(path, statuses + self.named.statuses)

        archives = {file: Archive(file) for file in files if kind_of(file)}
        for paths in request.inputs.values():
            check_shards([archives[given] for given in paths if given in archives])

        # Only an archive records its job, and a pipe cannot be read a second time for its checksum.
        self.can_be_checked = path.suffix.lower() == ".h5" and not any(map(is_stream, files))
        if request.joins_shards:
            job = _common_job_id(archives)
        elif self.can_be_checked:
            job = job_id(request.command, request.options, files_by_parameter, archives, self.named)
        else:
            job = ""
        parents = {str(file): archive.content_id for file, archive in archives.items()}
        self.output = Output(path, call.line, parents, job, request.shard, by_recipe=is_in_recipe(path))

    def is_done(self) -> bool:
        return is_up_to_date(self.output, self.named)

    def begin(self) -> Output:
        """Refuse an output that would destroy something, and complete its record."""
        approve = guard_file(self.output.path, self.kinds, self.call)
        sources = self.named.record(self.output.shard) if self.output.job_id else ""
        return replace(self.output, approve=approve, sources=sources)


def _common_job_id(shards: Mapping[Path, Archive]) -> str:
    """Merged shards keep their job's id, so that they pass for the result of the same job run whole."""
    jobs = {archive.attributes["job_id"] for archive in shards.values()}
    return jobs.pop() if len(jobs) == 1 else ""


def _files_of_all(paths: Sequence[Path]) -> list[Path]:
    return [file for path in paths for file in _files_of(path)]


def _files_of(path: Path) -> list[Path]:
    """A file itself, the lists of a data directory, or the archives in any other folder."""
    if path.is_dir():
        lists = [file for name in FILE_NAMES if (file := list_file(path, name))]
        return lists or sorted(path.glob("*.h5"))
    if not is_stream(path) and not path.exists():
        raise InputError(f"{path} does not exist")
    return [path]
