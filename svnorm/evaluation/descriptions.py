"""Say in a report's words what made a system's scores, and what was fitted on their labels."""

from svnorm.tables.scores import PairScores

_BACK_END_NAMES = {"ubm": "GMM-UBM", "gmm": "GMM-UBM", "plda": "PLDA"}


def describe_back_end(name: str) -> str:
    """Return the display name for a back end's registry name, or for the space of its scores, which starts with one."""
    prefix = name.partition("-")[0]
    return _BACK_END_NAMES.get(prefix, prefix)


def describe_fitting(scores: PairScores) -> str | None:
    """Return what svnorm fitted on the labels of these trials, or None for scores that it did not compute."""
    notes = scores.notes
    if notes.get("cross_fitted"):
        return f"{'calibration' if notes.get('calibrated') else 'offset'} (cross-fitted)"
    if notes.get("calibrated") and "cross_fitted" not in notes:  # A calibration file does not record its trials.
        return "unknown (given calibration)"
    return "nothing" if scores.space or notes else None
