"""What a system is, and which errors to expect of it."""

from dataclasses import asdict
from typing import Any

from svnorm.system.listing import list_enrolled_speakers
from svnorm.system.snapshot import Snapshot


def system_facts(system: Snapshot) -> dict[str, Any]:
    """The rates are None if the calibration is from an svnorm that did not measure them."""
    expected = system.calibration.expected
    misses, false_accepts = map(asdict, expected.at(system.threshold)) if expected else (None, None)
    listing = list_enrolled_speakers(system)
    return {
        "path": str(system.folder),
        "kind": "system",
        "speakers": len(listing.speakers),
        "speaker_errors": listing.errors,
        "subsystems": [
            {
                "extractor": part.description.extractor.settings.get("network", part.description.extractor.kind),
                "transforms": [transform.kind for transform in part.description.transforms],
                "back_end": part.description.back_end.kind,
                "pool": len(part.pool.roster),
                "method": part.method.plain_name,
            }
            for part in system.subsystems
        ],
        "adapted": bool(system.manifest.heap),
        "threshold": system.threshold,
        "misses": misses,
        "false_accepts": false_accepts,
        "measured_on": expected.basis if expected else None,
    }


def system_as_text(system: Snapshot, facts: dict[str, Any]) -> str:
    lines = [f"{name}: {facts[name]}" for name in ("path", "kind", "speakers")]
    for part in facts["subsystems"]:
        stages = ", ".join([part["extractor"], *part["transforms"], part["back_end"]])
        pool = f"{'an adapted' if facts['adapted'] else 'a'} pool of {part['pool']}" if part["pool"] else "no pool"
        lines.append(f"subsystem: {stages}; the method {part['method']}, with {pool}")
    return "\n".join([*lines, errors_as_text(system)])


def errors_as_text(system: Snapshot) -> str:
    expected, threshold = system.calibration.expected, f"threshold: {system.threshold:.2f}"
    if expected is None:
        return f"{threshold}\nerrors to expect: not known. svnorm calibrate-system measures them."
    misses, false_accepts = expected.at(system.threshold)
    return (
        f"{threshold}\nmisses to expect: {misses} of true attempts\n"
        f"false accepts to expect: {false_accepts} of impostors' attempts\nmeasured on: {expected.basis}"
    )
