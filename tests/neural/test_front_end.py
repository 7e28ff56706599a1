import kaldi_native_fbank
import numpy as np
import onnx
import pytest
import soundfile
import soxr

from svnorm.errors import InputError
from svnorm.frontend.neural import embedder
from svnorm.frontend.neural.embedder import Embedder
from svnorm.frontend.neural.network import CAMPPLUS
from svnorm.io.networks import read_network
from svnorm.system.extractors.batch import BatchExtractor
from svnorm.system.extractors.registry import extractor_of
from tests.corpora.trees import speech
from tests.neural.tiny import projection, write_tiny_model
from tests.support import MODEL, svnorm


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def wideband(seconds=3.0):
    return speech("ann", 0, seconds, rate=16000, wideband=True).astype(np.float32)


@pytest.mark.parametrize(
    ("ports", "window", "gain"), [(("x", "embedding"), "povey", 1 / 32768), (("feats", "embs"), "hamming", 1)]
)
def test_each_family_gets_kaldis_filter_bank(tmp_path, ports, window, gain):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    options.mel_opts.high_freq = 0
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(16000, wideband() * gain)
    features = np.array([bank.get_frame(frame) for frame in range(bank.num_frames_ready)])
    expected = np.abs(features - features.mean(axis=0)).mean(axis=0) @ projection()
    found = Embedder(read_network(write_tiny_model(tmp_path / "m.onnx", ports))).embed(wideband(), 16000, None)
    np.testing.assert_allclose(found.vector, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("ports", "metadata", "reason"),
    [
        (("audio", "out"), {}, "does not say which features"),
        (("x", "embedding"), {"framework": "nemo"}, "comes from nemo"),
        (("x", "embedding"), {"framework": "3d-speaker", "sample_rate": "8000"}, "sample_rate 8000"),
    ],
)
def test_a_front_end_is_never_guessed(tmp_path, ports, metadata, reason):
    with pytest.raises(InputError, match=reason):
        read_network(write_tiny_model(tmp_path / "m.onnx", ports, **metadata))


def test_a_long_recording_reaches_the_network_in_pieces(tmp_path, monkeypatch):
    network, lengths = read_network(write_tiny_model(tmp_path / "m.onnx")), []
    monkeypatch.setattr(embedder, "PIECE_FRAMES", 100)
    monkeypatch.setattr(type(network), "__call__", lambda _, features: lengths.append(len(features)) or np.ones(24))
    assert Embedder(network).embed(wideband(), 16000, None).frames == sum(lengths) and max(lengths) <= 100


@pytest.mark.parametrize(("precision", "likeness"), [("float32", 0.9999), ("int8", 0.99)])
def test_the_default_model_gives_the_reference_embeddings(shared, tmp_path, precision, likeness):
    svnorm("fetch-model --model", MODEL, "--precision", precision, tmp_path / "model.h5")
    network = read_network(tmp_path / "model.h5")
    samples = soundfile.read(shared / "awkward/plain.wav", dtype="int16")[0]
    references = np.load(MODEL.with_name("reference.npz"))
    assert (network.id, network.precision) == (CAMPPLUS, precision) and references.files
    for length, expected in references.items():
        assert cosine(Embedder(network).embed(samples[: int(length)], 16000, None).vector, expected.ravel()) > likeness


def test_a_tuned_copy_of_the_default_model_is_another_model_and_runs_as_exported(shared, tmp_path):
    model = onnx.load(MODEL)
    tensor = next(tensor for tensor in model.graph.initializer if len(tensor.dims) == 3)
    tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor) * 1.1, tensor.name))
    onnx.save(model, tmp_path / "tuned.onnx")
    network = read_network(tmp_path / "tuned.onnx")
    assert network.id != CAMPPLUS and network.precision == "float32"


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
def test_telephone_speech_is_known_at_any_rate(shared, rate):
    extract = BatchExtractor(extractor_of(MODEL), speech_detector=True)
    samples = soundfile.read(shared / "awkward/plain.wav", dtype="float32")[0] * 32768
    narrow = soxr.resample(samples, 16000, 8000)
    found = extract(soxr.resample(narrow, 8000, rate).round(), rate)
    assert found.bandwidth == 4000 and extract(samples, 16000).bandwidth > 6000
    assert cosine(found.rows[0], extract(narrow, 8000).rows[0]) > 0.99
