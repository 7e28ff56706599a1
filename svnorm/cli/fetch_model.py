import logging
from pathlib import Path

import click

from svnorm.cli import options
from svnorm.cli.base import Command
from svnorm.frontend.neural.network import FAMILIES, FLOATS, INTEGERS
from svnorm.io.archive import Output
from svnorm.io.networks import read_network, write_network

log = logging.getLogger(__name__)


@click.command(cls=Command)
@options.model_option
@click.option(
    "--front-end", type=click.Choice(list(FAMILIES)), help="The features that it takes. [default: as it says]"
)
@click.option("--precision", type=click.Choice([INTEGERS, FLOATS]), help="How the default model runs. [default: int8]")
@click.argument("output", metavar="MODEL.h5", type=options.OutputPath("network"))
def fetch_model(model: Path, front_end: str | None, precision: str | None, output: Output) -> None:
    """Fetch a neural model, test that it runs, and store it as an archive that --model takes without a network.

    \b
    Example:
      svnorm fetch-model exp/neural/model.h5
    """
    network = read_network(model, front_end, precision)
    write_network(output, network)
    log.info("%s in %s, with embeddings of %d values", network.id, network.precision, network.dimension)
