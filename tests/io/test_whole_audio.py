"""A file is read to its end, or named as truncated or damaged."""

import io
import struct
import sys

import numpy as np
import pytest
import soxr
from scipy.signal import correlate

from svnorm.errors import InputError
from svnorm.io.audio import read_audio, read_header, read_source
from svnorm.io.spool import seekable
from tests.corpora.trees import speech
from tests.io.codings import CODINGS, by_ffmpeg, by_sndfile

SAMPLES = speech("ann", 1, 4)
HALVES = np.split(SAMPLES, 2)
AWKWARD = [
    "chained.ogg",
    "from_a_browser.webm",
    "joined.mp3",
    "one_side_dead.flac",
    "size_never_written.wav",
    "two_microphones.flac",
    "unknown_length.flac",
    "variable_rate_no_header.mp3",
]


@pytest.fixture
def read(tmp_path):
    def read_content(content):
        (tmp_path / "audio").write_bytes(content)
        audio, header = read_audio(tmp_path / "audio"), read_header(tmp_path / "audio")
        if header:
            assert header.rate == audio.rate
            assert header.seconds == pytest.approx(len(audio.samples) / audio.rate, abs=0.01)
        return audio

    return read_content


@pytest.fixture(params=["path", "standard input", "command"])
def read_by_each_route(request, monkeypatch):
    def read_file(path):
        if request.param == "command":
            return read_source(f"cat {path.name} |", path.parent, None, True)
        if request.param == "path":
            return read_audio(path)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(path.read_bytes()))))
        with seekable(type(path)("-")) as copy:
            return read_audio(copy)

    return read_file


def assert_whole(audio, expected=SAMPLES, rate=8000, slack=0.45):
    """Lossy coders add a little silence, so the first and last seconds are looked for."""
    samples = soxr.resample(audio.samples, audio.rate, rate)
    assert -0.01 <= (len(samples) - len(expected)) / rate <= slack
    for second in (expected[:rate].astype(float), expected[-rate:-80].astype(float)):
        start = np.argmax(correlate(samples, second, "valid"))
        assert np.corrcoef(samples[start : start + len(second)], second)[0, 1] > 0.7


def patched(content, position, new):
    return content[:position] + new + content[position + len(new) :]


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_files_hold_the_plain_speech(shared, read_by_each_route, name):
    plain = read_audio(shared / "awkward/plain.wav")
    assert_whole(read_by_each_route(shared / "awkward" / name), plain.samples, plain.rate, slack=0.05)


@pytest.mark.parametrize("name", ["half.mp3", "half.ogg", "half.opus"])
def test_awkward_files_that_are_cut_short_are_named(shared, read_by_each_route, name):
    with pytest.raises(InputError, match="is truncated:"):
        read_by_each_route(shared / "awkward/cut_short" / name)


@pytest.mark.parametrize("coding", CODINGS)
def test_a_file_is_read_whole_alone_or_joined_to_another(read, coding):
    assert_whole(read(CODINGS[coding](SAMPLES)))
    assert_whole(read(b"".join(map(CODINGS[coding], HALVES))))


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("share", [0.31, 0.93])
def test_a_cut_is_named_as_truncation(read, coding, share):
    content = CODINGS[coding](SAMPLES)
    with pytest.raises(InputError, match="audio is truncated"):
        read(content[: int(share * len(content))])


@pytest.mark.parametrize(
    "coding", ["flac", "live flac", "vorbis", "opus", "mp3", "live mp3", "aac", "m4a", "live m4a", "webm", "live webm"]
)
def test_damage_in_the_middle_is_named(read, coding):
    content = CODINGS[coding](SAMPLES)
    with pytest.raises(InputError, match="damaged"):
        read(patched(content, len(content) // 2, bytes(900)))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda half: by_sndfile(half, "OGG", "VORBIS"), lambda half: by_sndfile(half, "OGG", "OPUS", 16000)),
        (lambda half: by_sndfile(half, "MP3"), lambda half: by_sndfile(np.c_[half, half] / 32768, "MP3", rate=16000)),
        (CODINGS["live mp3"], lambda half: by_ffmpeg(half, "mp3", "libmp3lame", 16000, True, id3v2_version="0")),
    ],
)
def test_a_change_of_rate_gives_the_lower_one(read, first, second):
    audio = read(first(HALVES[0]) + second(soxr.resample(HALVES[1], 8000, 16000)))
    assert audio.rate == 8000
    assert_whole(audio)


