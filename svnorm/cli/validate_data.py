from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.options import (
    FOLDER,
    INPUT,
    allow_commands_option,
    audio_root_option,
    channel_option,
    num_threads_option,
    skip_missing_option,
)
from svnorm.corpora.experiment_check import ExperimentCheck
from svnorm.corpora.fingerprints import Fingerprinter
from svnorm.corpora.sources import Sources

cache_dir_option = click.option(
    "--cache-dir", type=FOLDER, help="Keep fingerprints here, so that the next run decodes only what has changed."
)


@click.command(cls=Command)
@audio_root_option
@allow_commands_option
@channel_option
@click.option("--no-audio", is_flag=True, help="Check only the lists; wav.scp may be absent, as for embeddings.")
@click.option("--read-audio", is_flag=True, help="Report the recordings that cannot be decoded, too.")
@click.option("--skip-bad", is_flag=True, help="Accept missing audio files, which extract-feats is to skip.")
@click.option(
    "--compare-audio/--no-compare-audio",
    default=True,
    help="Decode the recordings, to find copies of the same speech. Otherwise only links to one file are found.",
)
@cache_dir_option
@num_threads_option
@click.option(
    "--embeddings",
    type=INPUT,
    multiple=True,
    help="Compare these vectors, and no audio. Without --enroll or --test, the trials name them. Repeatable.",
)
@click.option("--utt2spk", type=INPUT, help="With --embeddings, the speakers of the utterances that the trials name.")
@skip_missing_option
@click.option("--allow-shared-speakers", is_flag=True, help="Accept evaluation speakers in background and cohort.")
@click.option("--background", type=FOLDER, help="The UBM's data directory.")
@click.option("--cohort", type=FOLDER, help="The pool's data directory.")
@click.option("--enroll", type=FOLDER, help="The target models' data directory.")
@click.option("--test", type=FOLDER, help="The test utterances' data directory.")
@click.option("--trials", type=INPUT, help="Lines of 'model test target|nontarget'.")
@click.argument("other_dirs", metavar="[DIR]...", type=FOLDER, nargs=-1)
def validate_data(
    audio_root: Path | None,
    allow_commands: bool,
    channel: int | None,
    no_audio: bool,
    read_audio: bool,
    skip_bad: bool,
    compare_audio: bool,
    cache_dir: Path | None,
    threads: int,
    embeddings: tuple[Path, ...],
    utt2spk: Path | None,
    skip_missing: bool,
    allow_shared_speakers: bool,
    background: Path | None,
    cohort: Path | None,
    enroll: Path | None,
    test: Path | None,
    trials: Path | None,
    other_dirs: tuple[Path, ...],
) -> None:
    """Report every problem of data directories and trials at once.

    Checks each directory's lists and audio files, the trials against the models and tests, and that no
    evaluation speaker or recording is in the background or the cohort. The same speech must not be in a trial's
    enrolment and test, nor under two speakers, even in another file, coding or gain. Writes nothing but the
    cache, and exits with status 1 if there is a problem.

    \b
    Example:
      svnorm validate-data --background data/background --enroll data/enroll \\
        --test data/test --trials data/trials
    """
    directories = [directory for directory in (background, cohort, enroll, test, *other_dirs) if directory]
    if not directories and not trials:
        raise click.UsageError("give a data directory or --trials")
    if read_audio and (no_audio or embeddings or skip_bad):
        raise click.UsageError("give only one of --read-audio and --no-audio, --embeddings or --skip-bad")
    if utt2spk and not (embeddings and trials):
        raise click.UsageError("--utt2spk goes with --embeddings and --trials")
    needs_audio = not (no_audio or embeddings)
    check = ExperimentCheck(background, cohort, enroll, test, trials, other_dirs, needs_audio)
    fingerprinter = Fingerprinter(Sources(audio_root, channel, allow_commands), threads, cache_dir)
    if embeddings:
        check.compare_embeddings(embeddings, utt2spk)
    elif no_audio:
        check.compare_files(fingerprinter)
    else:
        check.check_audio(fingerprinter, compare_audio, read_audio, skip_bad)
    check.check_roles(allow_shared_speakers, skip_missing)
    check.raise_problems()
