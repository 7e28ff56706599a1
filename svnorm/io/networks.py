"""Neural models: as ONNX files, and as archives that also record their front end and carry a checksum."""

from pathlib import Path

import numpy as np

from svnorm.frontend.neural.network import CAMPPLUS, FLOATS, INTEGERS, Network
from svnorm.io.archive import Archive, Output, create_archive
from svnorm.io.external_data import read_inlined_model
from svnorm.io.hdf5 import is_hdf5


def read_network(path: Path, front_end: str | None = None, precision: str | None = None) -> Network:
    if not is_hdf5(path):
        return Network(read_inlined_model(path), str(path), front_end, precision or INTEGERS)
    archive = Archive(path, "network")
    stored = archive.details["front_end"], archive.details.get("precision", FLOATS)
    requested = front_end or stored[0], precision or stored[1]
    # The graph was recognized when it was stored, and systems rely on that id.
    is_default = (archive.details["space"] == CAMPPLUS or stored[1] == INTEGERS) if requested == stored else None
    return Network(archive.read("onnx").tobytes(), str(path), *requested, is_default=is_default)


def write_network(output: Output, network: Network) -> None:
    with create_archive(output, "network") as writer:
        writer.put("onnx", np.frombuffer(network.onnx, np.uint8))
        writer.details.update(space=network.id, front_end=network.front_end, dimension=network.dimension)
        if network.precision != FLOATS:
            writer.details["precision"] = network.precision
