import gzip
import os
import pickle
import struct
import zipfile
from pathlib import Path

import h5py
import kaldi_native_io as kaldi
import numpy as np
import pytest

from svnorm.io.arks import read_kaldi
from tests.stored.experiment import datasets_of
from tests.support import refusal, spawn, svnorm

pytestmark = pytest.mark.usefixtures("here")
IDS = ["007", "id1/a/1.wav", "é"]
VECTORS = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
MATRICES = np.random.default_rng(1).normal(size=(3, 12, 4)).astype(np.float32)
WRITERS = {
    "vectors": (kaldi.FloatVectorWriter, VECTORS),
    "double vectors": (kaldi.DoubleVectorWriter, VECTORS.astype(float)),
    "rows": (kaldi.FloatMatrixWriter, VECTORS[:, None]),
    "double rows": (kaldi.DoubleMatrixWriter, VECTORS[:, None].astype(float)),
}


def write_kaldi(writer_type, values, mode="b", *more):
    with writer_type(f"ark,scp,{mode}:x.ark,x.scp") as writer:
        for name, value in zip(IDS, values, strict=True):
            writer.write(name, value, *more)


def assert_imports(*files):
    svnorm("import-embeddings", *files, "out.h5")
    found = datasets_of("out.h5")
    assert list(found["utterances/ids"]) == IDS
    np.testing.assert_allclose(found["vectors"], VECTORS, rtol=1e-5)


@pytest.mark.parametrize("mode", ["b", "t"])
@pytest.mark.parametrize("form", WRITERS)
def test_kaldi_embeddings(form, mode):
    write_kaldi(*WRITERS[form], mode)
    Path("x.gz").write_bytes(gzip.compress(Path("x.ark").read_bytes()))
    for files in ("x.ark", "x.scp", "x.gz", "x.ark x.scp"):
        assert_imports(files)


def test_npz_and_hdf5_embeddings():
    np.savez("each.npz", **dict(zip(IDS, VECTORS, strict=True)))
    np.savez_compressed("matrix.npz", ids=IDS, speakers=["a", "b", "c"], data=VECTORS.astype(float))
    with h5py.File("each.hdf5", "w") as each, h5py.File("matrix.hdf5", "w") as matrix:
        each.update(zip(IDS, VECTORS[:, None], strict=True))
        matrix.update(names=IDS, vectors=VECTORS)
    for name in ("each.npz", "matrix.npz", "each.hdf5", "matrix.hdf5"):
        assert_imports(name)


def test_a_choice_of_embeddings_with_their_speakers():
    np.savez("x.npz", ids=IDS, vectors=VECTORS)
    Path("trials").write_text("007 é target\n")
    Path("utt2spk").write_text("007 a\né b\n")
    for options, speakers in {"": ["a", "b"], "--tests-only": ["b"]}.items():
        svnorm("import-embeddings --trials trials --utt2spk utt2spk", options, "x.npz out.h5")
        assert list(datasets_of("out.h5")["utterances/speakers"]) == speakers


class LeavesATrace:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_pickles_are_never_loaded():
    Path("x.pkl").write_bytes(pickle.dumps(LeavesATrace()))
    Path("named.npz").write_bytes(pickle.dumps(LeavesATrace()))
    np.savez("x.npz", ids=np.array([LeavesATrace()]), vectors=VECTORS[:1])
    with zipfile.ZipFile("x.pt", "w") as archive:
        archive.write("x.pkl", "archive/data.pkl")
    for name in ("x.pkl", "named.npz", "x.npz", "x.pt"):
        assert "never loaded" in refusal("import-embeddings", name, "out.h5")
    assert not Path("ran").exists()


