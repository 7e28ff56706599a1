from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.merge import SHARDED_KINDS, merge_shards


@click.command(cls=Command)
@click.argument("shards", metavar="SHARD.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="OUT.h5", type=options.OutputPath(*SHARDED_KINDS, joins_shards=True))
def merge_archives(shards: tuple[Path, ...], output: Output) -> None:
    """Join the shards of one job, given in any order. A missing, repeated or foreign shard is refused.

    \b
    Example:
      svnorm merge-archives exp/raw.1.h5 exp/raw.2.h5 exp/raw.3.h5 exp/raw.h5
    """
    merge_shards(shards, output)
