"""Limits, well above real use, on what could exhaust the machine."""

from svnorm.errors import InputError

LINE_CHARACTERS = 1_000_000
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 4000, 1_000_000  # Resampling from a far lower rate would exhaust memory.
RECORDING_HOURS = 12
RECORDING_SAMPLES = 1_000_000_000  # all channels together
FEATURE_VALUE = 1e9  # far larger ones overflow single precision when they are squared and summed
CELLS_IN_MEMORY = 1_000_000_000
CELLS_IN_ARCHIVE = 10_000_000_000


def check_matrix_size(rows: int, columns: int, limit: int, advice: str) -> None:
    if rows * columns > limit:
        raise InputError(f"a matrix of {rows:,} x {columns:,} is over the limit of {limit:,} cells. {advice}")
