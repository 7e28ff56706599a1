"""Archives of PLDAs, and Kaldi's files of one."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from svnorm.backends.plda.plda import ARRAYS, SETTINGS, Plda
from svnorm.errors import InputError
from svnorm.io.archive import Archive, Output, create_archive
from svnorm.io.arks import read_object
from svnorm.io.hdf5 import is_hdf5


def read_plda(path: Path) -> Plda:
    if path.is_file() and not is_hdf5(path):
        raise InputError(f"{path} is not an svnorm archive. For a PLDA of Kaldi's, use svnorm import-plda.")
    archive = Archive(path, "plda")
    return Plda(*map(archive.read, ARRAYS), **{name: archive.details[name] for name in SETTINGS})


def write_plda(output: Output, plda: Plda) -> None:
    with create_archive(output, "plda") as writer:
        for name in ARRAYS:
            writer.put(name, getattr(plda, name))
        writer.details.update({name: getattr(plda, name) for name in SETTINGS}, space=plda.id)


def read_kaldi_plda(
    path: Path, mean_path: Path | None, transform_path: Path | None, input_dim: int | None = None
) -> Plda:
    """It scores as Kaldi's recipes do. They normalize the length after any centring and LDA."""
    mean, transform, psi = read_object(path, (1, 2, 1), "a Kaldi PLDA", "Plda")
    if transform.shape != (len(mean), len(mean)) or psi.shape != mean.shape or psi.min() < 0:
        raise InputError(f"{path} is damaged: its mean, transform and variances do not fit each other")
    size = len(mean)
    plda = Plda(np.zeros(size), np.eye(size), np.zeros(size), mean, transform, psi, False, True, True)
    centre = read_object(mean_path, (1,), "a Kaldi vector, such as mean.vec")[0] if mean_path else None
    if transform_path:
        (matrix,) = read_object(transform_path, (2,), "a Kaldi matrix, such as transform.mat")
        # An affine matrix has its offset as one more column, so only the embeddings' dimension shows which kind it is.
        inputs = input_dim if centre is None else len(centre)
        if inputs is None:
            columns = matrix.shape[1]
            raise InputError(
                f"{transform_path} has {columns} columns, so it is affine for embeddings of {columns - 1} dimensions, "
                f"or linear for {columns}. Give their dimension with --input-dim, or give --mean."
            )
        if len(matrix) != size or matrix.shape[1] not in (inputs, inputs + 1):
            raise InputError(
                f"{transform_path} is {len(matrix)} by {matrix.shape[1]}, and must lead from {inputs} dimensions to "
                f"the {size} of {path}"
            )
        plda = replace(plda, centre=np.zeros(inputs), projection=matrix[:, :inputs], offset=matrix[:, inputs:].sum(1))
    if centre is not None:
        if len(centre) != len(plda.centre):
            raise InputError(f"{mean_path} has {len(centre)} values, and {path} takes {size}. Give --transform too.")
        plda = replace(plda, centre=centre)
    if input_dim not in (None, len(plda.centre)):
        raise InputError(f"--input-dim is {input_dim}, but {mean_path or path} has {len(plda.centre)} dimensions")
    return replace(plda, length_norm=bool(mean_path or transform_path))
