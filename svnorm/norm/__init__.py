"""Score normalization."""
