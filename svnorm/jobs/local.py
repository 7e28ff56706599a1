"""Job arrays on this machine."""

from pathlib import Path

from svnorm.jobs.array import JobArray, Resources
from svnorm.jobs.supervisor import supervising
from svnorm.parallel import available_cores


def share_cores(cores: int, jobs: int, resources: Resources) -> tuple[int, int]:
    """How many jobs run at once, and how many threads each gets."""
    asked = min(resources.threads or 1, cores)
    at_once = min(jobs, cores // asked, resources.max_running or jobs)
    threads = asked if resources.threads else cores // at_once
    return at_once, threads


def run_locally(array: JobArray, resources: Resources, run_folder: Path | None = None) -> None:
    at_once, threads = share_cores(available_cores(), len(array.numbers), resources)
    jobs = {}
    with supervising(run_folder) as supervisor:
        array.empty_logs()
        for number in array.numbers:
            supervisor.wait_until_fewer_than(at_once)
            jobs[number] = supervisor.start(["bash", "-s"], array.script(str(number), threads))
        supervisor.wait_until_fewer_than(1)
    array.check({number: job.returncode if job.returncode >= 0 else None for number, job in jobs.items()})
