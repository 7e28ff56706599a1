"""The tiny model with its weights in a separate file."""

import onnx

from tests.neural.tiny import write_tiny_model


def write_external_model(path, location):
    (path.parent / location).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.load(write_tiny_model(path)), path, save_as_external_data=True, location=location)
    return path
