from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.find_stale import is_current, read_commands
from svnorm.cli.options import Number
from svnorm.errors import InputError, some
from svnorm.jobs.shared_files import wait_until_visible


@click.command(cls=Command)
@click.option(
    "--timeout", type=Number(min=0), default=90, envvar="SVNORM_OUTPUT_TIMEOUT", show_envvar=True, help="In seconds."
)
@click.argument("job_script", type=click.Path(exists=True, path_type=Path))
def wait_for_outputs(timeout: float, job_script: Path) -> None:
    """Wait until the outputs of jobs that succeeded on other nodes are visible here, which NFS can delay.

    Standard input has the jobs' commands, as for find-stale. An output that is older than JOB_SCRIPT, which was
    written before the jobs started, counts only if it is up to date.

    \b
    Example:
      printf '%s\\0' 3 train-ubm feats.h5 ubm.h5 | svnorm wait-for-outputs log/ubm.sh
    """
    commands = {Path(arguments[-1]): arguments for arguments in read_commands()}
    launch_time = job_script.stat().st_mtime_ns

    def is_visible(output: Path) -> bool:
        try:
            # On some file systems a node's own clock sets the time, so an old time alone proves nothing.
            return output.stat().st_mtime_ns >= launch_time or is_current(commands[output])
        except OSError:  # such as a stale file handle
            return False

    if missing := wait_until_visible(commands, is_visible, timeout):
        raise InputError(
            f"{some(list(map(str, missing)))}: missing or out of date {timeout:g} s after the launcher reported "
            "success. Check that the launcher waits for its jobs and that all nodes share this directory, or raise "
            "$SVNORM_OUTPUT_TIMEOUT."
        )
