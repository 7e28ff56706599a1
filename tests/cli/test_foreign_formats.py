"""Keys, scores and embeddings as ASVspoof, WeSpeaker and SIDEKIT write them."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from svnorm.io.features import read_embeddings
from tests.corpora.trees import write_lines
from tests.recipes.running import recipe, results
from tests.support import refusal, svnorm

LABELS = ["spoof", "spoof", "target", "nontarget", "spoof", "nontarget"] * 5
SCORES = np.random.default_rng(0).normal([label != "nontarget" for label in LABELS]).round(4)
ROWS = [
    {"pair": f"LA_{index % 4} LA_E_{index}", "score": score, "label": label}
    | {"attack": "A07" if label == "spoof" else "bonafide"}
    for index, (label, score) in enumerate(zip(LABELS, SCORES, strict=True))
]
BONA_FIDE_ROWS = [row for row in ROWS if row["label"] != "spoof"]
ASVSPOOF_2021 = "{pair} alaw tx {attack} {label} notrim eval"


def write_rows(name, template, rows=ROWS):
    return write_lines(Path(name), map(template.format_map, rows))


def compute_metrics(*arguments):
    return json.loads(svnorm("compute-eer --json", *arguments))


@pytest.fixture
def expected(here):
    write_rows("scores", "{pair} {score}")
    return compute_metrics(write_rows("bona_fide", "{pair} {score} {label}", BONA_FIDE_ROWS))


@pytest.mark.parametrize("template", [ASVSPOOF_2021, "{pair} {attack} {label}", "{pair} {label}"])
def test_ignored_label_is_left_out_of_key_and_counted(expected, template):
    write_rows("key", template)
    error = refusal("compute-eer scores key")
    assert "line 1: unknown label 'spoof'" in error and "--ignore-label" in error
    assert compute_metrics("--ignore-label SPOOF scores key") == expected | {"ignored_trials": 15}
    assert svnorm("compute-eer --ignore-label spoof scores key").split()[-3:] == ["ignored", "trials", "15"]


@pytest.mark.parametrize("template", ["{pair} {score} {label}", "{score} {label}"])
@pytest.mark.parametrize("labels", [("target", "nontarget", "replay"), ("1", "0", "2"), ("1", "0", "-1")])
def test_any_third_label_of_scores_can_be_ignored(expected, template, labels):
    renamed = dict(zip(("target", "nontarget", "spoof"), labels, strict=True))
    write_rows("labeled", template, [row | {"label": renamed[row["label"]]} for row in ROWS])
    assert compute_metrics(f"--ignore-label={labels[2]} labeled") == expected | {"ignored_trials": 15}


def test_ignored_count_reaches_archives_and_reports(expected, here):
    write_rows("key", ASVSPOOF_2021)
    svnorm("copy-list --trials --ignore-label spoof key key.h5")
    assert compute_metrics("scores key.h5") == expected | {"ignored_trials": 15}
    svnorm("report --trials key --ignore-label spoof none=scores report")
    recipe("scores", "--scores=scores", "--trials=key", "--ignore-label=spoof", "--methods=none", "exp")
    for directory in ("report", "exp"):
        row = results(here / directory)["none"]
        assert (row["ignored_trials"], row["num_target"], row["num_nontarget"]) == ("15", "5", "10")


def test_errors_name_original_line_numbers_after_ignoring(here):
    write_lines(here / "key", ["a w spoof", "a x target", "a y spoof", "a x nontarget"])
    assert "line 4: model 'a' on 'x' is on line 2" in refusal("copy-list --trials --ignore-label spoof key -")
    write_lines(here / "key", ["a w spoof", "a y spoof"])
    assert "leaves out all 2 lines" in refusal("copy-list --trials --ignore-label spoof key -")


def test_wespeaker_as_norm_scores_are_read(expected):
    write_rows("wespeaker", "{pair} {score} {label} 21.3071 19.8843 0.2114 0.1873", BONA_FIDE_ROWS)
    assert compute_metrics("wespeaker") == compute_metrics("scores wespeaker") == expected


def write_stat_server(vectors, component_count):
    with h5py.File("statserver.h5", "w") as file:
        file["modelset"], file["segset"] = np.array([b"ann", b"ann", b"bob"]), np.array([b"u0", b"u1", b"u2"])
        file["start"] = file["stop"] = np.full(3, -1, np.int32)
        file["stat0"], file["stat1"] = np.ones((3, component_count), np.float32), vectors


def test_sidekit_stat_server_is_imported(here):
    vectors = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)
    write_stat_server(vectors, component_count=1)
    svnorm("import-embeddings statserver.h5 embeddings.h5")
    embeddings = read_embeddings([Path("embeddings.h5")])
    assert list(embeddings.roster.ids) == ["u0", "u1", "u2"] and np.array_equal(embeddings.vectors, vectors)
    write_stat_server(vectors, component_count=4)
    assert "Baum-Welch statistics" in refusal("import-embeddings statserver.h5 statistics.h5")


def test_saved_asvspoof_key_gives_eer(shared):
    metrics = compute_metrics("--ignore-label spoof", shared / "saved/asvspoof.scores", shared / "saved/asvspoof.key")
    assert (metrics["eer_percent"], metrics["ignored_trials"]) == (pytest.approx(20), 20)


def test_saved_stat_server_gives_eight_embeddings(here, shared):
    svnorm("import-embeddings", shared / "saved/sidekit_statserver.h5", "embeddings.h5")
    assert read_embeddings([Path("embeddings.h5")]).vectors.shape == (8, 16)
