"""The scripts that fit the shipped parameters. Run them with `python -m fitting.NAME`."""

import svnorm  # noqa: F401  It disables telemetry, which must precede a script's import of onnxruntime.
