"""Record the default model's float32 outputs for the probe inputs, by which svnorm recognizes other exports of it.

Usage: python -m fitting.reference_outputs MODEL.onnx
"""

import hashlib
import json
import sys
from pathlib import Path

import onnxruntime

from svnorm.frontend.neural.recognition import PROBE_AMPLITUDES, REFERENCE_FILE, build_probe_input


def main(model_path):
    content = Path(model_path).read_bytes()
    session = onnxruntime.InferenceSession(content)
    outputs = {}
    for frame_count in PROBE_AMPLITUDES:
        ((embedding,),) = session.run(None, {"x": build_probe_input(frame_count)[None]})
        outputs[frame_count] = [round(value, 6) for value in embedding.tolist()]
    reference = {"sha256": hashlib.sha256(content).hexdigest(), "outputs": outputs}
    Path(REFERENCE_FILE).write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