def test_names_that_end_in_a_bar_are_never_run():
    write_kaldi(*WRITERS["vectors"])
    Path("x.ark").rename("touch ran |")
    assert_imports(Path("touch ran |"))
    Path("x.scp").write_text(Path("x.scp").read_text().replace("x.ark", "touch ran |"))
    assert_imports("x.scp")
    Path("x.scp").write_text("a touch ran |\n")
    assert "--allow-commands" in refusal("import-embeddings x.scp out.h5")
    assert "--allow-commands" in refusal("import-embeddings", Path("ark:touch ran |"), "out.h5")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("arrays", "reason"),
    [
        ({}, "no embeddings"),
        ({"ids": np.array([], str), "x": np.ones((0, 4))}, "no embeddings"),
        ({"a": [1.0, np.nan]}, "NaN"),
        ({"a": [1e300, 1.0]}, "infinity"),
        ({"a": [0.0, 0.0]}, "all zeros"),
        ({"a": [1.0], "b": [1.0, 2.0]}, "'b'"),
        ({"a": [1j, 2j]}, "complex"),
        ({"a": np.ones((2, 2))}, "(2, 2)"),
        ({"ids": ["a", "b"], "x": np.ones((3, 2))}, "a row for each"),
        ({"ids": ["a", "a"], "x": np.eye(2)}, "comes twice"),
        ({"ids": ["a\nb", ""], "x": np.eye(2)}, "printable"),
        ({"ids": [b"\xe9"], "x": np.ones((1, 2))}, "UTF-8"),
    ],
)
def test_unusable_embeddings(arrays, reason):
    np.savez("x.npz", **arrays)
    message = refusal("import-embeddings x.npz out.h5")
    assert reason in message
    assert "x.npz" in message


@pytest.mark.parametrize("mode", ["b", "t"])
@pytest.mark.parametrize("form", ["vectors", "rows"])
def test_an_ark_cut_anywhere_within_an_entry_is_refused(form, mode, capfd):
    write_kaldi(*WRITERS[form], mode)
    content = Path("x.ark").read_bytes()
    for length in range(content.index(IDS[1].encode()) + 1, content.rindex("é ".encode()) - 1):
        Path("x.ark").write_bytes(content[:length])
        assert "x.ark" in refusal("import-embeddings x.ark out.h5")
    assert "x.scp: cannot read" in refusal("import-embeddings x.scp out.h5")
    assert capfd.readouterr().err == ""


def test_an_ark_with_an_impossible_size_is_refused():
    for size in (-5, 2**31 - 1):
        Path("x.ark").write_bytes(b"a \0BFM " + struct.pack("<bibi", 4, size, 4, 2**20))
        assert "x.ark" in refusal("import-feats x.ark out.h5")


@pytest.mark.parametrize(
    ("writer", "more", "tolerance"),
    [
        (kaldi.FloatMatrixWriter, ["b"], 0),
        (kaldi.FloatMatrixWriter, ["t"], 1e-5),
        (kaldi.CompressedMatrixWriter, ["b", kaldi.CompressionMethod.kSpeechFeature], 0.05),
        (kaldi.CompressedMatrixWriter, ["b", kaldi.CompressionMethod.kTwoByteAuto], 1e-3),
        (kaldi.CompressedMatrixWriter, ["b", kaldi.CompressionMethod.kOneByteAuto], 0.05),
    ],
)
def test_features_come_in_and_go_out(writer, more, tolerance):
    write_kaldi(writer, MATRICES, *more)
    for name in ("x.ark", "x.scp"):
        svnorm("import-feats", name, "feats.h5")
        svnorm("export-feats feats.h5 back.ark")
        with kaldi.SequentialFloatMatrixReader("ark:back.ark") as reader:
            found = {key: np.array(value) for key, value in reader}
        assert list(found) == IDS
        np.testing.assert_allclose(list(found.values()), MATRICES, rtol=0, atol=tolerance)


def test_arks_pass_through_pipes():
    write_kaldi(kaldi.FloatMatrixWriter, MATRICES)
    spawn("bash", "-c", "cat x.ark | svnorm import-feats - feats.h5 && svnorm export-feats feats.h5 - > back.ark")
    assert Path("back.ark").read_bytes() == Path("x.ark").read_bytes()
    Path("text.ark").write_text(svnorm("dump feats.h5"))
    np.testing.assert_allclose([matrix for _, matrix in read_kaldi(Path("text.ark"))], MATRICES, rtol=1e-7)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no features"),
        ("a [ ]\n", "'a'"),
        ("a [\n 1 2\n 3 ]\n", "line 3"),
        ("a [\n 1 nan ]\n", "finite"),
        ("a [\n 1 1e300 ]\n", "finite"),
        ("a [\n 1 1e20 ]\n", "beyond"),
        ("a [\n 1 2 ]\nb [\n 1 ]\n", "'b'"),
        ("a [\n 1 2 ]\na [\n 1 2 ]\n", "comes twice"),
        ("a x.ark:5[0:3]\n", "range"),
    ],
)
def test_unusable_features(text, reason):
    Path("x.txt").write_text(text)
    assert reason in refusal("import-feats x.txt out.h5")
    assert not Path("out.h5").exists()
