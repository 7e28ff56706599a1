import os
import tempfile
from pathlib import Path

import click

from tests.bench import (
    back_ends,
    best_system,
    extraction,
    identification,
    large_lists,
    large_pool,
    neural,
    other_corpora,
    plda,
    recipes,
    shapes,
    speech,
    startup,
    tenfold,
)
from tests.bench.timing import Bench
from tests.support import SHARED

SPEED = {
    "start": startup.start,
    "extraction": extraction.beside_sherpa,
    "scoring": speech.scoring,
    "training": speech.training,
    "features": speech.features,
    "plda": plda.beside_kaldi,
    "eer": large_lists.eer,
    "as-norm": large_lists.as_norm,
    "gmm-shapes": shapes.gmm,
    "cohort-shapes": shapes.cohorts,
    "list-shapes": shapes.lists,
    "python": shapes.python_interface,
    "large-pool": large_pool.hundred_thousand,
    "identify": identification.identify,
    "many": neural.many_speakers,
    "tenfold": tenfold.each_command,
    "libritel": recipes.libritel,
    "ntimit": recipes.ntimit,
}
OTHERS = {
    "nist": recipes.nist,
    "open-set": neural.open_set,
    "back-ends": back_ends.compare,
    "best": best_system.steps,
    "corpora": other_corpora.compare,
}
BENCHMARKS = SPEED | OTHERS


@click.command()
@click.option("--data", type=click.Path(path_type=Path), default=SHARED / "libritel", help="The libritel corpus.")
@click.option("--work", type=click.Path(path_type=Path), help="Keep the inputs here, for the next run.")
@click.option("--repeats", default=3, help="Runs to take the median of, in comparisons.")
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(data, work, repeats, names):
    """Time whole commands beside their peers, check the answers, and print the ratios.

    The last five names run only when they are given: the NIST recipes at full size, and error rates.
    """
    data = data.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        (work or Path(scratch)).mkdir(parents=True, exist_ok=True)
        os.chdir(work or scratch)
        for name in names or SPEED:
            click.echo(f"\n== {name}")
            BENCHMARKS[name](Bench(data, repeats))


main()
