import numpy as np
import pytest

from svnorm.corpora.settings import fit_cohort_sizes, fit_num_gauss, is_wideband
from svnorm.io.audio import Audio
from tests.corpora.trees import speech, write_audio, write_lines
from tests.support import refusal, svnorm


def settings(*words):
    return {name: int(value) for name, value in (line.split("=") for line in svnorm("fit-settings", *words).split())}


def directory(path, count, rate, wideband):
    files = [
        write_audio(path / f"{n}.wav", speech("ann", n, 1, rate=rate, wideband=wideband), rate) for n in range(count)
    ]
    write_lines(path / "wav.scp", [f"{file.stem} {file}" for file in files])


def test_the_rate_is_wide_only_if_every_directory_is(here):
    directory(here / "wide", 40, 16000, True)
    directory(here / "studio", 2, 44100, True)
    directory(here / "telephone", 4, 16000, False)
    (here / "wide/1.wav").write_bytes(b"damaged")
    assert settings("--cohort wide studio")["sample_frequency"] == 16000
    assert settings("--cohort wide telephone")["sample_frequency"] == 8000
    write_audio(here / "wide/0.wav", speech("ann", 0, 1))  # not among those that are decoded
    assert settings("--cohort wide")["sample_frequency"] == 8000


def test_a_tone_above_the_telephone_band_is_not_speech():
    tone = 2000 * np.sin(2 * np.pi * 6800 / 16000 * np.arange(32000))
    assert not is_wideband(Audio(speech("ann", 0, 2, rate=16000) + tone, 16000))


def test_libritel_gets_the_reference_settings(shared):
    root = shared / "libritel"
    found = settings("--audio-root", root, "--background", root / "background", "--cohort", root / "cohort")
    assert found == {
        "sample_frequency": 8000,
        "num_gauss": 512,
        "cohort_size": 30,
        "num_clusters": 10,
        "top": 100,
        "embedding_top": 50,
        "pool_size": 251,
    }


def test_segments_give_the_duration(here):
    write_lines(here / "data/wav.scp", ["call absent.wav"])
    write_lines(here / "data/segments", ["a call 0 300", "b call 5000 5300"])
    assert settings("--cohort data")["num_gauss"] == 64


@pytest.mark.parametrize(("seconds", "size"), [(0, 16), (600, 64), (4320, 512), (1e7, 512)])
def test_num_gauss(seconds, size):
    assert fit_num_gauss(seconds) == size


@pytest.mark.parametrize(("pool", "sizes"), [(2, [2, 2, 2]), (6, [3, 2, 6]), (19, [9, 6, 19]), (50, [25, 10, 20])])
def test_cohort_sizes(pool, sizes):
    assert list(fit_cohort_sizes(pool).values()) == [*sizes, pool, pool]


def test_without_audio_only_the_pool_counts(here):
    write_lines(here / "pool/utt2spk", [f"u{n} s{n % 8}" for n in range(50)])
    assert settings("--no-audio --cohort pool") == {
        "cohort_size": 4,
        "num_clusters": 2,
        "top": 8,
        "embedding_top": 8,
        "pool_size": 8,
    }
    write_lines(here / "pool/utt2spk", ["u1 s", "u2 s"])
    assert "at least 2" in refusal("fit-settings --no-audio --cohort pool")
