import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io import embeddings as foreign
from svnorm.io.archive import Output
from svnorm.io.arks import ScriptOptions
from svnorm.io.datadir import read_data_dir
from svnorm.io.features import write_embeddings
from svnorm.io.no_speech import put_no_speech, read_no_speech
from svnorm.io.scores import read_trials
from svnorm.io.text import read_map
from svnorm.tables.no_speech import mark_no_speech

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.option("--data", type=options.INPUT, help="A data directory: take its utterances, speakers and genders.")
@click.option("--trials", type=options.INPUT, help="Take only the utterances that a trial list names.")
@click.option("--tests-only", is_flag=True, help="With --trials, only those that it names as tests.")
@click.option("--utt2spk", type=options.INPUT, help="Lines of 'utterance speaker'.")
@options.ark_root_option
@options.allow_commands_option
@click.argument("files", metavar="FILE...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="EMBEDDINGS.h5", type=options.OutputPath("embeddings"))
def import_embeddings(
    data: Path | None,
    trials: Path | None,
    tests_only: bool,
    utt2spk: Path | None,
    ark_root: Path | None,
    allow_commands: bool,
    files: tuple[Path, ...],
    output: Output,
) -> None:
    """Read embeddings, and write them as an archive.

    A FILE is a Kaldi ark or scp (binary or text, with or without Kaldi's `ark:` or `scp:`), or an .npz or HDF5 file
    that holds either a vector under each id, or an array of ids and a matrix, or SIDEKIT's StatServer.

    \b
    Example:
      svnorm import-embeddings --data data/cohort xvector.scp exp/cohort.h5
    """
    if tests_only and not trials:
        raise click.UsageError("--tests-only goes with --trials")
    embeddings = foreign.import_embeddings(files, ScriptOptions(ark_root, allow_commands))
    no_speech = read_no_speech(files)
    if data:
        listed = read_data_dir(data, needs_audio=False).roster()
        has_speech = no_speech.find(listed.ids) < 0
        embeddings = foreign.select_utterances(embeddings, listed[has_speech])
        no_speech = mark_no_speech(listed[~has_speech])
    if trials:
        named = foreign.list_utterances(read_trials(trials), tests_only)
        embeddings, no_speech = foreign.select_in_trials(embeddings, named), no_speech[named.find(no_speech.ids) >= 0]
    if utt2spk:
        speakers = read_map(utt2spk, "utterance speaker")
        embeddings = replace(embeddings, roster=embeddings.roster.with_speakers(speakers))
        no_speech = no_speech.with_speakers(speakers)
    write_embeddings(output, [embeddings], partial(put_no_speech, no_speech))
    log.info("%d embeddings of dimension %d", *embeddings.vectors.shape)
