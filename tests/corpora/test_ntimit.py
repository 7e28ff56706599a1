import shutil

import pytest

from svnorm.io.datadir import read_data_dir
from tests.corpora.outputs import lists_of, speakers_of, trials_of, validate
from tests.corpora.trees import ntimit_tree
from tests.support import refusal, svnorm


@pytest.fixture
def tree(tmp_path):
    return ntimit_tree(tmp_path / "ntimit", speakers=8, seconds=0.3)


@pytest.mark.parametrize("variant", ["flac", "sphere", "upper"])
def test_every_variant_gives_the_closed_set(here, variant):
    ntimit_tree(here / "LDC discs", speakers=4, seconds=0.3, variant=variant)
    svnorm("prepare-data ntimit 'LDC discs' out")
    validate(here / "out", "--allow-shared-speakers")
    enroll, test = read_data_dir(here / "out/enroll"), read_data_dir(here / "out/test")
    assert [name for name in test.utt2spk if name.startswith("maaa0")] == ["maaa0-sx273", "maaa0-sx363"]
    assert len(enroll.utt2spk) == 32
    assert enroll.spk2gender == {"maaa0": "m", "faab0": "f", "maac0": "m", "maad0": "m"}
    assert all(path.startswith(str(here)) and not path.endswith(".WAV.wav") for path in enroll.wav_scp.values())
    assert lists_of(here / "out/enroll") == lists_of(here / "out/cohort") == lists_of(here / "out/background")
    assert trials_of(here / "out/trials") == {(m, t): t.startswith(m) for m in enroll.spk2gender for t in test.utt2spk}


def test_the_disjoint_protocol_takes_its_targets_from_test(tree, here):
    svnorm("prepare-data ntimit --protocol disjoint --num-test 3", tree, "out")
    validate(here / "out")
    assert speakers_of(here / "out/enroll") == {path.name for path in tree.glob("test/*/*")}
    sizes = [len(read_data_dir(here / "out" / role).utt2spk) for role in ("background", "cohort", "enroll", "test")]
    assert sizes == [60, 42, 14, 6]


def test_incomplete_and_doubled_copies_are_refused(tree, here):
    assert "is not NTIMIT" in refusal("prepare-data ntimit", shutil.copytree(tree / "test/dr7/maag0", "loose"), "out")
    assert "no speakers under test" in refusal("prepare-data ntimit --protocol disjoint", tree / "train", "out")
    assert "not a data directory" in refusal("prepare-data ntimit", tree, tree)
    shutil.copytree(tree, "timit")
    assert "two copies" in refusal("prepare-data ntimit . out")
    for path in list(tree.glob("train/dr1/*/sx*.flac"))[1:]:
        path.unlink()
    assert "maaa0 has only" in refusal("prepare-data ntimit", tree, "out")
    assert not (here / "out").exists()
