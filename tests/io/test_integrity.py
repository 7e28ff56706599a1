"""A flipped bit never passes for a value, in today's archives or in stored ones."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from svnorm.errors import InputError
from svnorm.io.archive import Archive, Output, create_archive, is_intact, read_small_archive
from svnorm.io.features import read_features, write_features
from svnorm.tables.roster import Roster
from tests.io.damage import flip_bit
from tests.support import ROOT, refusal, svnorm

STORED = ROOT / "tests/stored/v1"
pytestmark = pytest.mark.usefixtures("here")


def stored_values(path):
    """The bytes of each array of numbers, one name of each list, and the details."""
    content = path.read_bytes()
    with h5py.File(path, locking=False) as file:
        names = []
        file.visit(names.append)
        for dataset in (file[name] for name in names if isinstance(file[name], h5py.Dataset)):
            if dataset.dtype != object:
                yield dataset.id.get_offset() or dataset.id.get_chunk_info(0).byte_offset
            elif name := max(dataset[()], key=len):
                yield content.index(len(name).to_bytes(8, "little") + name, content.index(b"GCOL")) + 8
        yield content.index(file.attrs["details"].encode()) + len(file.attrs["details"]) // 2


@pytest.mark.parametrize("stored", sorted(STORED.rglob("*.h5")), ids=lambda path: path.stem)
def test_a_flipped_bit_in_a_stored_archive_is_refused(stored):
    assert is_intact(stored)
    for number, offset in enumerate(stored_values(stored)):
        copy = Path(shutil.copy(stored, f"copy{number}.h5"))
        flip_bit(copy, offset, number % 8)
        assert not is_intact(copy)
        message = refusal("dump", copy)
        assert f"{copy} is damaged" in message and "checksum" in message


@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
def test_small_archives_are_read_whole_and_tested(version):
    (stored,) = (STORED.parent / version).glob("system/speakers/s0-*")
    details, datasets = read_small_archive(stored)
    archive = Archive(stored)
    assert details == archive.details and len(datasets) >= len(archive.dataset_names())
    np.testing.assert_array_equal(datasets["model1"], archive.read("model1"))
    del archive
    for number, offset in enumerate(stored_values(stored)):
        copy = Path(shutil.copy(stored, f"copy{number}.h5"))
        flip_bit(copy, offset)
        with pytest.raises(InputError, match=rf"{copy} is damaged.*checksum"):
            read_small_archive(copy)


@pytest.mark.parametrize("has_blocks", [True, False])
def test_only_the_utterances_that_are_read_are_tested(has_blocks):
    path, frames = Path("feats.h5"), np.random.default_rng(0).normal(size=(8, 3000, 40)).astype(np.float32)
    write_features(Output(path), zip("abcdefgh", frames, strict=True), Roster.of([]), {"dimension": 40})
    if not has_blocks:
        with h5py.File(path, "r+") as file:
            del file["checksums"]
    flip_bit(path, path.read_bytes().index(frames[6, 1500].tobytes()))
    features = read_features([path])
    np.testing.assert_array_equal(features.read([1, 2]), np.concatenate(frames[1:3]))
    with pytest.raises(InputError, match=r"feats\.h5 is damaged: rows .* checksum"):
        features.read([6])
    assert not is_intact(path)


@pytest.mark.parametrize("key", [slice(700, 701), slice(600, None), (slice(None), 5), 700, ()])
def test_a_large_dataset_is_tested_however_it_is_sliced(key):
    path, values = Path("large.h5"), np.random.default_rng(0).normal(size=(1000, 300))
    with create_archive(Output(path), "scores") as writer:
        for rows in np.array_split(values, 3):
            writer.append("scores", rows)
    np.testing.assert_array_equal(Archive(path).dataset("scores")[key], values[key])
    flip_bit(path, path.read_bytes().index(values[700].tobytes()) + 40)
    np.testing.assert_array_equal(Archive(path).dataset("scores")[3:500], values[3:500])
    with pytest.raises(InputError, match="checksum"):
        Archive(path).dataset("scores")[key]


@pytest.mark.parametrize("size", [512, 4096])
def test_an_hdf5_file_with_a_user_block_is_read(size):
    with h5py.File("vectors.mat", "w", userblock_size=size) as file:
        file["a"] = [1.0, 2.0]
    svnorm("import-embeddings vectors.mat out.h5")
    assert svnorm("dump out.h5") == "a  [ 1 2 ]\n"


@pytest.mark.parametrize(("mode", "locking"), [("r", None), ("r+", None), ("r", True), ("r", "best-effort")])
def test_a_file_that_the_process_has_open_is_read_and_stays_open(mode, locking):
    shutil.copy(STORED / "raw.h5", "raw.h5")
    expected = svnorm("dump", STORED / "raw.h5")
    with h5py.File("raw.h5", mode, locking=locking) as file:
        assert svnorm("copy-list raw.h5 -").split()[:3] == expected.split()[:3]
        assert len(file["scores"]) == len(expected.splitlines())
