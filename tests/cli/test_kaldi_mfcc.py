"""The dialect of an extract-feats --config file: Kaldi's or svnorm's."""

from pathlib import Path

import kaldi_native_fbank
import numpy as np
import pytest

from svnorm.io.archive import Archive
from tests.corpora.trees import speech, write_audio, write_lines
from tests.support import ROOT, invoke, refusal, svnorm

# Every option of Kaldi 5.5's compute-mfcc-feats but --config and --help, with its default.
KALDI_OPTIONS = """
--allow-downsample=false --allow-upsample=false --blackman-coeff=0.42 --cepstral-lifter=22 --channel=-1
--debug-mel=false --dither=1 --energy-floor=0 --frame-length=25 --frame-shift=10 --high-freq=0 --htk-compat=false
--low-freq=20 --max-feature-vectors=-1 --min-duration=0 --num-ceps=13 --num-mel-bins=23 --output-format=kaldi
--preemphasis-coefficient=0.97 --raw-energy=true --remove-dc-offset=true --round-to-power-of-two=true
--sample-frequency=16000 --snip-edges=true --subtract-mean=false --use-energy=true --utt2spk= --vtln-high=-500
--vtln-low=100 --vtln-map= --vtln-warp=1 --window-type=povey --write-utt2dur= --print-args=true --verbose=0
"""
KALDI_DEFAULTS = "--sample-frequency=16000 --num-mel-bins=23 --low-freq=20 --high-freq=0 --num-ceps=12"


@pytest.fixture(autouse=True)
def data_directories(here):
    channels = [speech(speaker, 0, 1, rate=16000, wideband=True) for speaker in ("ann", "bob")]
    for name, samples in (("mono", channels[0]), ("stereo", np.column_stack(channels))):
        write_audio(here / f"{name}.wav", samples, 16000)
        write_lines(here / name / "wav.scp", [f"a {name}.wav"])


def extract_features(options, data="mono"):
    svnorm("extract-feats --overwrite --no-vad", options, data, "feats.h5")
    archive = Archive(Path("feats.h5"))
    return archive.details["feature_settings"], archive.read("frames").tolist()


def write_config(lines, name="mfcc.conf"):
    return f"--config {write_lines(Path(name), lines.split())}"


def test_kaldi_dialect_has_kaldi_defaults():
    details, _ = extract_features(write_config("--snip-edges=true") + " --delta-order 0")
    reference = kaldi_native_fbank.MfccOptions()
    frames, mel_bank = reference.frame_opts, reference.mel_opts
    expected = {
        "sample_frequency": frames.samp_freq,
        "frame_length": frames.frame_length_ms,
        "frame_shift": frames.frame_shift_ms,
        "preemphasis_coefficient": frames.preemph_coeff,
        "num_mel_bins": mel_bank.num_bins,
        "low_freq": mel_bank.low_freq,
        "high_freq": mel_bank.high_freq,
        "cepstral_lifter": reference.cepstral_lifter,
        "use_energy": reference.use_energy,
        "dimension": reference.num_ceps,
    }
    assert {name: details[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("lines", "data", "equivalent"),
    [
        (KALDI_OPTIONS, "mono", ""),
        ("--dither=0 --channel=1", "stereo", "--channel 2"),
        ("--channel=0", "stereo", "--channel 1"),
        ("--config-dialect=kaldi --channel=1 --num-ceps=20", "stereo", "--channel 2 --num-ceps 19"),
        ("--num-mel-bins=30 --num-ceps=30 --use-energy=F", "mono", "--num-mel-bins 30 --num-ceps 29 --no-use-energy"),
        ("--snip-edges --sample-frequency=8000.0#telephone", "mono", "--sample-frequency 8000"),
    ],
    ids=["every-option", "channel-1", "channel-0", "declared", "all-cepstra", "kaldi-syntax"],
)
def test_kaldi_dialect_has_kaldi_meanings(lines, data, equivalent):
    defaults = write_config(f"{KALDI_DEFAULTS} --norm-means=true", "svnorm.conf")
    assert extract_features(write_config(lines), data) == extract_features(f"{defaults} {equivalent}", data)


def test_command_line_keeps_svnorm_meanings_beside_kaldi_file():
    actual = extract_features(write_config("--dither=0 --channel=1") + " --channel 1", "stereo")
    assert actual == extract_features(KALDI_DEFAULTS)


def test_unsupported_kaldi_defaults_are_named():
    warnings = invoke("extract-feats", write_config("--dither=0.00 --vtln-warp=1.0"), "mono feats.h5").stderr
    assert "--window-type=povey is not honoured" in warnings
    assert "dither" not in warnings and "vtln" not in warnings


@pytest.mark.parametrize(
    ("name", "lines", "option"),
    [
        ("my_mfcc.conf", "--use-energy=false", "--sample-frequency"),
        ("options", "--channel=1", "--channel"),
        ("options", "--snip-edges=false --norm-vars=true", "--sample-frequency"),
    ],
)
def test_ambiguous_dialect_is_refused(name, lines, option):
    config = write_config(lines, name)
    message = refusal("extract-feats", config, "mono feats.h5")
    assert "ambiguous" in message and option in message and "--config-dialect=kaldi" in message
    assert extract_features(f"{config} --config-dialect svnorm")[0]["sample_frequency"] == 8000


@pytest.mark.parametrize("lines", ["--use-energy=false", "--channel=1"])
def test_mfcc_conf_with_only_shared_options_is_in_kaldi_dialect(lines):
    config = write_config(lines)
    actual = extract_features(config)
    assert actual[0]["sample_frequency"] == 16000 and actual == extract_features(f"{config} --config-dialect kaldi")


def test_ambiguous_dialect_is_accepted_where_both_agree():
    config = write_config("--sample-frequency=8000 --num-mel-bins=26 --low-freq=200 --high-freq=3700", "my_mfcc.conf")
    assert extract_features(f"{config} --num-ceps 19") == extract_features("")


@pytest.mark.parametrize(("name", "lines"), [("mfcc.conf", "--num-ceps=5 --rasta=true"), ("options", "--num-ceps=5")])
def test_svnorm_dialect_equals_command_line(name, lines):
    assert extract_features(write_config(lines, name)) == extract_features(lines)


@pytest.mark.parametrize("path", sorted(ROOT.glob("conf/*.conf")), ids=lambda path: path.stem)
def test_shipped_files_are_in_svnorm_dialect(path):
    lines = [line for line in path.read_text().splitlines() if line.startswith("--")]
    assert extract_features(f"--config {path.stem}") == extract_features(" ".join(lines))
