"""A file's audio tracks follow the rules for channels."""

import numpy as np
import pytest
import soxr

from svnorm.errors import InputError
from svnorm.io.audio import read_audio
from tests.corpora.trees import speech, write_audio
from tests.io.codings import encode_tracks
from tests.io.test_whole_audio import assert_whole

FIRST, SECOND = speech("ann", 1, 4), speech("bob", 1, 4)


@pytest.fixture(params=[("mp4", "aac"), ("ogg", "libopus"), ("matroska", "flac"), ("mpegts", "aac")], ids=str)
def write_tracks(request, tmp_path):
    def write_file(*tracks):
        (tmp_path / "audio").write_bytes(encode_tracks(tracks, *request.param))
        return tmp_path / "audio"

    return write_file


def test_two_speakers_on_two_tracks_require_a_channel(write_tracks):
    path = write_tracks((FIRST, 8000), (SECOND, 8000))
    with pytest.raises(InputError, match="--channel 1 or 2"):
        read_audio(path)
    assert_whole(read_audio(path, 1), FIRST)
    assert_whole(read_audio(path, 2), SECOND)
    with pytest.raises(InputError, match="no channel 3"):
        read_audio(path, 3)


def test_silent_track_is_skipped(write_tracks):
    assert_whole(read_audio(write_tracks((np.zeros(8000), 8000), (FIRST, 8000))), FIRST)


def test_one_speaker_on_two_tracks_keeps_the_chosen_sample_rate(write_tracks):
    audio = read_audio(write_tracks((soxr.resample(FIRST, 8000, 16000), 16000), (FIRST, 8000)))
    assert audio.rate >= 16000
    assert_whole(audio, FIRST)


def test_mono_recording_ignores_the_channel_option(tmp_path):
    np.testing.assert_array_equal(read_audio(write_audio(tmp_path / "mono.wav", FIRST), 2).samples, FIRST)
