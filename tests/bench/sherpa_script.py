"""Embeddings as a user of sherpa-onnx would script them. Arguments: the model, an output file, and recordings."""

import sys

import numpy as np
import sherpa_onnx
import soundfile

model, output, *paths = sys.argv[1:]
extractor = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(model, num_threads=1))
vectors = []
for path in paths:
    samples, rate = soundfile.read(path, dtype="float32")
    stream = extractor.create_stream()
    stream.accept_waveform(rate, samples)
    stream.input_finished()
    vectors.append(extractor.compute(stream))
np.save(output, vectors)
