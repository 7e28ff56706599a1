"""Neural embeddings and `compare`, beside sherpa-onnx with the same model."""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile

from svnorm.frontend.neural import filterbank
from svnorm.frontend.neural.embedder import Embedder
from svnorm.frontend.neural.network import Network
from svnorm.io.features import read_embeddings
from tests.bench.timing import check, make, run
from tests.support import MODEL

PEER = f"sherpa/bin/python '{Path(__file__).with_name('sherpa_script.py')}' '{MODEL}' sherpa.npy"


def wideband(bench, minutes):
    """A data directory of libriwide as WAV."""
    folder = Path(f"wide{minutes}")
    if not (folder / "wav.scp").exists():
        folder.mkdir(exist_ok=True)
        lines, seconds = [], 0
        for path in sorted((bench.data.parent / "libriwide").glob("audio/*/*"))[::3]:
            samples, rate = soundfile.read(path, dtype="int16")
            soundfile.write(folder / f"{path.stem}.wav", samples, rate)
            lines.append(f"{path.stem} {folder}/{path.stem}.wav\n")
            seconds += len(samples) / rate
            if seconds >= 60 * minutes:
                break
        (folder / "wav.scp").write_text("".join(sorted(lines)))
    return folder


def cosines(first, second):
    return np.vecdot(first, second) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


def on_the_peers_terms(paths):
    """sherpa-onnx keeps the pauses, centres its frames, ends its filters at 7,600 Hz, and mispools a last part."""
    length = 800 * filterbank.HOP  # The model pools 200 frames at a time.
    clips = [samples[:length] for path in paths[:60] if len(samples := soundfile.read(path, dtype="int16")[0]) > length]
    names = [f"clip{number}.wav" for number in range(len(clips))]
    for name, clip in zip(names, clips, strict=True):
        soundfile.write(name, clip, filterbank.RATE)
    run(f"{PEER} {' '.join(names)}")
    embedder, margin = Embedder(Network(MODEL.read_bytes(), "the model")), (filterbank.WINDOW - filterbank.HOP) // 2
    edges = np.linspace(*np.log1p(np.array([filterbank.LOWEST_FREQUENCY, 7600]) / 700), filterbank.BANDS + 2)
    with (
        patch.object(filterbank, "_band_edges", lambda: edges),
        patch.object(filterbank, "_filters", filterbank._filters.__wrapped__),
    ):
        ours = [embedder.embed(np.pad(clip, margin, "symmetric"), filterbank.RATE, None).vector for clip in clips]
    return cosines(np.array(ours), np.load("sherpa.npy"))


def beside_sherpa(bench):
    if not Path("sherpa").exists():  # It brings an onnxruntime of its own.
        run(f"'{sys.executable}' -m venv sherpa; sherpa/bin/pip install sherpa-onnx soundfile numpy")
    print(
        "sherpa-onnx", run("sherpa/bin/python -c 'import sherpa_onnx; print(sherpa_onnx.__version__)'").output.strip()
    )
    folder, extract = wideband(bench, 40), "svnorm extract-embeddings --overwrite --model"
    paths = (folder / "wav.scp").read_text().split()[1::2]
    make("float32.h5", f"svnorm fetch-model --precision float32 --model '{MODEL}'")
    peer, ours, two, floats = bench.race(
        f"{PEER} {' '.join(paths)}",
        f"{extract} '{MODEL}' {folder} wide.h5",
        f"{extract} '{MODEL}' --num-threads 2 {folder} wide.h5",
        f"{extract} float32.h5 {folder} wide_floats.h5",
    )
    print(f"40 minutes: sherpa-onnx {peer}; svnorm {ours}: {peer.seconds / ours.seconds:.2f} x")
    print(f"two threads {two}: {ours.seconds / two.seconds:.2f} x; in float32 {floats}")
    mine, exact = (read_embeddings([Path(name)]).vectors for name in ("wide.h5", "wide_floats.h5"))
    check("1 - mean cosine with float32", 1 - cosines(mine, exact).mean(), 0.005)
    check("1 - least cosine with float32", 1 - cosines(mine, exact).min(), 0.02)
    check("1 - mean cosine with sherpa-onnx", 1 - cosines(mine, np.load("sherpa.npy")).mean(), 0.15)
    check("1 - least cosine with it, on its own terms", 1 - on_the_peers_terms(paths).min(), 0.02)

    pair = " ".join(paths[:2])
    for _ in range(2):  # The first race warms the caches.
        peer, ours = bench.race(f"{PEER} {pair}", f"svnorm compare --model '{MODEL}' {pair}")
    print(f"compare: sherpa-onnx {peer}; svnorm {ours}: {ours.seconds / peer.seconds:.2f} x its time")
    check("1 - cosine with sherpa-onnx on the pair", 1 - cosines(mine[:2], np.load("sherpa.npy")).min(), 0.15)
