import pytest

from svnorm.corpora.writing import write_corpus
from svnorm.io.datadir import DataDir, Segment, read_data_dir
from tests.corpora.kaldi_rules import assert_kaldi_accepts
from tests.corpora.outputs import lists_of
from tests.corpora.trees import speech, write_audio, write_lines
from tests.support import invoke, refusal, svnorm

PLAIN = DataDir({"a1": "ann", "b1": "bob"}, {"a1": "a.wav", "b1": "b.wav"}, {"ann": "f", "bob": "m"})
CUT = DataDir({"c1": "cy"}, {"call": "c.sph"}, {"cy": "f"}, {"c1": Segment("call", 1, 2)}, {"call": 2}, {"7": ["c1"]})


@pytest.fixture(autouse=True)
def directories(here):
    write_corpus(here / "plain", {".": PLAIN})
    write_corpus(here / "cut", {".": CUT})


def test_combining_keeps_what_each_directory_implies(here):
    svnorm("subset-data --gender F plain cut plain out")
    assert read_data_dir(here / "out") == DataDir(
        {"a1": "ann", "c1": "cy"},
        {"a1": "a.wav", "call": "c.sph"},
        {"ann": "f", "cy": "f"},
        {"a1": Segment("a1"), "c1": Segment("call", 1, 2)},
        {"call": 2},
        {"ann": ["a1"], "7": ["c1"]},
    )
    svnorm("subset-data --speakers", write_lines(here / "list", ["bob m"]), "--overwrite plain out")
    assert read_data_dir(here / "out") == PLAIN.subset(["b1"])


def test_refusals_lose_nothing(here):
    write_corpus(here / "clash", {".": DataDir({"a1": "ann"}, {"a1": "other.wav"})})
    write_corpus(here / "silent", {".": DataDir({"e1": "eve"}, {})})
    write_lines(here / "notes/list", ["ann", "eve"])
    before = lists_of(here)
    assert "'a1' is 'other.wav' here" in refusal("subset-data plain clash out")
    assert "no wav.scp" in refusal("subset-data plain silent out")
    assert "1 of 2 speakers are not in the data: 'eve'" in refusal("subset-data --speakers notes/list plain out")
    assert "no gender" in refusal("subset-data --gender f clash out")
    assert "empty" in refusal("subset-data --gender m cut out")
    assert "also an input" in refusal("subset-data --gender f plain cut/../plain")
    assert "not a data directory" in refusal("subset-data plain notes")
    assert lists_of(here) == before


def test_kaldi_accepts_whole_files_among_segments_and_some_genders(here):
    write_audio(here / "a.wav", speech("ann", 1, 0.5))
    write_audio(here / "b.wav", speech("bob", 1, 0.25))
    write_lines(here / "plain/spk2gender", ["ann f", "stranger m"])
    assert "spk2gender is left out" in invoke("subset-data plain cut out").stderr
    assert_kaldi_accepts(here / "out")
    assert (
        read_data_dir(here / "out").segments
        == {"a1": Segment("a1", 0, 0.5), "b1": Segment("b1", 0, 0.25)} | CUT.segments
    )


def test_what_only_the_user_can_fix_for_kaldi_is_kept_and_named(here):
    write_lines(here / "cut/utt2spk", ["a0 cy"])
    write_lines(here / "cut/segments", ["a0 call 1 2 1"])
    for name in ("spk2utt", "model2utt"):
        (here / "cut" / name).unlink()
    message = invoke("subset-data plain cut out").stderr
    assert "'a0' sorts before 'a1'" in message and "2 segments end at -1" in message
    assert read_data_dir(here / "out").segments["a0"] == Segment("call", 1, 2, channel=2)
