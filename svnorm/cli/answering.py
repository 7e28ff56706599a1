"""What the commands that give decisions share."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

import click

from svnorm.cli import options

json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON object on each line.")
threshold_option = click.option(
    "--threshold", type=options.Number(), help="Accept from this log-likelihood ratio up. [default: the system's]"
)


def print_answers(answers: Iterable[Any], as_json: bool, lines_of: Callable[[Any, str], list[str]]) -> None:
    """`lines_of` takes an answer and its recording's name. If any recording had an error, the exit status is 1."""
    has_failed, speaker_errors = False, dict[str, None]()
    for answer in answers:
        speaker_errors |= dict.fromkeys(getattr(answer, "speaker_errors", []))
        if as_json:
            click.echo(json.dumps(asdict(answer)))
        if answer.error:
            has_failed = True
            click.echo(f"Error: {answer.error}", err=True)
        elif not as_json:
            for line in lines_of(answer, click.format_filename(answer.recording)):
                click.echo(line)
    exit_on_errors(list(speaker_errors))
    if has_failed:
        click.get_current_context().exit(1)


def exit_on_errors(messages: list[str]) -> None:
    for message in messages:
        click.echo(f"Error: {message}", err=True)
    if messages:
        click.get_current_context().exit(1)
