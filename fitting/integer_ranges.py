"""Measures how large the values inside the default model get, so that it can run on 8-bit integers.

Usage: python -m fitting.integer_ranges DATA MODEL.onnx
DATA holds libritel and libriwide. Only their cohorts are used, whose speakers are in no trial.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from svnorm.frontend.neural.campplus import FACTS, fingerprint, weights_of
from svnorm.frontend.neural.embedder import Embedder
from svnorm.frontend.neural.network import Network
from svnorm.frontend.speech.detector import find_speech
from svnorm.io.audio import read_source
from svnorm.io.datadir import read_data_dir

RECORDINGS = 20  # of each corpus


class Watched(Network):
    """It notes the largest input, and the extreme outputs, of every convolution."""

    def __init__(self, model):
        self.ranges = []
        nodes = [node for node in model.graph.node if node.op_type == "Conv"]
        self._ends = [(node.input[0], node.output[0]) for node in nodes]
        self._names = sorted({name for ends in self._ends for name in ends})
        exported = model.SerializeToString()
        model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, self._names))
        self._opened = onnxruntime.InferenceSession(model.SerializeToString())
        super().__init__(exported, "the model", precision="float32")
        self.ranges.clear()

    def __call__(self, features):
        values = dict(zip(self._names, self._opened.run(self._names, {"x": features[None]}), strict=True))
        self.ranges.append(
            [(values[before].max(), values[after].min(), values[after].max()) for before, after in self._ends]
        )
        return super().__call__(features)


def main(data, path):
    model = onnx.load(path)
    shapes, total = fingerprint([*weights_of(model, "Conv"), *weights_of(model, "BatchNormalization")])
    network = Watched(model)
    for corpus in (Path(data, "libritel"), Path(data, "libriwide")):
        sources = sorted(read_data_dir(corpus / "cohort").wav_scp.values())
        for source in sources[:: len(sources) // RECORDINGS]:
            audio = read_source(source, corpus, None, False)
            Embedder(network).embed(audio.samples, audio.rate, find_speech(audio.samples, audio.rate))
    ranges = [[float(f"{value:.3g}") for value in own] for own in np.mean(network.ranges, axis=0)]
    Path(FACTS).write_text(json.dumps({"shapes": shapes, "total": round(total, 4), "ranges": ranges}) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
