import gzip
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from svnorm.corpora.voices import Voice
from svnorm.io.features import read_features
from tests.support import invoke, refusal, svnorm

pytestmark = pytest.mark.usefixtures("here")
LEFT, RIGHT = (Voice.of(name, "f").record("take", 2.0, 8000) for name in ("left", "right"))
LEFT, RIGHT = (np.asarray(side / np.abs(side).max() / 2, np.float32) for side in (LEFT, RIGHT))


def write(name, samples, rate=8000, subtype="FLOAT"):
    soundfile.write(name, samples, rate, subtype)


def lists(**files):
    Path("data").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("data", name.replace("_", ".")).write_bytes(text if isinstance(text, bytes) else text.encode())


def extracted(options=""):
    svnorm("extract-feats", options, "data feats.h5")
    features = read_features([Path("feats.h5")])
    return {name: features.read([row]) for row, name in enumerate(features.roster.ids)}


def test_segments_equal_the_same_stretches_as_files():
    write("call.wav", LEFT)
    write("early.wav", LEFT[:6000])
    write("late.wav", LEFT[8000:])
    lists(wav_scp="a early.wav\nb late.wav\n")
    expected = extracted()
    lists(wav_scp="call call.wav\n", segments="b call 1.0 -1\na call 0 0.75\n")
    np.testing.assert_equal(extracted(), expected)
    lists(segments="a call 1 9\n")
    assert "past the recording's end" in refusal("extract-feats data feats.h5")


def test_a_channel_must_be_chosen():
    write("both.wav", np.column_stack([LEFT, RIGHT]))
    write("right.wav", RIGHT)
    lists(wav_scp="a right.wav\n")
    expected = extracted()
    lists(wav_scp="a both.wav\n")
    assert "--channel" in refusal("extract-feats data feats.h5")
    assert "no channel 3" in refusal("extract-feats --channel 3 data feats.h5")
    np.testing.assert_equal(extracted("--channel 2"), expected)
    lists(reco2channel="a B\n")
    np.testing.assert_equal(extracted(), expected)


def test_other_rates_and_codings_give_the_same_features():
    write("plain.wav", LEFT)
    write("fast.wav", soxr.resample(LEFT, 8000, 44100), 44100, "PCM_24")
    write("slow.wav", LEFT, 4000)
    lists(wav_scp="plain plain.wav\nfast fast.wav\n")
    found = extracted("--no-vad --no-norm-means --high-freq 3400")
    assert np.abs(found["fast"] - found["plain"]).mean() < 0.02 * found["plain"].std()
    lists(wav_scp="slow slow.wav\n")
    assert "4000 Hz is too low" in refusal("extract-feats data feats.h5")


def test_one_run_names_every_bad_file():
    for name, samples in {"good": LEFT, "zeros": 0 * LEFT, "brief": LEFT[:40], "nan": LEFT * np.nan}.items():
        write(f"{name}.wav", samples)
    Path("cut.wav").write_bytes(Path("good.wav").read_bytes()[:9000])
    reasons = {"zeros": "silent", "brief": "too short", "nan": "NaN", "cut": "truncated", "gone": "does not exist"}
    lists(wav_scp="".join(f"{name} {name}.wav\n" for name in ["good", *reasons]))
    lines = refusal("extract-feats data feats.h5").splitlines()
    assert all(any(f"{name}:" in line and why in line for line in lines) for name, why in reasons.items())
    assert not Path("feats.h5").exists()
    warnings = invoke("extract-feats --skip-bad data feats.h5").stderr
    assert "warning: skipped 3 of 6" in warnings and "warning: 2 of 6 utterances hold no speech" in warnings
    assert list(extracted("--skip-bad")) == ["good"]
    Path("good.wav").unlink()
    assert "6 of 6" in refusal("extract-feats --skip-bad data feats.h5")


def test_commands_run_only_when_allowed():
    write("a.wav", LEFT)
    lists(wav_scp="a touch ran; cat a.wav |\n")
    assert "--allow-commands" in refusal("extract-feats data feats.h5")
    assert not Path("ran").exists()
    assert list(extracted("--allow-commands")) == ["a"]


def test_lists_as_people_save_them_give_the_same_archive():
    write("one take é.wav", LEFT)
    write("b.wav", RIGHT)
    lists(wav_scp="a one take é.wav\nb b.wav\n", utt2spk="a x\nb y\n", spk2gender="x f\ny m\n")
    svnorm("extract-feats data clean.h5")
    lists(
        wav_scp='\ufeffb\tb.wav \r\n\r\n# a note\r\na  "one take é.wav"',
        utt2spk=gzip.compress(b"b y\ra\tx\r"),
        spk2gender="y Male\r\nx F\r\n",
    )
    svnorm("extract-feats data messy.h5")
    clean, messy = (svnorm("info", name).splitlines()[2] for name in ("clean.h5", "messy.h5"))
    assert clean == messy
    assert clean.startswith("content_id")


@pytest.mark.parametrize(
    "text",
    [
        "--num-ceps=5\n--use-energy=false\n",
        "\ufeff# mine\r\n\r\n\t--NUM_CEPS = 5  # five\r\n--use-energy=False",
        "--num-ceps '5'\n--no-use-energy\n",
    ],
)
def test_option_files_as_people_save_them(text):
    write("a.wav", LEFT)
    lists(wav_scp="a a.wav\n")
    Path("conf").write_bytes(text.encode())
    assert extracted("--config conf")["a"].shape[1] == 10
    assert extracted("--num-ceps 7 --config conf")["a"].shape[1] == 14
    assert extracted("--config conf --use-energy=true")["a"].shape[1] == 12


def test_the_command_line_turns_off_a_flag_of_the_option_file():
    write("a.wav", LEFT)
    lists(wav_scp="a cat a.wav |\n")
    Path("conf").write_text("--allow-commands\n")
    assert list(extracted("--config conf")) == ["a"]
    assert "--allow-commands" in refusal("extract-feats --config conf --allow-commands=false data feats.h5")


@pytest.mark.parametrize("line", ["--num-cepz=5", "num-ceps=5", "--num-ceps=five", "--vad=perhaps", "--config=conf"])
def test_a_bad_option_is_named_by_its_line(line):
    Path("conf").write_text(f"--rasta\n{line}\n")
    assert "conf, line 2" in refusal("extract-feats --config conf data feats.h5")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"wav_scp": "", "utt2spk": "a x\n"}, "have no audio"),
        ({"wav_scp": "a a.wav\n", "spk2utt": "x a\ny a\n"}, "several speakers"),
        ({"utt2spk": "a x\n"}, "no wav.scp"),
        ({"wav_scp": "a a.wav\n", "utt2spk": ""}, "utt2spk is empty"),
        ({"wav_scp": "a a.wav\n", "segments": "\n"}, "segments is empty"),
    ],
)
def test_lists_that_do_not_make_a_data_directory(files, reason):
    lists(**files)
    assert reason in refusal("extract-feats data feats.h5")
