"""Speaker verification and cohort score normalization. The Python interface is `svnorm.api`."""

import os

__version__ = "0.3.0"

# Both libraries read these on import, when onnxruntime also stores a device id. Child processes inherit them.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
