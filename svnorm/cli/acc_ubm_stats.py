from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.io.archive import Output
from svnorm.io.features import read_features
from svnorm.io.models import read_ubm, write_statistics
from svnorm.parallel import Shard


@click.command(cls=Command)
@options.num_threads_option
@options.shard_option
@click.argument("ubm_path", metavar="UBM.h5", type=options.INPUT)
@click.argument("feats", metavar="FEATS.h5...", type=options.INPUT, nargs=-1, required=True)
@click.argument("output", metavar="STATS.h5", type=options.OutputPath("ubm-stats"))
def acc_ubm_stats(threads: int, shard: Shard, ubm_path: Path, feats: tuple[Path, ...], output: Output) -> None:
    """Gather a UBM's statistics on features, for update-ubm: the first half of an EM pass.

    \b
    Example:
      svnorm acc-ubm-stats --shard 2/8 exp/0.h5 exp/background.h5 exp/stats.2.h5
    """
    from svnorm.backends.gmm.em import accumulate

    ubm, features = read_ubm(ubm_path), read_features(feats)
    write_statistics(output, accumulate(ubm, features[shard.of(len(features))], threads), ubm)
