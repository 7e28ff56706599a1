"""What a subsystem does to a recording, from audio to a normalized score, with every setting that changes the score."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from svnorm.frontend.speech.rules import USUAL_RULES, weights_id
from svnorm.system.likeness import USUAL_OWN_VOICE
from svnorm.tables.roster import digest


@dataclass(frozen=True)
class Part:
    kind: str  # its name in the registry of its sort
    settings: dict[str, Any] = field(default_factory=dict)
    id: str = ""  # of what was learnt or chosen for it, if anything was


@dataclass(frozen=True)
class Description:
    extractor: Part
    transforms: list[Part]
    back_end: Part
    pool: Part
    method: Part
    detector: Part = field(default_factory=lambda: Part("network", asdict(USUAL_RULES), weights_id()))
    own_voice: Part = field(default_factory=lambda: Part("cosine", asdict(USUAL_OWN_VOICE)))

    @classmethod
    def from_json(cls, entries: dict[str, Any]) -> "Description":
        parts = {name: Part(**part) for name, part in entries.items() if name != "transforms"}
        return cls(transforms=[Part(**part) for part in entries["transforms"]], **parts)

    @property
    def id(self) -> str:
        """Of the parts from which a speaker's cohort and cluster are chosen."""
        parts = {name: part for name, part in asdict(self).items() if name not in ("detector", "own_voice")}
        return f"{digest(json.dumps(parts, sort_keys=True)):016x}"
