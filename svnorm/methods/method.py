"""What the catalogue says of a method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from svnorm.cohorts.selection import Chooser, Selection
from svnorm.errors import InputError
from svnorm.norm.formulas import Formula


@dataclass(frozen=True)
class CohortRule:
    """A way to choose each claimant's cohort. `needs` names files of `layout.Folder`."""

    name: str
    prepare: Callable[[Selection], Chooser]
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Method:
    name: str
    family: str  # the panel of the figures that it is drawn in
    summary: str
    formula: Formula
    cohort: CohortRule | None = None
    sweep: Literal["", "size", "top", "delta", "share"] = ""  # the setting that the report varies
    back_ends: tuple[str, ...] = ()  # the only ones that it works on, if not all
    in_all: bool = True  # whether a recipe runs it without being asked

    delta: Literal["", "tuned", "paper"] = ""  # where a recipe takes the offset from
    own_cohort_size: bool = False  # It has a recipe's --z-cohort-size.
    keeps_best_half: bool = False  # Its cohort is twice the size, and each test uses the half that scores highest.
    models_from_cohort: bool = False  # The cohort is no yardstick, but what each model is adapted from.
    folder: str = ""  # of a recipe's own chain of features and models for it, if it does not share the baseline's
    runs: str = ""  # the method that it is, in that folder
    top: int | None = None  # in place of a recipe's --top
    source: str = ""  # of a user's own method: FILE.py:FUNCTION
    checksum: str = ""  # of that file

    def __str__(self) -> str:
        """It goes into job ids, so that an edit of a user's method makes its results stale."""
        return self.name + self.checksum

    @property
    def argument(self) -> str:
        """How a command line names it."""
        return self.source or self.plain_name

    @property
    def plain_name(self) -> str:
        """Without regard to the folder that it runs in."""
        return self.runs or self.name

    @property
    def is_calibration(self) -> bool:
        """Whether its formula gives only statistics, which a calibration then weighs."""
        return "calibration" in self.formula.options

    @property
    def normalizes_by_cohort(self) -> bool:
        return self.cohort is not None and not self.models_from_cohort

    @property
    def needs_clusters(self) -> bool:
        return "clusters" in (*self.formula.needs, *(self.cohort.needs if self.cohort else ()))

    def works_on(self, back_end: str) -> bool:
        return not self.back_ends or back_end in self.back_ends

    def check_back_end(self, back_end: str) -> None:
        if not self.works_on(back_end):
            raise InputError(
                f"{self.name} works only on {' or '.join(self.back_ends)} models, and these are {back_end}"
            )
