import numpy as np
import pytest

from svnorm.corpora.sources import Sources
from svnorm.io.datadir import read_data_dir
from tests.corpora.outputs import lists_of, speakers_of, trials_of, validate
from tests.corpora.trees import speech, sre02_tree, sre04_tree, write_lines
from tests.support import invoke, refusal, svnorm


def build(here, **options):
    sre02_tree(here / "sre02", men=2, women=3, tests=1, train_seconds=0.2, seconds=0.2)
    tree = sre04_tree(here / "sre04", women=6, men=1, tests=2, seconds=0.2, **options)
    return tree, ["prepare-data sre04 --sre02 sre02 --key", tree.key, "--model-map", tree.model_map, tree.root]


@pytest.mark.parametrize("suffix", ["", ".sph:{side}"])
@pytest.mark.parametrize("two_channels", [False, True])
def test_women_are_split_and_labelled_by_pin(here, suffix, two_channels):
    tree, command = build(here, suffix=suffix, two_channels=two_channels)
    svnorm(*command, "out")
    cohort, clients = speakers_of(here / "out/1side/cohort"), speakers_of(here / "out/1side/enroll")
    assert len(cohort) == len(clients) == 3 and cohort | clients == {str(pin) for pin in range(4001, 4007)}
    assert len(speakers_of(here / "out/background")) == 3
    for condition, models, sides in (("1side", 6, 1), ("8sides", 3, 8)):
        folder = here / "out" / condition
        validate(folder, background=here / "out/background")
        assert [speakers_of(folder / role) for role in ("cohort", "enroll", "test")] == [cohort, clients, clients]
        enroll, trials = read_data_dir(folder / "enroll"), trials_of(folder / "trials")
        assert [len(own) for own in enroll.model2utt.values()] == [sides] * models
        assert len(trials) == models * 6
        assert all(label == (tree.pins[model] == tree.pins[test[5:9]]) for (model, test), label in trials.items())
        for data in (enroll, read_data_dir(folder / "test")):
            assert bool(data.reco2channel) == two_channels
            for name, pin in data.utt2spk.items():
                assert np.corrcoef(Sources().read(data, name).samples, speech(pin, name[5:9], 0.2))[0, 1] > 0.99


def test_the_seed_decides_the_split_and_discs_may_be_links(here):
    tree, command = build(here)
    (tree.root / "r93_2_1").rename("elsewhere")
    (tree.root / "r93_2_1").symlink_to(here / "elsewhere")
    for seed, name in ((0, "first"), (0, "again"), (1, "other")):
        svnorm(*command, "--seed", seed, name)
    assert lists_of(here / "first") == lists_of(here / "again") != lists_of(here / "other")
    (tree.root / "r93_2_1").unlink()
    assert "Are all the discs there?" in refusal(*command, "out")


def sum_sides(tree, segment, sides):
    """Give a segment two rows in the key, with its own speaker last."""
    rows = [line for line in tree.key.read_text().splitlines() if not line.startswith(segment)]
    pins = ["9999", tree.pins[segment]]
    write_lines(
        tree.key, rows + [f"{segment} ENG 1 {side} 1conv {pin} F 300" for side, pin in zip(sides, pins, strict=True)]
    )


@pytest.mark.parametrize("sides", [("A", "b"), ("X1", "X2"), ("x2", "x1")])
def test_a_summed_test_is_left_out(here, sides):
    tree, command = build(here)
    svnorm(*command, "before")
    summed, *others = read_data_dir(here / "before/1side/test").utt2spk
    sum_sides(tree, summed[-4:], sides)
    assert "left out 1 tests that hold both sides" in invoke(*command, "after").stderr
    assert list(read_data_dir(here / "after/1side/test").utt2spk) == others


def test_a_model_on_a_summed_recording_is_left_out(here):
    tree, command = build(here)
    svnorm(*command, "before")
    (_, (summed,)), *others = read_data_dir(here / "before/1side/enroll").model2utt.items()
    sum_sides(tree, summed[-4:], ("X1", "X2"))
    svnorm(*command, "after")
    assert read_data_dir(here / "after/1side/enroll").model2utt == dict(others)


def test_swapped_key_files_are_refused(here):
    tree, _ = build(here)
    swapped = ["--key", tree.model_map, "--model-map", tree.key]
    assert "line 1: expected" in refusal("prepare-data sre04 --sre02 sre02", *swapped, "sre04 out")
