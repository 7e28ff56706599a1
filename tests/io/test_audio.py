import re
import sys
import wave

import numpy as np
import pytest
import soundfile

from svnorm import limits
from svnorm.errors import InputError
from svnorm.io.audio import Header, read_audio, read_header, read_source
from tests.corpora.trees import speech, write_audio
from tests.io.codings import CODINGS
from tests.support import spawn

SAMPLES, OTHER = speech("ann", 1, 2), speech("bob", 1, 2)
SPHERES = [f"123_{n}{coding}_shn" for n in "12" for coding in ("pcbe", "pcle", "ulaw")] + ["123_2alaw"]


def truncated(path, folder):
    short = folder / f"short{path.suffix}"
    short.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return short


@pytest.mark.parametrize("name", SPHERES)
def test_sphere_decodes_to_exactly_its_wav(shared, name):
    with wave.open(str(shared / "sphere" / f"{name.removesuffix('_shn')}.wav")) as wav:
        rate, channels = wav.getframerate(), wav.getnchannels()
        expected = np.frombuffer(wav.readframes(wav.getnframes()), "<i2").reshape(-1, channels)
    path = shared / "sphere" / f"{name}.sph"
    assert read_header(path) == Header(rate, channels, len(expected) / rate)
    for channel in range(channels):
        audio = read_audio(path, channel + 1)
        assert audio.rate == rate
        np.testing.assert_array_equal(audio.samples, expected[:, channel])


@pytest.mark.parametrize("coding", ["wav", "flac", "sphere", "ulaw"])
def test_files_are_recognized_by_content(tmp_path, coding):
    audio = read_audio(write_audio(tmp_path / "é 1.WAV", SAMPLES, coding=coding))
    np.testing.assert_allclose(audio.samples, SAMPLES, *((0.04, 12) if coding == "ulaw" else (0, 0)))


@pytest.mark.parametrize("subtype", ["PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_coding_has_the_16_bit_scale(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", SAMPLES / 32768, 8000, subtype)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav").samples, SAMPLES, atol=0.01)


@pytest.mark.parametrize("coding", ["wav", "flac", "sphere", "ulaw"])
def test_truncation_is_an_error(tmp_path, coding):
    with pytest.raises(InputError, match=r"short\.\w+ is (truncated|damaged)"):
        read_audio(truncated(write_audio(tmp_path / f"a.{coding}", SAMPLES, coding=coding), tmp_path))


@pytest.mark.parametrize("name", ["123_1pcle_shn", "123_2ulaw_shn"])
def test_truncated_shorten_is_an_error(shared, tmp_path, name):
    with pytest.raises(InputError, match="truncated"):
        read_audio(truncated(shared / "sphere" / f"{name}.sph", tmp_path), 1)


def test_m4a_needs_no_program_and_has_the_same_scale(tmp_path, monkeypatch):
    path = tmp_path / "-a b:c.m4a"
    path.write_bytes(CODINGS["m4a"](SAMPLES))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert read_audio(path).samples[: len(SAMPLES)].std() == pytest.approx(SAMPLES.std(), rel=0.1)
    assert read_header(path) is None


def test_common_codings_do_not_import_ffmpeg(tmp_path):
    names = ["wav", "gsm wav", "flac", "sphere", "opus", "mp3"]
    for name in names:
        (tmp_path / name).write_bytes(CODINGS[name](SAMPLES))
    script = (
        "import pathlib, sys; from svnorm.io.audio import read_audio; "
        "print(len([read_audio(pathlib.Path(name)) for name in sys.argv[1:]]), 'av' in sys.modules)"
    )
    assert spawn(sys.executable, "-c", script, *(tmp_path / name for name in names)).stdout == "6 False\n"


@pytest.mark.parametrize(
    "playlist",
    ["ffconcat version 1.0\nfile a.wav\n", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.wav\n#EXT-X-ENDLIST\n"],
)
def test_a_playlist_is_not_followed(here, playlist):
    write_audio(here / "a.wav", SAMPLES)
    (here / "list.m3u8").write_text(playlist)
    with pytest.raises(InputError, match="not audio"):
        read_audio(here / "list.m3u8")


def test_two_speakers_need_a_channel_but_one_sound_does_not(tmp_path):
    call = write_audio(tmp_path / "call.wav", np.stack([SAMPLES, OTHER], axis=1))
    np.testing.assert_array_equal(read_audio(call, 2).samples, OTHER)
    with pytest.raises(InputError, match="--channel"):
        read_audio(call)
    with pytest.raises(InputError, match="no channel 3"):
        read_audio(call, 3)
    memo = write_audio(tmp_path / "memo.wav", np.stack([SAMPLES, SAMPLES // 2], axis=1))
    np.testing.assert_array_equal(read_audio(memo).samples, SAMPLES)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e38])
def test_samples_that_are_not_finite_are_refused(tmp_path, value):
    soundfile.write(tmp_path / "a.wav", np.array([0.1, value, 0.2]), 8000, "FLOAT")
    with pytest.raises(InputError, match="NaN or infinite"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("field", "value", "problem"),
    [
        (b"sample_count", b"99999999999", "over the limit"),
        (b"sample_count", b"-5", "damaged"),
        (b"sample_count", b"many", "damaged"),
        (b"sample_rate", b"0", "damaged"),
        (b"channel_count", b"0", "damaged"),
    ],
)
def test_an_impossible_sphere_header_is_refused(tmp_path, field, value, problem):
    path = write_audio(tmp_path / "a.sph", SAMPLES, coding="sphere")
    content = path.read_bytes()
    path.write_bytes(
        re.sub(field + rb" -i \d+", field + b" -i " + value, content[:1024])[:1024].ljust(1024) + content[1024:]
    )
    with pytest.raises(InputError, match=problem):
        read_audio(path)


@pytest.mark.parametrize("coding", ["wav", "flac", "live flac", "opus", "m4a"])
def test_a_recording_over_the_limit_is_refused(tmp_path, monkeypatch, coding):
    (tmp_path / "a").write_bytes(CODINGS[coding](SAMPLES))
    monkeypatch.setattr(limits, "RECORDING_SAMPLES", len(SAMPLES) // 2)
    with pytest.raises(InputError, match="over the limit of 12 hours"):
        read_audio(tmp_path / "a")


@pytest.mark.parametrize(
    ("name", "problem"), [("absent.wav", "does not exist"), ("empty.wav", "empty"), (".", "cannot read")]
)
def test_what_is_not_a_file_of_audio_is_named(tmp_path, name, problem):
    (tmp_path / "empty.wav").touch()
    with pytest.raises(InputError, match=problem):
        read_source(name, tmp_path, None, False)


def test_commands_run_only_when_allowed(tmp_path):
    write_audio(tmp_path / "a.sph", SAMPLES, coding="sphere")
    with pytest.raises(InputError, match="--allow-commands"):
        read_source("touch ran; cat a.sph |", tmp_path, None, False)
    assert not (tmp_path / "ran").exists()
    np.testing.assert_array_equal(read_source("cat a.sph |", tmp_path, None, True).samples, SAMPLES)
    with pytest.raises(InputError, match=r"status 1.*absent"):
        read_source("cat absent | cat |", tmp_path, None, True)
    with pytest.raises(InputError, match="not audio"):
        read_source("echo words |", tmp_path, None, True)


def test_a_wav_written_to_a_pipe_has_no_length_and_is_not_truncated(tmp_path):
    content = bytearray(write_audio(tmp_path / "a.wav", SAMPLES).read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_array_equal(read_source("cat a.wav |", tmp_path, None, True).samples, SAMPLES)
