from pathlib import Path

from tests.corpora.outputs import lists_of, speakers_of, trials_of, validate
from tests.support import invoke, refusal, svnorm


def test_the_demo_is_valid_says_that_it_is_synthetic_and_redoes_only_what_differs(tmp_path):
    assert "synthetic" in invoke("prepare-data demo", tmp_path).stderr
    validate(tmp_path)
    assert (len(speakers_of(tmp_path / "cohort")), sum(trials_of(tmp_path / "trials").values())) == (150, 120)
    before = lists_of(tmp_path)
    damaged, *others = sorted(tmp_path.glob("audio/*.wav"))
    damaged.write_bytes(b"RIFF")
    times = [path.stat().st_mtime_ns for path in others]
    svnorm("prepare-data demo", tmp_path)
    assert lists_of(tmp_path) == {**before, Path("audio", f"{damaged.name}.old1"): b"RIFF"}
    assert [path.stat().st_mtime_ns for path in others] == times


def test_a_folder_of_other_things_is_not_written_into(tmp_path):
    (tmp_path / "test").mkdir()
    (tmp_path / "test/notes.txt").write_text("mine")
    assert "'notes.txt'" in refusal("prepare-data demo", tmp_path)
    assert len(lists_of(tmp_path)) == 1
