from typing import Any

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.cli.input_options import input_options
from svnorm.io.archive import Output
from svnorm.io.groups import write_cohorts
from svnorm.io.method_files import MethodFiles
from svnorm.methods.choosing import choose_cohorts
from svnorm.methods.method import Method
from svnorm.parallel import Shard


@click.command(cls=Command)
@click.option(
    "--method",
    type=options.MethodName("find_cohort_method"),
    required=True,
    help="A rule below, a method that has one, or FILE.py:FUNCTION.",
)
@click.option("--size", type=int, required=True, help="Models in each cohort. cwcs-online chooses twice as many.")
@click.option("--at-most", is_flag=True, help="Let the size shrink to what the pool can give every claimant.")
@click.option("--same-gender", is_flag=True, help="Choose among the claimant's own gender.")
@options.closed_set_option
@input_options("targets", "pool", "z-scores", "zt-scores", "enroll-scores", "clusters", "spk2gender")
@options.seed_option
@options.num_threads_option
@options.shard_option
@click.argument("output", metavar="COHORTS.h5", type=options.OutputPath("cohorts"))
def select_cohorts(
    method: Method,
    size: int,
    at_most: bool,
    same_gender: bool,
    closed_set: bool,
    seed: int,
    threads: int,
    shard: Shard,
    output: Output,
    **paths: Any,
) -> None:
    """Choose a cohort from the pool for each target model, and write the cohorts. `svnorm dump` prints them.

    Without --targets and --pool, they are the models of --z-scores and of --zt-scores. Archives of
    embedding models need no scores at all, and the pool may then be of any size.

    \b
    Rule    Needs
    at      --z-scores and --zt-scores
    cwcs    those, and --enroll-scores: the pool on the targets' enrolment speech
    smc     --clusters, --zt-scores, and --enroll-scores: that, and each target on its own speech;
            for --joint clusters, also --z-scores and all targets on the targets' speech
    kl      archives as --targets and --pool
    random  only the ids

    \b
    Example:
      svnorm select-cohorts --method at --size 30 --z-scores exp/z.h5 --zt-scores exp/zt.h5 exp/at.h5
    """
    selection = MethodFiles(**paths).selection(closed_set, same_gender=same_gender, seed=seed)
    write_cohorts(output, choose_cohorts(method, selection, size, at_most, shard, threads))