@pytest.mark.parametrize(
    ("coding", "marker", "distance", "size_format"),
    [
        ("wav", b"data", 4, "<I"),
        ("float wav", b"data", 4, "<I"),
        ("gsm wav", b"data", 4, "<I"),
        ("rf64", b"ds64", 16, "<Q"),
        ("w64", b"data", 16, "<Q"),
        ("aiff", b"SSND", 4, ">I"),
        ("caf", b"data", 4, ">Q"),
        ("au", b".snd", 8, ">I"),
    ],
)
@pytest.mark.parametrize("size", [0, 1300, -1])
def test_a_size_that_is_missing_or_stale_is_not_trusted(read, coding, marker, distance, size_format, size):
    content = CODINGS[coding](SAMPLES)
    field = struct.pack(size_format, size % 256 ** struct.calcsize(size_format))
    stale = patched(content, content.index(marker) + distance, field)
    np.testing.assert_array_equal(read(stale).samples, read(content).samples)


@pytest.mark.parametrize(
    "trailer",
    [b"LIST\4\0\0\0INFO", b"cue \3\0\0\0abc\0id3 \2\0\0\0ab", b"LIST\x40\0\0\0INF", b"TAG" + b"a" * 125, bytes(500)],
)
def test_what_follows_the_audio_of_a_wav_is_not_taken_for_more(read, trailer):
    np.testing.assert_array_equal(read(CODINGS["wav"](SAMPLES) + trailer).samples, SAMPLES)


@pytest.mark.parametrize("count", [0, 5000])
def test_a_flac_count_that_is_missing_or_stale_is_not_trusted(read, count):
    content = patched(CODINGS["flac"](SAMPLES), 22, count.to_bytes(4))
    np.testing.assert_array_equal(read(content).samples, SAMPLES)


@pytest.mark.parametrize("coding", ["flac", "live flac", "vorbis", "mp3", "live mp3", "aac", "webm", "m4a"])
def test_a_tag_at_the_end_is_no_damage(read, coding):
    assert_whole(read(CODINGS[coding](SAMPLES) + b"TAG" + b"a" * 125))


def test_a_tag_need_not_be_utf_8(read):
    content = CODINGS["m4a"](SAMPLES)
    assert_whole(read(patched(content, content.index(b"SoundHandler"), b"\xe9")))


@pytest.mark.parametrize("coding", ["flac", "live mp3"])
def test_frames_within_a_tag_are_not_audio(read, coding):
    picture = CODINGS["mp3"](SAMPLES)[:1024]
    assert_whole(read(b"ID3\3\0\0\0\0\x08\0" + picture + CODINGS[coding](SAMPLES)))


def test_an_mp3_that_lacks_whole_frames_is_truncated(read):
    content = by_ffmpeg(SAMPLES, "mp3", "libmp3lame")
    header = content[-72:-68]
    assert header.startswith(b"\xff\xe3")
    with pytest.raises(InputError, match=r"truncated: it has \d+ of its \d+ frames"):
        read(content[: -10 * 72])


@pytest.mark.parametrize("coding", ["vorbis", "opus"])
def test_a_missing_ogg_page_is_named(read, coding):
    pages = CODINGS[coding](np.tile(SAMPLES, 3)).split(b"OggS")
    with pytest.raises(InputError, match="truncated: its last Ogg page"):
        read(b"OggS".join(pages[:-1]))
    with pytest.raises(InputError, match="damaged: an Ogg page is missing"):
        read(b"OggS".join(pages[:-2] + pages[-1:]))


def with_checksum(page):
    crc = 0
    for byte in patched(page, 22, bytes(4)):
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x104C11DB7 if crc >> 31 else 0)
    return patched(page, 22, crc.to_bytes(4, "little"))


@pytest.mark.parametrize("marked", [[], [3], [3, -1]])
def test_a_voice_message_may_mark_its_last_page_wrongly(read, marked):
    content = CODINGS["opus"](SAMPLES).replace(b"libopus 1", b"libopus u")
    pages = [b"OggS" + page for page in content.split(b"OggS")[1:]]
    pages[-1] = patched(pages[-1], 5, b"\0")
    for number in marked:
        pages[number] = patched(pages[number], 5, b"\4")
    assert_whole(read(b"".join(map(with_checksum, pages))))


@pytest.mark.parametrize(("container", "codec"), [("caf", "alac"), ("ipod", "alac"), ("matroska", "flac")])
def test_lossless_codings_that_only_ffmpeg_reads_are_exact(read, container, codec):
    np.testing.assert_array_equal(read(by_ffmpeg(SAMPLES, container, codec)).samples, SAMPLES)


def test_a_cut_is_named_in_wma_and_in_m4a_with_its_index_first(read, tmp_path):
    wma = by_ffmpeg(SAMPLES, "asf", "wmav2")
    assert len(read(wma).samples) == pytest.approx(len(SAMPLES), abs=1024)
    m4a = by_ffmpeg(SAMPLES, "mp4", "aac", movflags="empty_moov")
    for content in (wma, m4a):
        with pytest.raises(InputError, match="is truncated:"):
            read(content[: len(content) // 2])
