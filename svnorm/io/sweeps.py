"""Archives of sweep points: a dataset for each field."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np

from svnorm.evaluation.sweep_points import SweepPoint
from svnorm.io.archive import Archive, Output, create_archive


def write_sweep(output: Output, points: Sequence[SweepPoint]) -> None:
    with create_archive(output, "sweep") as writer:
        for field in fields(SweepPoint):
            values = [getattr(point, field.name) for point in points]
            writer.put(field.name, np.array(values, object if field.type is str else np.float64))


def read_sweep(path: Path) -> list[SweepPoint]:
    archive = Archive(path, "sweep")
    columns = [archive.read(field.name).tolist() for field in fields(SweepPoint)]
    return [SweepPoint(*row) for row in zip(*columns, strict=True)]
