import gzip
import shutil
from pathlib import Path

import kaldi_native_io as kaldi
import numpy as np
import pytest

from tests.corpora.trees import speech, write_audio, write_lines
from tests.stored.experiment import assert_same_datasets, datasets_of
from tests.support import invoke, refusal, spawn, svnorm

VECTORS = {"a": [1.5, -2, 3], "b": [0.1, 0, 1e-7]}


@pytest.fixture(autouse=True)
def vectors(here):
    np.savez("vectors.npz", **VECTORS)
    svnorm("import-embeddings vectors.npz vectors.h5")


def assert_imports(*words):
    svnorm("import-embeddings --overwrite", *words, "again.h5")
    assert_same_datasets(datasets_of("again.h5"), datasets_of("vectors.h5"), 0)


@pytest.mark.parametrize("flags", ["ark,scp", "ark,t,scp"])
def test_kaldi_reads_what_is_exported_and_so_does_svnorm(flags):
    svnorm(f"export-embeddings vectors.h5 {flags}:x.ark,x.scp")
    for specifier in ("ark:x.ark", "scp:x.scp", "ark,s,cs:x.ark"):
        with kaldi.SequentialFloatVectorReader(specifier) as reader:
            assert {key: list(value) for key, value in reader} == {
                key: list(np.float32(own)) for key, own in VECTORS.items()
            }
        assert_imports(specifier)
    write_lines(Path("wav.scp"), ["a a.wav"])
    assert "would be lost" in refusal(f"export-embeddings vectors.h5 {flags}:y.ark,wav.scp")
    assert "needs its ark" in refusal("export-embeddings vectors.h5 scp:y.scp", status=2)


def test_pipes_run_only_if_commands_are_allowed():
    spawn("bash", "-c", "svnorm export-embeddings vectors.h5 ark,t:- | svnorm import-embeddings ark:- piped.h5")
    assert_same_datasets(datasets_of("piped.h5"), datasets_of("vectors.h5"), 0)
    assert "--allow-commands" in refusal("export-embeddings vectors.h5 'ark:| gzip > x.gz'")
    assert not Path("x.gz").exists()
    svnorm("export-embeddings --allow-commands vectors.h5 'ark:| gzip > x.gz'")
    assert gzip.decompress(Path("x.gz").read_bytes()).startswith(b"a \0BFV ")
    assert_imports("--allow-commands 'ark:gunzip -c x.gz |'")
    assert "status 1" in refusal("import-embeddings --allow-commands 'ark:gunzip -c x.gz; false |' other.h5")
    write_lines(Path("x.scp"), [f"{key} echo [ {' '.join(map(str, own))} ] |" for key, own in VECTORS.items()])
    assert_imports("--allow-commands scp:x.scp")


def test_an_scp_finds_its_moved_ark_and_no_other(here):
    svnorm(f"export-embeddings vectors.h5 ark,scp:{here}/old/arks/x.ark,old/x.scp")
    shutil.move("old", "new")
    assert_imports("new/x.scp")
    shutil.move("new/arks", "elsewhere")
    assert "--ark-root" in refusal("import-embeddings new/x.scp other.h5")
    assert_imports("--ark-root elsewhere new/x.scp")
    assert invoke("--check import-embeddings --ark-root elsewhere new/x.scp again.h5").exit_code == 0

    np.savez("others.npz", c=[1, 2, 3], d=[4, 5, 6])
    svnorm("import-embeddings others.npz others.h5")
    svnorm("export-embeddings --overwrite others.h5 elsewhere/x.ark")
    assert "other entries" in refusal("--reuse import-embeddings --ark-root elsewhere new/x.scp again.h5")


def test_a_kaldi_mfcc_conf_loads_and_what_is_not_honoured_is_named(here):
    write_audio(here / "a.wav", speech("ann", 0, 2))
    write_lines(here / "wav.scp", ["a a.wav"])
    options = ["--sample-frequency=8000 ", "--frame-length=25 # the default is 25", "--low-freq=20", "--high-freq=-300"]
    write_lines(
        here / "mfcc.conf", [*options, "--num-mel-bins=23", "--num-ceps=23", "--snip-edges=false", "--dither=0"]
    )
    warnings = invoke("extract-feats --config mfcc.conf . feats.h5").stderr
    assert "--snip-edges=false is not honoured" in warnings and "counts c0" in warnings and "dither" not in warnings
    assert datasets_of("feats.h5")["frames"].shape[1] == 46
