import os
import re
from pathlib import Path
from typing import Any

import click

from svnorm.cli.assignments import find_option
from svnorm.cli.base import Command
from svnorm.cli.options import COUNT
from svnorm.errors import InputError
from svnorm.jobs.array import JobArray, Resources
from svnorm.jobs.local import run_locally
from svnorm.jobs.slurm import run_on_slurm

MEANT_AS_RANGE = re.compile(r"\w+=(\d*|[^/]*:[^/]*)")


class Launcher(Command):
    """Parses as run.pl does: options and the range in any order, then the log, then a command left as it is."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own, rest = [], list(args)
        while rest and (rest[0].startswith("-") or MEANT_AS_RANGE.fullmatch(rest[0])):
            word = rest.pop(0)
            own.append(word if word.startswith("-") else f"--range={word}")
            if rest and (option := find_option(ctx, word)) and not option.is_flag:
                own.append(rest.pop(0))
        unparsed = super().parse_args(ctx, own + rest[:2])
        ctx.params["command"] = tuple(rest[1:])
        return unparsed


def _parse_range(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[str | None, range]:
    if value is None:
        return None, range(1, 2)
    parts = re.fullmatch(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?", value)
    if not parts or not 1 <= int(parts[2]) <= int(parts[3] or parts[2]):
        raise click.UsageError(f"expected a rising range that starts at 1 or above, such as JOB=1:8, found {value!r}")
    return parts[1], range(int(parts[2]), int(parts[3] or parts[2]) + 1)


@click.command(cls=Launcher, options_metavar="[OPTIONS] [JOB=1:N]")
@click.option("--slurm", is_flag=True, help="Submit the jobs to Slurm, and wait for them.")
@click.option("--partition", help="Slurm's partition.")
@click.option("--mem", "memory", help="Memory for each Slurm job, such as 4G.")
@click.option("--time", help="Time limit for each Slurm job, such as 2:00:00.")
@click.option("--gpu", "gpus", type=click.IntRange(min=0), help="GPUs for each Slurm job.")
@click.option(
    "--num-threads", "threads", type=COUNT, help="Cores for each job. [default: an equal share here, 1 on Slurm]"
)
@click.option("--max-jobs-run", "max_running", type=COUNT, help="Run at most this many jobs at once.")
@click.option("--range", "jobs", hidden=True, callback=_parse_range)
@click.argument("log")
@click.argument("command", nargs=-1, required=True)
def run_jobs(slurm: bool, jobs: tuple[str | None, range], log: str, command: tuple[str, ...], **asked: Any) -> None:
    """Run COMMAND once for each number from 1 to N, as Kaldi's run.pl and slurm.pl do.

    JOB becomes the number, in LOG and in COMMAND. Each job's output goes to its LOG, and a failure shows the end of
    it. Arguments stay text, except that a lone |, <, >, >>, 2>, 2>&1, &&, || or ; is shell syntax. Ctrl-C cancels
    the jobs. If SVNORM_RUN_DIR names a folder, live jobs are on record there for lock-folder to cancel.

    \b
    Example:
      svnorm run-jobs JOB=1:4 log/feats.JOB.log svnorm extract-feats --shard JOB/4 data/test feats.JOB.h5
    """
    run_folder = os.environ.get("SVNORM_RUN_DIR")
    if run_folder and not os.path.isdir(run_folder):
        raise InputError(f"SVNORM_RUN_DIR is {run_folder}, which is not a folder. Create it, or unset the variable.")
    run = run_on_slurm if slurm else run_locally
    run(JobArray(log, command, *jobs), Resources(**asked), Path(run_folder) if run_folder else None)
