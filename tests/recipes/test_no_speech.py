"""Recipes on corpora in which some recordings hold no speech."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from svnorm.io.archive import Archive
from tests.corpora.trees import folder_tree, write_audio, write_lines
from tests.neural.tiny import write_tiny_model
from tests.recipes.running import (
    TINY_UBM,
    assert_same_scores,
    data_options,
    drop_options,
    recipe,
    redone,
    results,
    scores,
    written,
)
from tests.support import svnorm

METHODS = "none t delta cwcs-online cwhs-t best neural-cosine neural"
SPEAKER_COUNT, TEST_COUNT = 8, 64


def read_list(path):
    return dict(line.split(None, 1) for line in path.read_text().splitlines())


def overwrite_with_noise(path):
    write_audio(Path(path), np.random.default_rng(list(str(path)[-30:].encode())).normal(0, 0.01, 8000))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Data directories with one recording for each target and pool model, and the ids of those without speech."""
    root = tmp_path_factory.mktemp("corpus")
    for prefix, roles in (("target", ["enroll", *["test"] * 8]), ("other", ["cohort", "background"])):
        folder_tree(root / prefix, SPEAKER_COUNT, sessions=0, recordings=len(roles), seconds=1.0, prefix=prefix)
        for role in set(roles):
            paths = [path for path in sorted(root.glob(f"{prefix}/*/*")) if roles[int(path.stem[4:]) - 1] == role]
            write_lines(root / role / "wav.scp", [f"{path.parent.name}-{path.stem} {path}" for path in paths])
            write_lines(
                root / role / "utt2spk", [f"{path.parent.name}-{path.stem} {path.parent.name}" for path in paths]
            )
    targets, tests = read_list(root / "enroll/utt2spk"), read_list(root / "test/utt2spk")
    write_lines(root / "enroll/model2utt", [f"{speaker} {name}" for name, speaker in targets.items()])
    pairs = [(model, test, speaker) for model in targets.values() for test, speaker in tests.items()]
    write_lines(root / "trials", [f"{model} {test} {int(model == speaker)}" for model, test, speaker in pairs])
    write_lines(root / "groups", [f"{name} {'first' if name == 'target01' else 'others'}" for name in targets.values()])
    ids = {
        "test": "target01-take2",
        "enroll": "target08-take1",
        "cohort": "other03-take1",
        "background": "other04-take2",
    }
    for role, name in ids.items():
        overwrite_with_noise(read_list(root / role / "wav.scp")[name])
    return root, ids


@pytest.fixture(scope="module")
def options(corpus):
    root, _ = corpus
    model = write_tiny_model(root / "tiny.onnx")
    groups = ["--by", root / "groups", "--by-side=test"]
    return [*data_options(root), *TINY_UBM, "--model", model, "--methods", METHODS, "--sweep-sizes=2", *groups]


@pytest.fixture(scope="module")
def finished(options, tmp_path_factory):
    exp = tmp_path_factory.mktemp("finished")
    recipe("custom", *options, exp)
    return exp


def read_table(path):
    with path.open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def test_every_method_rejects_trials_without_speech(finished):
    rows = results(finished)
    assert list(rows) == METHODS.split()
    for row in rows.values():
        assert (int(row["num_target"]), int(row["num_nontarget"])) == (TEST_COUNT, TEST_COUNT * (SPEAKER_COUNT - 1))
        assert (row["no_speech_tests"], row["no_speech_models"], row["skipped_trials"]) == ("1", "1", "0")
        assert int(row["rejected_trials"]) == TEST_COUNT + SPEAKER_COUNT - 1
        assert float(row["min_dcf"]) >= 9 / TEST_COUNT - 1e-6
    sweep = read_table(finished / "sweeps.tsv")
    assert sweep and all(float(point["min_dcf_raw"]) >= 0.1 * 9 / TEST_COUNT - 1e-6 for point in sweep)


def test_report_counts_by_group_and_names_recordings(finished, corpus):
    counts = {(row["group"], row["no_speech_tests"]) for row in read_table(finished / "groups.tsv")}
    assert counts == {("first", "1"), ("others", "0")}
    page = (finished / "report.html").read_text(encoding="utf-8")
    assert "tests without speech" in page and all(name in page for name in corpus[1].values())


def test_scores_and_calibration_equal_those_without_these_trials(finished, options, corpus, here):
    lines = (corpus[0] / "trials").read_text().splitlines()
    remaining = [line for line in lines if not line.startswith("target08") and corpus[1]["test"] not in line]
    exp = shutil.copytree(finished, here / "exp")
    options = drop_options(options, "--trials")
    recipe("custom", *options, "--trials", write_lines(here / "trials", remaining), "--sweep=false", exp)
    assert results(exp)["neural"]["rejected_trials"] == "0"
    for name in ("gmm/norm/delta.h5", "gmm/norm/cwhs-t.h5", "best/norm/as.h5", "neural/norm/learned.h5"):
        assert_same_scores(scores(exp / name), scores(finished / name))
    expected, actual = (Archive(directory / "system/calibration.h5") for directory in (exp, finished))
    assert actual.content_id == expected.content_id


def test_rerun_redoes_nothing_and_still_names_recordings(finished, options, corpus, here):
    exp = shutil.copytree(finished, here / "exp")
    before = written(exp)
    log = recipe("custom", *options, "--cmd", "false", exp).stderr
    assert not redone(exp, before) and results(exp) == results(finished)
    assert all(name in log for name in corpus[1].values())


def test_folder_recipe_runs_in_shards_and_stops_at_damaged_file(here):
    folder_tree(here / "audio", 12, recordings=3, seconds=1.0)
    svnorm("prepare-data folder audio split")
    test, path = next(iter(read_list(here / "split/test/wav.scp").items()))
    overwrite_with_noise(path)
    arguments = [*TINY_UBM, "--methods=none", "--system=none", "--nj=2", "audio", "exp"]
    assert test in recipe("folder", *arguments).stderr
    assert results(here / "exp")["none"]["no_speech_tests"] == "1"
    Path(path).write_bytes(Path(path).read_bytes()[:9000])
    assert "truncated" in recipe("folder", *arguments, status=1).stderr
