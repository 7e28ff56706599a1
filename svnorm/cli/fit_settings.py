from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.options import FOLDER, allow_commands_option, audio_root_option, channel_option
from svnorm.corpora.prepared import enrolments
from svnorm.corpora.settings import fit_cohort_sizes, fit_num_gauss, fit_sample_frequency, survey
from svnorm.corpora.sources import Sources
from svnorm.io.datadir import read_data_dir


@click.command(cls=Command)
@audio_root_option
@allow_commands_option
@channel_option
@click.option("--no-audio", is_flag=True, help="Read no audio, and print only the cohort's sizes.")
@click.option("--background", type=FOLDER, help="The UBM's data directory. [default: the cohort]")
@click.option("--cohort", type=FOLDER, required=True, help="The pool's data directory.")
@click.argument("other_dirs", metavar="[OTHER_DIR]...", type=FOLDER, nargs=-1)
def fit_settings(
    audio_root: Path | None,
    allow_commands: bool,
    channel: int | None,
    no_audio: bool,
    background: Path | None,
    cohort: Path,
    other_dirs: tuple[Path, ...],
) -> None:
    """Choose a sample rate and sizes that suit the data.

    Reads the data directories and a sample of their audio. Prints name=value lines for sample_frequency,
    num_gauss, cohort_size, num_clusters, top, embedding_top and pool_size, and logs the reasons. The rate is
    16000 only if every directory holds wideband speech. Files that cannot be read are passed over.

    \b
    Example:
      svnorm fit-settings --background data/background --cohort data/cohort data/enroll data/test
    """
    settings = {}
    if not no_audio:
        sources = Sources(audio_root, channel, allow_commands)
        directories = dict.fromkeys([background or cohort, cohort, *other_dirs])
        surveys = {directory: survey(read_data_dir(directory), sources) for directory in directories}
        settings["sample_frequency"] = fit_sample_frequency(surveys)
        settings["num_gauss"] = fit_num_gauss(surveys[background or cohort].seconds)
    settings |= fit_cohort_sizes(len(enrolments(read_data_dir(cohort, needs_audio=False))))
    for name, value in settings.items():
        click.echo(f"{name}={value}")
