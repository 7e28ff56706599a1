"""In a folder, svnorm replaces or deletes only what it wrote and nobody has changed."""

import csv
import shutil
from pathlib import Path

import pytest

from svnorm.io.ownership import RECORD, Records, files_under, record_files, write_files
from tests.corpora.outputs import lists_of
from tests.corpora.trees import folder_tree, write_lines
from tests.support import ROOT, invoke, svnorm

pytestmark = pytest.mark.usefixtures("here")


def foreign_files(folder):
    return [path for path in files_under(folder) if not Records().is_own(path)]


def test_added_edited_and_linked_files_are_foreign_in_a_copy_too():
    written = [write_lines(Path("a", name), ["ours"]) for name in ("kept", "sub/edited", "sub/linked")]
    record_files(written)
    assert foreign_files(Path("a")) == []
    shutil.copytree("a", "b")
    write_lines(Path("b/sub/edited"), ["mine"])
    write_lines(Path("b/added"), ["ours"])
    Path("b/sub/linked").unlink()
    Path("b/sub/linked").symlink_to("../kept")
    assert foreign_files(Path("b")) == [Path("b/added"), Path("b/sub/edited"), Path("b/sub/linked")]


def test_a_damaged_record_loses_nothing():
    write_files({Path("list"): b"first"})
    Path(RECORD).write_bytes(b'["list"\n\xff\n7\n')
    write_files({Path("list"): b"second"})
    write_files({Path("list"): b"third"})
    assert {path.name: path.read_bytes() for path in Path().glob("list*")} == {"list": b"third", "list.old1": b"first"}


def test_preparing_data_again_keeps_what_the_user_added_or_edited():
    audio = folder_tree(Path("audio"), speakers=14, recordings=3, seconds=1.0)
    svnorm("prepare-data folder", audio, "data")
    first = lists_of(Path("data"))
    for name in ("enroll/spk2gender", "test/utt2spk", "test/notes", "trials"):
        write_lines(Path("data", name), ["mine"])
    done = invoke("prepare-data folder", audio, "data")
    assert done.exit_code == 0 and "data/enroll/spk2gender.old1" in done.stderr
    kept = map(Path, ["enroll/spk2gender.old1", "test/utt2spk.old1", "test/notes", "trials.old1"])
    assert lists_of(Path("data")) == {**first, **dict.fromkeys(kept, b"mine\n")}


def test_a_report_keeps_the_users_files_and_writes_no_formula(monkeypatch):
    monkeypatch.setattr("svnorm.io.report.draw_figures", lambda _: [])
    stored, names = ROOT / "tests/stored/v1", ["=1+1", "+a", "-a", "@a"]
    for name in ("results.tsv", "figures/det-mine.pdf"):
        write_lines(Path("out", name), ["mine"])
    svnorm("report --sweep", stored / "sweep.h5", "--", *(Path(f"{name}={stored}/raw.h5") for name in names), "out")
    with Path("out/results.tsv").open() as table:
        assert [row["method"] for row in csv.DictReader(table, delimiter="\t")] == [f"'{name}" for name in names]
    svnorm("report", Path(f"none={stored}/raw.h5"), "out")
    assert foreign_files(Path("out")) == [Path("out/figures/det-mine.pdf"), Path("out/results.tsv.old1")]
    assert not Path("out/sweeps.tsv").exists()
