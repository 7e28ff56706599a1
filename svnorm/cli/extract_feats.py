import logging
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.kaldi_mfcc import kaldi_options, without_kaldi_options
from svnorm.frontend.settings import FeatureSettings
from svnorm.io.archive import Output
from svnorm.io.datadir import read_data_dir
from svnorm.io.features import write_features
from svnorm.parallel import Shard

log = logging.getLogger(__name__)


def feature_options(command: Callable[..., None]) -> Callable[..., None]:
    for field in reversed(fields(FeatureSettings)):
        name = field.name.replace("_", "-")
        flags = f"--{name}/--no-{name}" if field.type is bool else f"--{name}"
        command = click.option(flags, default=field.default, help=field.metadata["help"])(command)
    return command


@click.command(cls=Command)
@options.audio_root_option
@options.channel_option
@options.allow_commands_option
@options.skip_bad_option
@feature_options
@kaldi_options
@options.num_threads_option
@options.shard_option
@click.argument("data_dir", type=options.INPUT)
@click.argument("output", metavar="FEATS.h5", type=options.OutputPath("features"))
def extract_feats(
    audio_root: Path | None,
    channel: int | None,
    allow_commands: bool,
    skip_bad: bool,
    threads: int,
    shard: Shard,
    data_dir: Path,
    output: Output,
    **chosen: Any,
) -> None:
    """Compute MFCCs for the utterances of a Kaldi data directory, and write an archive of features.

    Audio is WAV, FLAC, SPHERE (shorten too), MP3, Ogg, m4a, WebM and the like. Only speech is kept. Kaldi's
    mfcc.conf files load too, and a warning names each option that is not honoured.

    Up to 10% of the utterances may hold no speech. The archive lists them, and their trials count as rejections.

    \b
    Example:
      svnorm extract-feats --config conf/mfcc_sre02.conf data/enroll exp/enroll.h5
    """
    from svnorm.frontend.pipeline import FrontEnd
    from svnorm.io.extraction import Extraction, UtteranceFilter
    from svnorm.processes import map_in_processes

    settings = FeatureSettings(**without_kaldi_options(chosen))
    data = read_data_dir(data_dir)
    extraction = Extraction(data, FrontEnd(settings), audio_root, channel, allow_commands)
    results = extraction.run(shard, threads, map_in_processes)
    utterances, details = UtteranceFilter(data, shard, skip_bad), {**asdict(settings), "dimension": settings.dimension}
    written = write_features(
        output, utterances.select_usable(results), data.roster(), details, utterances.put_no_speech
    )
    log.info("%d utterances, %d frames of %d values", len(written), written.frames.sum(), settings.dimension)
