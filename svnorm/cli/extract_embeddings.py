import logging
from dataclasses import replace
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.datadir import read_data_dir
from svnorm.io.extraction import Extraction, UtteranceFilter
from svnorm.io.features import write_embeddings
from svnorm.parallel import Shard
from svnorm.system.extractors.batch import BatchExtractor
from svnorm.system.extractors.registry import extractor_of

log = logging.getLogger(__name__)


@click.command(cls=Command)
@options.model_option
@options.audio_root_option
@options.channel_option
@options.allow_commands_option
@options.skip_bad_option
@click.option("--speech-detector/--no-speech-detector", default=True, help="Show the network only the speech.")
@options.num_threads_option
@options.shard_option
@click.argument("data_dir", type=options.INPUT)
@click.argument("output", metavar="EMBEDDINGS.h5", type=options.OutputPath("embeddings"))
def extract_embeddings(
    model: Path,
    audio_root: Path | None,
    channel: int | None,
    allow_commands: bool,
    skip_bad: bool,
    speech_detector: bool,
    threads: int,
    shard: Shard,
    data_dir: Path,
    output: Output,
) -> None:
    """Compute a neural embedding for each utterance of a Kaldi data directory, with its duration, bandwidth and SNR.

    It takes the ONNX models of 3D-Speaker and WeSpeaker, and audio at any rate from 8 kHz. Utterances without speech
    are treated as by extract-feats.

    \b
    Example:
      svnorm extract-embeddings data/enroll exp/enroll.h5
    """
    data = read_data_dir(data_dir)
    extractor = BatchExtractor(extractor_of(model), speech_detector)
    results = Extraction(data, extractor, audio_root, channel, allow_commands).run(shard, threads)
    utterances = UtteranceFilter(data, shard, skip_bad)
    embeddings = extractor.gather(dict(utterances.select_usable(results)))
    roster = embeddings.roster.informed_by(data.roster(), "utterance")
    write_embeddings(
        output, [replace(embeddings, roster=replace(roster, speakers=roster.speakers_or_ids))], utterances.put_no_speech
    )
    log.info("%d utterances, %d frames of speech", len(roster), roster.frames.sum())
