"""Files as recorders, telephone systems and other toolkits save them."""

import gzip
import io
import struct

import av
import numpy as np
import pytest
import soxr

from svnorm.corpora.speaker_tree import recordings_by_folder
from svnorm.errors import InputError
from svnorm.io.audio import read_audio, read_source
from tests.io.codings import CODINGS, by_ffmpeg, by_sndfile
from tests.io.test_whole_audio import SAMPLES, assert_whole, patched, with_checksum

WIDEBAND = soxr.resample(SAMPLES, 8000, 16000)
HEADERLESS = {
    "call.ulaw": lambda: by_sndfile(SAMPLES, "RAW", "ULAW"),
    "call.ALAW": lambda: by_sndfile(SAMPLES, "RAW", "ALAW"),
    "call.sln": lambda: SAMPLES.astype("<i2").tobytes(),
    "call.sln16": lambda: WIDEBAND.astype("<i2").tobytes(),
    "call.g722": lambda: by_ffmpeg(WIDEBAND, "g722", "g722", 16000),
    "call.ulaw.gz": lambda: gzip.compress(by_sndfile(SAMPLES, "RAW", "ULAW")),
}
VIDEO_CONTAINERS = {
    "video.avi": lambda: by_ffmpeg(SAMPLES, "avi", "libmp3lame"),
    "broadcast.ts": lambda: by_ffmpeg(SAMPLES, "mpegts", "aac"),
    "camcorder.mts": lambda: by_ffmpeg(SAMPLES, "mpegts", "aac", mpegts_m2ts_mode="1"),
}


@pytest.fixture
def read_content(tmp_path):
    def write_and_read(content, name="audio"):
        (tmp_path / name).write_bytes(content)
        return read_audio(tmp_path / name)

    return write_and_read


@pytest.mark.parametrize(
    "name",
    [
        *("data_size_plus_44.wav", "timestamp_gaps.ogg", "codec_config_sample.m4a", "video.avi", "recording.ts"),
        *("call.ulaw", "call.alaw", "call.sln", "call.g722", "silent_first_track.mp4", "espnet_data/flac.ark:5"),
    ],
)
def test_saved_files_hold_the_reference_speech(shared, name):
    reference = soxr.resample(read_audio(shared / "awkward/plain.wav").samples, 16000, 8000)
    assert_whole(read_source(name, shared / "saved", None, False), reference, slack=0.1)


@pytest.mark.parametrize("name", HEADERLESS | VIDEO_CONTAINERS)
def test_telephony_and_video_formats_are_read(read_content, name):
    assert_whole(read_content((HEADERLESS | VIDEO_CONTAINERS)[name](), name))


def test_signature_overrides_a_headerless_suffix(read_content):
    assert read_content(by_sndfile(WIDEBAND, "WAV", rate=16000), "call.sln").rate == 16000


@pytest.mark.parametrize("name", VIDEO_CONTAINERS)
def test_truncated_video_container_is_refused(read_content, name):
    content = VIDEO_CONTAINERS[name]()
    with pytest.raises(InputError, match="is truncated:"):
        read_content(content[: len(content) // 2 + 1])


def test_damaged_transport_stream_is_refused(read_content):
    content = VIDEO_CONTAINERS["broadcast.ts"]()
    with pytest.raises(InputError, match="is damaged:"):
        read_content(patched(content, len(content) // 2, bytes(900)))


@pytest.mark.parametrize("excess", [8, 36, 44])
def test_wav_data_size_may_include_the_header(read_content, excess):
    content = patched(CODINGS["wav"](SAMPLES), 40, struct.pack("<I", 2 * len(SAMPLES) + excess))
    np.testing.assert_array_equal(read_content(content).samples, SAMPLES)
    with pytest.raises(InputError, match="is truncated:"):
        read_content(content[:-46])


@pytest.mark.parametrize("gap", [240, 48000])
def test_ogg_timestamps_may_have_gaps(read_content, gap):
    pages = [b"OggS" + page for page in CODINGS["opus"](SAMPLES).split(b"OggS")[1:]]
    for index in range(3, len(pages)):
        timestamp = int.from_bytes(pages[index][6:14], "little") + gap * (index - 2)
        pages[index] = with_checksum(patched(pages[index], 6, timestamp.to_bytes(8, "little")))
    assert_whole(read_content(b"".join(pages)))


def test_mp4_may_start_with_a_codec_configuration_sample(read_content):
    file = io.BytesIO()
    with av.open(io.BytesIO(CODINGS["m4a"](SAMPLES))) as source, av.open(file, "w", "ipod") as output:
        stream = output.add_stream_from_template(source.streams.audio[0])
        payloads = [stream.codec_context.extradata[:2], *(bytes(packet) for packet in source.demux() if packet.size)]
        for index, payload in enumerate(payloads):
            packet = av.Packet(payload)
            packet.stream, packet.time_base = stream, source.streams.audio[0].time_base
            packet.pts = packet.dts = 1024 * index
            output.mux(packet)
    assert_whole(read_content(file.getvalue()))


def test_kaldiio_audio_entries_are_read_by_offset(tmp_path):
    entry = CODINGS["flac"](SAMPLES)
    ark = b"".join(key + b" AUDIO\3" + len(entry).to_bytes(3, "little") + entry for key in (b"a", b"b"))
    (tmp_path / "audio.ark").write_bytes(ark[:-1])
    np.testing.assert_array_equal(read_source("audio.ark:2", tmp_path, None, False).samples, SAMPLES)
    with pytest.raises(InputError, match="truncated"):
        read_source(f"audio.ark:{len(ark) // 2 + 2}", tmp_path, None, False)


@pytest.mark.parametrize("sample_rate", [1, 100, 3_000_000])
def test_implausible_sample_rate_is_refused_from_the_header(read_content, monkeypatch, sample_rate):
    monkeypatch.delattr("soundfile.SoundFile.read")
    with pytest.raises(InputError, match=f"sample rate of {sample_rate:,} Hz"):
        read_content(by_sndfile(SAMPLES, "WAV", rate=sample_rate))


def test_directory_search_finds_exactly_what_can_be_read(tmp_path, capfd):
    audio = {f"{coding}.dat": encode(SAMPLES) for coding, encode in CODINGS.items()}
    audio |= {name: encode() for name, encode in (HEADERLESS | VIDEO_CONTAINERS).items()}
    audio |= {"no suffix": by_sndfile(SAMPLES, "VOC"), "take.gz": gzip.compress(CODINGS["wav"](SAMPLES))}
    video = io.BytesIO()
    with av.open(video, "w", "mov") as output:
        stream = output.add_stream("mpeg4", 1, width=16, height=16)
        output.mux(stream.encode(av.VideoFrame(16, 16, "yuv420p")) + stream.encode(None))
    other = {
        "transcript.txt": ("Good morning. " * 999).encode("utf-16"),
        "script.ts": b"export const speaker = 1;\n",
        "photo.webp": b"RIFF\x10\0\0\0WEBPVP8 \4\0\0\0abcd",
        "silent.mov": video.getvalue(),
        "trials.gz": gzip.compress(b"a b target\n"),
        "features.npy": np.random.default_rng(0).bytes(100_000),
    }
    (tmp_path / "speaker").mkdir()
    for name, content in (audio | other).items():
        (tmp_path / "speaker" / name).write_bytes(content)
    paths = recordings_by_folder(tmp_path)["speaker"]
    assert {path.name for path in paths} == set(audio)
    assert capfd.readouterr().err == ""
    for path in paths:
        assert_whole(read_audio(path))
