import numpy as np
import pytest

from svnorm.errors import InputError
from svnorm.io.audio import Header, read_audio, read_header
from tests.corpora.trees import speech, write_audio
from tests.io.codings import by_sndfile

SAMPLES = speech("ann", 1, 1)
PCM = [b"sample_n_bytes -i 2", b"sample_byte_format -s2 10"]
COUNT = b"sample_count -i %d" % len(SAMPLES)


def write_sphere(path, lines, audio=None, padding=b" ", size=1024):
    common = [b"NIST_1A", b"%7d" % size, b"channel_count -i 1", b"sample_rate -i 8000"]
    header = b"\n".join([*common, *lines, b"end_head\n"]).ljust(size, padding)
    path.write_bytes(header + (audio or SAMPLES.astype(">i2").tobytes()))
    return path


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        ([COUNT, *PCM], {"padding": b"\xe9"}),
        ([b"; a comment", COUNT, b";sample_rate -i 16000", *PCM], {}),
        ([COUNT + b" ; a comment", PCM[0], PCM[1] + b";big-endian"], {}),
        ([COUNT, *PCM, b"speaker_id -s4 Ren\xe9"], {"size": 16384}),
        ([b"sample_count -i 100", *PCM], {}),
        (PCM, {}),
    ],
)
def test_headers_as_corpora_have_them_are_read(tmp_path, lines, options):
    path = write_sphere(tmp_path / "a.sph", lines, **options)
    np.testing.assert_array_equal(read_audio(path).samples, SAMPLES)
    assert read_header(path) == Header(8000, 1, 1.0)


@pytest.mark.parametrize(
    "lines",
    [
        [b"sample_coding -s4 ulaw", b"sample_byte_format -s2 01"],
        [b"sample_coding -s4 ulaw", b"sample_byte_format -s6 mu-law"],
        [b"sample_coding -s6 mu-law", b"sample_byte_format -s2 10"],
        [b"sample_byte_format -s6 mu-law"],
    ],
)
def test_mu_law_is_read_by_any_of_its_names(tmp_path, lines):
    path = write_sphere(tmp_path / "a.sph", [COUNT, b"sample_n_bytes -i 1", *lines], by_sndfile(SAMPLES, "RAW", "ULAW"))
    expected = read_audio(write_audio(tmp_path / "b.sph", SAMPLES, coding="ulaw"))
    np.testing.assert_array_equal(read_audio(path).samples, expected.samples)


@pytest.mark.parametrize(
    ("coding", "audio", "named"),
    [
        (b"pcm,embedded-shorten-v1.09", b"ajkg\1", "shorten version 1"),
        (b"pcm,embedded-shorten-v2.00", b"ajkg\1", "shorten version 1"),
        (b"pcm,embedded-wavpack-1.0", b"\1\2\3", "wavpack"),
    ],
)
def test_a_coding_that_cannot_be_read_is_not_called_damage(tmp_path, coding, audio, named):
    path = write_sphere(tmp_path / "a.sph", [COUNT, *PCM, b"sample_coding -s%d %s" % (len(coding), coding)], audio)
    with pytest.raises(InputError, match=f"is SPHERE with .*{named}.*sph2pipe"):
        read_audio(path)


def test_shorten_is_read_whatever_follows_end_head(shared, tmp_path):
    original = shared / "sphere/123_1ulaw_shn.sph"
    content = original.read_bytes()
    (tmp_path / "a.sph").write_bytes(content[:1020] + b"\xff" * 4 + content[1024:])
    np.testing.assert_array_equal(read_audio(tmp_path / "a.sph").samples, read_audio(original).samples)
