"""The frames of many utterances, end to end in one matrix that may stay on disk."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svnorm.arrays import Floats, Ints, Sliceable
from svnorm.errors import InputError
from svnorm.tables.roster import Roster


@dataclass(frozen=True, eq=False)
class Features:
    roster: Roster
    frames: Sliceable  # (frames, dimension), float32
    starts: Ints  # Each utterance's first row in `frames`.
    settings: Mapping[str, Any]
    source: str = "the features"

    @classmethod
    def consecutive(cls, roster: Roster, frames: Sliceable, settings: Mapping[str, Any], source: str) -> "Features":
        return cls(roster, frames, np.cumsum(roster.frames) - roster.frames, settings, source)

    @property
    def dimension(self) -> int:
        return self.frames.shape[1]

    def __len__(self) -> int:
        return len(self.roster)

    def __getitem__(self, utterances: Any) -> "Features":
        return replace(self, roster=self.roster[utterances], starts=self.starts[utterances])

    def read(self, utterances: Any) -> Floats:
        """The frames of some utterances, with one read for each run that lies together."""
        starts = self.starts[utterances]
        ends = starts + self.roster.frames[utterances]
        breaks = np.flatnonzero(starts[1:] != ends[:-1])
        run_starts = starts[np.append(0, breaks + 1)]
        run_ends = ends[np.append(breaks, -1)]
        parts = [self.frames[start:end] for start, end in zip(run_starts, run_ends, strict=True)]
        return np.ascontiguousarray(parts[0]) if len(parts) == 1 else np.concatenate(parts)

    def check_settings(self, expected: Mapping[str, Any], owner: str) -> None:
        """A setting of None goes with any value."""
        names = {**expected, **self.settings}
        differences = [
            f"--{name.replace('_', '-')} is {self.settings.get(name, 'unset')}, not {expected.get(name, 'unset')}"
            for name in names
            if len({self.settings.get(name, "unset"), expected.get(name, "unset")} - {None}) > 1
        ]
        if differences:
            raise InputError(
                f"{self.source} was made with other settings than {owner}: {'; '.join(differences[:6])}. "
                "Make both with the same options."
            )
