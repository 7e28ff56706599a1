from functools import partial
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.features import read_features, write_embeddings
from svnorm.io.models import read_whitening
from svnorm.io.no_speech import put_no_speech, read_no_speech
from svnorm.parallel import Shard


@click.command(cls=Command)
@options.num_threads_option
@options.shard_option
@click.argument("whitening", metavar="WHITENING.h5", type=options.INPUT)
@click.argument("feats", metavar="FEATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="EMBEDDINGS.h5", type=options.OutputPath("embeddings"))
def extract_supervectors(threads: int, shard: Shard, whitening: Path, feats: tuple[Path, ...], output: Output) -> None:
    """Write a whitened supervector for each utterance, as embeddings for enroll-embeddings and score-trials.

    \b
    Example:
      svnorm extract-supervectors exp/whitening.h5 exp/test.h5 exp/test_vectors.h5
    """
    features = read_features(feats)
    batches = read_whitening(whitening).embed(features[shard.of(len(features))], threads)
    write_embeddings(output, batches, partial(put_no_speech, read_no_speech(feats)))
