"""Count the listed trials that have no score, by cause."""

from collections.abc import Mapping, Sequence
from typing import Any

from svnorm.evaluation.text_table import Column
from svnorm.tables.trials import Trials

# The JSON and TSV key of each count, and its heading in tables.
COUNT_HEADINGS = {
    "skipped_trials": "skipped trials",
    "ignored_trials": "ignored trials",
    "no_speech_tests": "tests without speech",
    "no_speech_models": "models without speech",
    "rejected_trials": "trials without speech",
}


def count_unscored(trials: Trials) -> dict[str, int]:
    """Return a count for each key of `COUNT_HEADINGS`. `trials` must include the rejected ones."""
    return {"skipped_trials": trials.skipped, "ignored_trials": trials.ignored, **count_no_speech(trials)}


def count_no_speech(trials: Trials) -> dict[str, int]:
    """Count the tests and the models without speech that `trials` name, and the trials that have either."""
    is_any_marked = trials.models.no_speech.any() or trials.tests.no_speech.any()
    rejected = trials[trials.has_no_speech() if is_any_marked else slice(0)].compact()
    return {
        "no_speech_tests": int(rejected.tests.no_speech.sum()),
        "no_speech_models": int(rejected.models.no_speech.sum()),
        "rejected_trials": len(rejected),
    }


def build_count_columns(rows: Sequence[Mapping[str, Any]]) -> list[Column]:
    """Return a column for each count that is above zero in any row."""
    return [
        Column(heading, f"{{{key}}}") for key, heading in COUNT_HEADINGS.items() if any(row.get(key) for row in rows)
    ]
