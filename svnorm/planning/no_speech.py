"""Notes that name an experiment's recordings without speech, for its log and its report."""

from collections.abc import Sequence
from pathlib import Path

from svnorm.errors import some
from svnorm.io.no_speech import read_no_speech

MAX_NAMED_IDS = 50

# Each note, and the archives of a back end's directory that it is read from.
_NOTES = {
    "Tests without speech, whose trials count as rejections": ("feats_test.h5", "test.h5"),
    "Enrollment recordings without speech, which are left out": ("feats_enroll.h5", "enroll.h5"),
    "Targets without any speech to enroll on, whose trials count as rejections": ("targets.h5",),
    "Cohort recordings without speech, which are left out": ("feats_cohort.h5", "cohort.h5"),
    "Background recordings without speech, which are left out": ("feats_background.h5",),
}


def describe_no_speech(directories: Sequence[Path]) -> list[str]:
    """Return a note for each role that has recordings without speech in any of the back ends' `directories`."""
    notes = []
    for title, names in _NOTES.items():
        paths = [directory / name for directory in directories for name in names]
        if ids := list(read_no_speech(filter(Path.exists, paths)).ids):
            notes.append(f"{title} ({len(ids)}): {some(ids, MAX_NAMED_IDS)}.")
    return notes
