from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.options import COUNT, FOLDER
from svnorm.jobs.lock import release_lock, take_lock


@click.command(cls=Command)
@click.option("--owner", type=COUNT, required=True, metavar="PID", help="The process that the lock lasts for.")
@click.option("--release", is_flag=True, help="Give the lock up. Does nothing unless the owner holds it.")
@click.argument("folder", metavar="EXP", type=FOLDER)
def lock_folder(owner: int, release: bool, folder: Path) -> None:
    """Claim the experiment folder EXP, so that two runs cannot share it.

    A lock whose owner has died on this host is taken over. Taking or releasing the lock cancels the jobs that
    run-jobs has on record in EXP, and waits for them. Taking it also deletes half-written outputs. The lock and the
    records are kept in EXP/.svnorm-run.

    \b
    Example:
      svnorm lock-folder --owner $$ exp/demo
    """
    (release_lock if release else take_lock)(folder, owner)
