import shlex
import sys

import kaldi_native_io
import numpy as np
import pytest

from svnorm.errors import InputError
from svnorm.io.audio import audio_path, read_source
from svnorm.io.datadir import read_data_dir
from svnorm.io.extraction import Extraction
from svnorm.parallel import Shard
from tests.corpora.trees import speech, write_audio, write_lines

VOICES = {"ann": speech("ann", 1, 2), "bob": speech("bob", 1, 2)}


@pytest.fixture
def ark_sources(here):
    with kaldi_native_io.WaveWriter("ark,scp:wav.ark,wav.scp") as writer:
        for name, samples in VOICES.items():
            matrix = kaldi_native_io.FloatMatrix(samples[None].astype(np.float32))
            writer.write(name, kaldi_native_io.WaveData(8000, matrix))
    return read_data_dir(here).wav_scp


def test_each_entry_of_a_kaldi_wav_ark_is_read_alone(here, ark_sources):
    for name, samples in VOICES.items():
        assert audio_path(ark_sources[name], here) == here / "wav.ark"
        np.testing.assert_array_equal(read_source(ark_sources[name], here, None, False).samples, samples)


def test_a_bad_ark_or_offset_is_named(here, ark_sources):
    (here / "wav.ark").write_bytes((here / "wav.ark").read_bytes()[:-1000])
    problems = {
        ark_sources["bob"]: r"wav.ark:\d+ is truncated",
        "wav.ark:5": "no WAV file at byte 5",
        f"wav.ark:{10**30}": "no WAV file at byte",
        "gone.ark:4": "gone.ark does not exist",
    }
    for source, problem in problems.items():
        with pytest.raises(InputError, match=problem):
            read_source(source, here, None, False)


def test_a_file_whose_name_ends_like_an_offset_is_still_a_file(tmp_path):
    write_audio(tmp_path / "call 12:30", VOICES["ann"])
    np.testing.assert_array_equal(read_source("call 12:30", tmp_path, None, False).samples, VOICES["ann"])


ENDLESS_PYTHON = shlex.join([sys.executable, "-c", "import os\nwhile True: os.write(1, bytes(4096))"])


@pytest.mark.parametrize(
    "command",
    [
        "cat a.wav /dev/zero | head -c SIZE",
        "cat a.wav /dev/zero | cat | head -c SIZE # a comment",
        "(cat a.wav /dev/zero | head -c SIZE) | cat",
        f"(cat a.wav; {ENDLESS_PYTHON}) | head -c SIZE",
    ],
    ids=["signal", "two signals", "nested", "error message"],
)
def test_the_last_stage_may_stop_reading_early(tmp_path, command):
    size = write_audio(tmp_path / "a.wav", VOICES["ann"]).stat().st_size
    audio = read_source(f"{command.replace('SIZE', str(size))} |", tmp_path, None, True)
    np.testing.assert_array_equal(audio.samples, VOICES["ann"])


@pytest.mark.parametrize(
    "command",
    [
        "(exit 3) | cat - a.wav /dev/zero | head -c 99999",
        "(cat a.wav; exit 3) | cat",
        "cat a.wav /dev/zero | (head -c 99999; exit 3)",
        "cat a.wav; exit 3",
    ],
)
def test_a_real_failure_of_any_stage_is_an_error(tmp_path, command):
    write_audio(tmp_path / "a.wav", VOICES["ann"])
    with pytest.raises(InputError, match="failed with status 3"):
        read_source(f"{command} |", tmp_path, None, True)


def test_each_segment_is_cut_from_its_own_channel(here):
    write_audio(here / "call.wav", np.stack(list(VOICES.values()), axis=1))
    write_lines(here / "wav.scp", ["call call.wav"])
    write_lines(here / "segments", ["a call 0 1 0", "b call 0 1 1", "c call 1 2 0", "d call 0 1 2"])
    extraction = Extraction(read_data_dir(here), front_end=lambda samples, rate: samples)
    cuts = dict(extraction.run(Shard(), threads=1))
    assert list(cuts) == ["a", "b", "c", "d"]
    np.testing.assert_array_equal(np.concatenate([cuts["a"], cuts["c"]]), VOICES["ann"])
    np.testing.assert_array_equal(cuts["b"], VOICES["bob"][:8000])
    assert "has no channel 3: it has 2" in str(cuts["d"])


def test_mono_recording_ignores_the_option_but_not_a_listed_channel(here):
    write_audio(here / "mono.wav", VOICES["ann"])
    write_lines(here / "wav.scp", ["listed mono.wav", "unlisted mono.wav"])
    write_lines(here / "reco2channel", ["listed 2"])
    extraction = Extraction(read_data_dir(here), front_end=lambda samples, rate: samples, channel=2)
    results = dict(extraction.run(Shard(), threads=1))
    np.testing.assert_array_equal(results["unlisted"], VOICES["ann"])
    assert isinstance(results["listed"], InputError) and "channel 2" in str(results["listed"])
