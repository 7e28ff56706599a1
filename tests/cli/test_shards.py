from pathlib import Path

import pytest

from tests.cli.calls import SHARDED
from tests.stored.experiment import assert_same_datasets, datasets_of, scores_in
from tests.support import invoke, refusal, svnorm

pytestmark = pytest.mark.usefixtures("exp")


def shards(call, count, stem="part"):
    names = [f"{stem}.{number}.h5" for number in range(1, count + 1)]
    for number, name in enumerate(names, 1):
        svnorm(call, f"--shard {number}/{count}", name)
    return names


@pytest.mark.parametrize("name", SHARDED)
def test_merged_shards_equal_the_whole_even_if_some_are_empty(name):
    svnorm(SHARDED[name], "whole.h5")
    parts = shards(SHARDED[name], 7)
    svnorm("merge-archives", *reversed(parts), "merged.h5")
    assert_same_datasets(datasets_of("merged.h5"), datasets_of("whole.h5"))
    svnorm("--check", SHARDED[name], "merged.h5")
    svnorm("--check merge-archives", *parts, "merged.h5")
    svnorm("info", parts[0])
    svnorm("dump", parts[0])


def test_shards_with_no_trials_merge():
    Path("few").write_text("s1 s4-test3 nontarget\ns0 s0-test0 target\n")
    call = "score-trials --trials few gmm/targets.h5 gmm/feats_test.h5"
    svnorm("merge-archives", *shards(call, 4), "merged.h5")
    assert svnorm("dump merged.h5") == svnorm(call, "-")


def test_a_sharded_em_pass_equals_a_whole_one():
    svnorm("train-ubm --init gmm/ubm.h5 --num-iters 1 gmm/feats_enroll.h5 whole.h5")
    parts = shards("acc-ubm-stats gmm/ubm.h5 gmm/feats_enroll.h5", 7)
    svnorm("merge-archives", *parts, "merged.h5")
    for statistics in (parts, ["merged.h5"]):
        svnorm("update-ubm gmm/ubm.h5", *statistics, "next.h5")
        assert_same_datasets(datasets_of("next.h5"), datasets_of("whole.h5"), 1e-4)
    assert "another UBM" in refusal("update-ubm whole.h5 merged.h5 out.h5")
    assert "Give them once" in refusal("update-ubm gmm/ubm.h5 merged.h5 merged.h5 out.h5")


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("features", "map-adapt gmm/ubm.h5"),
        ("features", "merge-archives"),
        ("embeddings", "enroll-embeddings"),
        ("models", "score-trials gmm/feats_test.h5"),
        ("listed", "normalize-scores --method t --t-scores gmm/t.h5"),
    ],
)
def test_a_missing_or_repeated_shard_is_refused(name, reader):
    first, second, third = shards(SHARDED[name], 3)
    assert "shard 2 of 3 of its job is missing" in refusal(reader, first, third, "out.h5")
    assert "shard 2 of 3 is given twice" in refusal(reader, first, second, second, third, "out.h5")
    assert not Path("out.h5").exists()
    svnorm(reader, third, first, second, "out.h5")


def test_foreign_shards_are_refused():
    ours, theirs = shards(SHARDED["models"], 2), shards(SHARDED["models"] + " --relevance 4", 2, "other")
    assert "other inputs or options" in refusal("merge-archives", ours[0], theirs[1], "out.h5")
    assert "not shards of one job" in refusal("merge-archives", *ours, *theirs, "out.h5")
    assert "not shards of one job" in refusal("merge-archives gmm/pool.h5 gmm/targets.h5 out.h5")
    assert invoke("--check merge-archives", *ours, *theirs, "gmm/targets.h5").exit_code == 3


def test_a_shard_that_could_not_be_checked_is_a_wrong_call():
    assert "must be an archive" in refusal(SHARDED["dense"], "--shard 1/2 out.txt", status=2)
    assert "pipe" in refusal(SHARDED["dense"], "--trials - --shard 1/2 out.h5", status=2)
    for shard in ("0/2", "3/2", "1", "a/b"):
        assert "K/N" in refusal(SHARDED["dense"], "--shard", shard, "out.h5", status=2)


@pytest.mark.parametrize("inputs", ["gmm/targets.h5 gmm/feats_test.h5", "vectors/targets.h5 vectors/test.h5"])
def test_a_score_does_not_depend_on_its_company_or_on_threads(inputs):
    svnorm("score-trials --num-threads 1", inputs, "all.h5")
    everything, lines = scores_in("all.h5"), Path("data/trials").read_text().splitlines(keepends=True)
    for listed in (lines[17:18], lines[::-3]):
        Path("some").write_text("".join(listed))
        svnorm("score-trials --num-threads 2 --trials some", inputs, "some.h5")
        found = scores_in("some.h5")
        assert list(found) == [tuple(line.split()[:2]) for line in listed]
        assert found == pytest.approx({pair: everything[pair] for pair in found}, abs=1e-4)
