"""$HDF5_USE_FILE_LOCKING makes HDF5 lock files although svnorm asks it not to."""

import fcntl
from pathlib import Path

import numpy as np
import pytest

from tests.support import ENVIRONMENT, spawn, svnorm


@pytest.mark.parametrize("locking", ["TRUE", "BEST_EFFORT"])
def test_locked_archive_is_neither_reported_as_damaged_nor_replaced(here, locking):
    np.savez("vectors.npz", a=[1.0, 2.0])
    svnorm("import-embeddings vectors.npz vectors.h5")
    inode = Path("vectors.h5").stat().st_ino
    environment = {**ENVIRONMENT, "HDF5_USE_FILE_LOCKING": locking}
    with open("vectors.h5", "rb") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)  # as HDF5 does for a writer
        for arguments in (["dump", "vectors.h5"], ["import-embeddings", "vectors.npz", "vectors.h5"]):
            message = spawn("svnorm", *arguments, env=environment, status=1).stderr
            assert "vectors.h5: cannot be locked" in message and "HDF5_USE_FILE_LOCKING" in message
            assert "damaged" not in message
    assert Path("vectors.h5").stat().st_ino == inode
    assert spawn("svnorm", "dump", "vectors.h5", env=environment).stdout == "a  [ 1 2 ]\n"
