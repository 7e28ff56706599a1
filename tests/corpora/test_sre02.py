import shutil

import pytest

from svnorm.io.datadir import read_data_dir
from tests.corpora.outputs import by_segment, lists_of, speakers_of, trials_of, validate
from tests.corpora.trees import sre02_tree, write_lines
from tests.support import refusal, svnorm


@pytest.fixture
def tree(here):
    return sre02_tree(here / "sre 02", men=6, women=9, tests=2, train_seconds=0.2, seconds=0.2, models_per_test=4)


def test_the_split_is_the_papers(here):
    tree = sre02_tree(here / "sre02", men=139, women=191, tests=1, train_seconds=0.02, seconds=0.02)
    svnorm("prepare-data sre02 sre02 out")
    for gender, folder, size in (("m", "male", 45), ("f", "female", 65)):
        everyone = sorted(path.stem for path in (tree.root / "train" / folder).iterdir())
        assert speakers_of(here / "out" / gender / "cohort") == set(everyone[-size:])
        assert speakers_of(here / "out" / gender / "enroll") == set(everyone[:-size])


def test_the_cohort_third_is_in_no_trial(tree, here):
    svnorm("prepare-data sre02", tree.root, "out")
    validate(here / "out/m")
    validate(here / "out/f")
    assert set(read_data_dir(here / "out/f/test").spk2gender.values()) == {"f"}
    pool = speakers_of(here / "out/m/cohort") | speakers_of(here / "out/f/cohort")
    wanted = {
        pair: label for pair, label in trials_of(tree.trials).items() if not {pair[0], tree.speakers[pair[1]]} & pool
    }
    assert by_segment(trials_of(here / "out/trials")) == wanted
    assert by_segment(trials_of(here / "out/m/trials") | trials_of(here / "out/f/trials")) == wanted


def test_every_way_to_name_the_parts_gives_the_same_trials(tree, here):
    svnorm("prepare-data sre02", tree.root, "found")
    audio = ["--train", tree.root / "train/male", "--train", tree.root / "train/female", "--test-audio", tree.root]
    key = write_lines(here / "answers", [f"{who}\t{name.upper()}.sph\r" for name, who in tree.speakers.items()])
    indexes = [word for path in tree.root.rglob("*.ndx") for word in ("--index", path)]
    svnorm("prepare-data sre02", *audio, *indexes, "--key", key, "--key-segment-column 2 --key-speaker-column 1 named")
    assert lists_of(here / "named") == lists_of(here / "found")
    svnorm("prepare-data sre02", *audio, "--trials", tree.trials, "ready")
    assert by_segment(trials_of(here / "ready/trials")) == by_segment(trials_of(here / "found/trials"))
    validate(here / "ready/f")


def test_a_test_goes_to_each_gender_whose_models_are_tried_on_it(tree, here):
    with tree.trials.open("a") as stream:
        stream.write("4008 aaaa nontarget\n")
    svnorm("prepare-data sre02 --trials", tree.trials, tree.root, "out")
    assert all(read_data_dir(here / "out" / gender / "test").utt2spk["4001-aaaa"] == "4001" for gender in "mf")


def test_wrong_parts_name_the_option_that_mends_them(tree, here):
    assert "--key-speaker-column" in refusal("prepare-data sre02 --key-speaker-column 3", tree.root, "out")
    assert "line 1" in refusal("prepare-data sre02 --key-speaker-column 9", tree.root, "out")
    assert "--key-segment-column" in refusal("prepare-data sre02 --key-segment-column 2", tree.root, "out")
    assert "Check --train" in refusal("prepare-data sre02 --train", tree.root / "train/male", tree.root, "out")
    assert "SRE02_DIR" in refusal("prepare-data sre02 out", status=2)
    shutil.copy(tree.trials, "trials")
    assert "also an input" in refusal("prepare-data sre02 --trials trials", tree.root, ".")
    (tree.root / "test/male/aaaa.sph").unlink()
    assert "'aaaa'" in refusal("prepare-data sre02", tree.root, "out")
    shutil.copytree(tree.root / "train", tree.root / "other task/train")
    assert "Give --train" in refusal("prepare-data sre02", tree.root, "out")
    assert not (here / "out").exists()
