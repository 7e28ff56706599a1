import gzip
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svnorm.corpora.writing import write_corpus
from svnorm.errors import InputError
from svnorm.io.datadir import DataDir, Segment, read_data_dir
from tests.corpora.trees import write_lines

CLEAN = DataDir(
    {"007": "é", "a/1.wav": "NA"}, {"007": "my audio/a  b.wav", "a/1.wav": "cat b |"}, {"é": "f", "NA": "m"}
)
IDS = st.text('aB07é/=<>.-_"#', min_size=1, max_size=5).filter(lambda name: not name.startswith("#"))


@given(st.dictionaries(IDS, st.tuples(IDS, st.floats(0, 1e4), st.booleans()), min_size=1))
def test_what_is_written_reads_back_and_is_in_byte_order(rows):
    data = DataDir(
        {name: speaker for name, (speaker, _, _) in rows.items()},
        {speaker: f"{speaker} 1.wav" for speaker, _, _ in rows.values()},
        {speaker: "f" for speaker, _, _ in rows.values()},
        {name: Segment(who, start, start + 0.1 if ends else None) for name, (who, start, ends) in rows.items()},
        {speaker: 2 for speaker, _, _ in rows.values()},
        {"model": list(rows)},
    )
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder), {".": data})
        assert read_data_dir(Path(folder)) == data
        keys = [line.split()[0] for line in Path(folder, "utt2spk").read_bytes().splitlines()]
    assert keys == sorted(keys)


def test_lists_as_people_save_them_read_as_the_clean_ones(tmp_path):
    (tmp_path / "wav.scp").write_bytes("\ufeffa/1.wav\tcat b | \r\n\r\n# note\r\n 007  my audio/a  b.wav".encode())
    (tmp_path / "spk2utt.gz").write_bytes(gzip.compress("é 007\nNA\ta/1.wav\n".encode()))
    write_lines(tmp_path / "spk2gender", ["é F", "NA Male"])
    assert read_data_dir(tmp_path) == CLEAN


def test_without_utt2spk_each_utterance_is_its_own_speaker(tmp_path):
    write_lines(tmp_path / "wav.scp", ["a a.wav", "b b.wav"])
    assert read_data_dir(tmp_path).utt2spk == {"a": "a", "b": "b"}


def test_a_channel_column_in_segments_counts_from_0_and_comes_before_reco2channel(tmp_path):
    write_lines(tmp_path / "wav.scp", ["call call.wav"])
    write_lines(tmp_path / "segments", ["a call 0 1 0", "b call 0 -1 1", "c call 1 2"])
    write_lines(tmp_path / "reco2channel", ["call B"])
    data = read_data_dir(tmp_path)
    assert data.segment("b") == Segment("call", 0, None, channel=2)
    assert [data.channel(name) for name in "abc"] == [1, 2, 2]


def test_writing_again_leaves_no_list_of_the_old_directory(tmp_path):
    write_corpus(
        tmp_path, {".": DataDir({"u": "s"}, {"r": "r.wav"}, segments={"u": Segment("r")}, model2utt={"m": ["u"]})}
    )
    write_corpus(tmp_path, {".": CLEAN})
    assert read_data_dir(tmp_path) == CLEAN


@pytest.mark.parametrize(
    ("name", "lines", "problem"),
    [
        ("wav.scp", ["007 a.wav", "007 b.wav"], "line 2: '007' is listed twice"),
        ("wav.scp", ["007 a.wav"], "have no audio: 'a/1.wav'"),
        ("utt2spk", ["007 é"], "have no speaker"),
        ("utt2spk", ["007 two words"], "line 1: expected 'utterance speaker'"),
        ("spk2utt", ["NA 007"], "disagree about '007'"),
        ("spk2gender", ["é x"], "'é' has 'x'"),
        ("segments", ["007 007 2 1"], "runs from 2 to 1"),
        ("segments", ["007 007 0 nan"], "runs from 0 to nan"),
        ("segments", ["007 007 0 1 left"], "'007' has the channel 'left'"),
        ("segments", ["007 007 0 1 -1"], "'007' has the channel '-1'"),
        ("segments", ["007 007 0"], r"end \[channel\]', found '007 007 0'"),
        ("segments", ["007 gone 0 1"], "not in wav.scp: 'gone'"),
        ("reco2channel", ["007 left"], "has 'left'"),
        ("model2utt", ["m 007 gone"], "unknown: 'gone'"),
    ],
)
def test_a_bad_list_is_named_with_its_line_or_id(tmp_path, name, lines, problem):
    write_corpus(tmp_path, {".": CLEAN})
    write_lines(tmp_path / name, lines)
    with pytest.raises(InputError, match=problem):
        read_data_dir(tmp_path)


def test_an_empty_directory_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a data directory"):
        read_data_dir(tmp_path)
    (tmp_path / "wav.scp").touch()
    with pytest.raises(InputError, match="lists no utterances"):
        read_data_dir(tmp_path)
