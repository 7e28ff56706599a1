import json
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.answering import exit_on_errors
from svnorm.cli.base import Command
from svnorm.io.archive import Archive
from svnorm.io.inspection import summary, summary_as_text


@click.command(cls=Command)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each.")
@click.argument("archives", metavar="ARCHIVE.h5|SYSTEM...", type=options.INPUT, nargs=-1, required=True)
def info(as_json: bool, archives: tuple[Path, ...]) -> None:
    """Print what each archive holds, and the command, settings and parents that made it.

    Of a system folder, it prints its parts, its threshold, and the misses and false accepts to expect there. It exits 1
    if a speaker's file is missing or damaged.

    \b
    Example:
      svnorm info exp/ubm.h5
    """
    results = [_of_system(path, as_json) if path.is_dir() else (_of_archive(path, as_json), []) for path in archives]
    for text, _ in results:
        click.echo(text)
    exit_on_errors([error for _, errors in results for error in errors])


def _of_archive(path: Path, as_json: bool) -> str:
    facts = summary(Archive(path))
    return json.dumps(facts) if as_json else summary_as_text(facts)


def _of_system(path: Path, as_json: bool) -> tuple[str, list[str]]:
    from svnorm.system.folder import System  # which an archive has no need to import
    from svnorm.system.snapshot import Snapshot
    from svnorm.system.summary import system_as_text, system_facts

    def describe_system(snapshot: Snapshot) -> tuple[str, list[str]]:
        facts = system_facts(snapshot)
        return json.dumps(facts) if as_json else system_as_text(snapshot, facts), facts["speaker_errors"]

    return System(path).read(describe_system)
