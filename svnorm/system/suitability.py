"""Whether a system suits the speech that it is given.

A calibration holds only for speech like that of its trials. Recordings of another kind share something that the
background never showed, and the system takes that for a shared voice. So they get an error, and no decision.
"""

from collections.abc import Sequence

import numpy as np

from svnorm.arrays import Floats
from svnorm.backends.gmm.ubm import Ubm
from svnorm.errors import InputError
from svnorm.frontend.neural.conditions import TELEPHONE
from svnorm.system.likeness import USUAL_OWN_VOICE, median_and_spread, unit_supervectors
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import Speaker, name_digest_in
from svnorm.system.subsystem import Subsystem
from svnorm.tables.roster import Roster

LARGEST_MISFIT = 0.45  # in nats for each frame and dimension
MOST_FRAMES = 3000  # of a recording, which are ample for its misfit
FEWEST_SPEAKERS, MOST_SPEAKERS = 6, 24  # of those who were added, for their likeness
MOST_TARGETS = 200
ADVICE = "Make a system from recordings like yours, with svnorm recipe folder."


def misfit(frames: Floats, ubm: Ubm) -> float:
    """How far the UBM's log-likelihood of the frames falls below that of the frames which it models best."""
    from svnorm.backends.gmm.alignment import make_aligner, posterior_sums  # numba is slow to import

    sample = np.ascontiguousarray(frames[:: 1 + len(frames) // MOST_FRAMES])
    dimension = frames.shape[1]
    expected = ubm.weights @ ubm.log_peaks - dimension / 2
    found = posterior_sums(sample, make_aligner(ubm), 1)[0] / len(sample)
    return float((expected - found) / dimension)


def check_recording(frames: Floats, ubm: Ubm, name: str) -> None:
    if misfit(frames, ubm) > LARGEST_MISFIT:
        raise InputError(f"{name} is unlike all the speech that this system was made from. {ADVICE}")


def check_bandwidth(bandwidth: float, calibrated: tuple[float, ...], name: str) -> None:
    """To a network, all telephone voices are more alike than wideband ones."""
    if not calibrated or not bandwidth or (bandwidth == TELEPHONE) in [limit == TELEPHONE for limit in calibrated]:
        return
    kind = "telephone" if bandwidth == TELEPHONE else "wideband"
    raise InputError(f"{name} is {kind} speech, and this system was calibrated on none. Run svnorm calibrate-system.")


def measure_likeness(parts: Sequence[Subsystem], parameters: Sequence[Sequence[Floats]]) -> list[list[float]] | None:
    """Return each subsystem's `mutual_likeness`. `parameters` is indexed by speaker, then by subsystem."""
    sample = parameters[:: 1 + len(parameters) // MOST_TARGETS]
    if len(sample) < 2:
        return None
    return [mutual_likeness(part, _compute_vectors(part, models)) for part, *models in zip(parts, *sample, strict=True)]


def _compute_vectors(part: Subsystem, parameters: Sequence[Floats]) -> Floats:
    return unit_supervectors(part.models(Roster.of(map(str, range(len(parameters)))), parameters))


def mutual_likeness(part: Subsystem, vectors: Floats) -> list[float]:
    """The median and the spread of some models' likeness to each other, in deviations of their likeness to the pool."""
    to_pool = vectors @ part.pool_vectors.T
    standardized = (vectors @ vectors.T - to_pool.mean(axis=1)) / to_pool.std(axis=1)
    median, spread = median_and_spread(standardized[~np.eye(len(vectors), dtype=bool)])
    return [round(median.item(), 3), round(spread.item(), 3)]


def check_added_speakers(system: Snapshot) -> None:
    """One recording says little about its kind. But several people who all score like each other give it away."""
    targets, usual = system.manifest.targets, system.manifest.target_likeness
    if not usual:
        return
    speakers = _sample_added_speakers(system, set(targets or []))
    reference_count = system.manifest.likeness_count or len(targets or [])
    for index, (part, reference) in enumerate(zip(system.unadapted, usual, strict=False) if speakers else ()):
        vectors = _compute_vectors(part, [speaker.models[index].parameters for speaker in speakers])
        # A recording counts once, however it is named.
        vectors = vectors[~np.triu(vectors @ vectors.T > USUAL_OWN_VOICE.certain, 1).any(axis=0)]
        limit = _highest_likeness(reference, len(vectors), reference_count)
        if len(vectors) >= FEWEST_SPEAKERS and mutual_likeness(part, vectors)[0] > limit:
            raise InputError(
                f"the speakers who were added to {system.folder} score much more like each other than its own speakers "
                f"do, so it would accept impostors. Their recordings are unlike those that it was made from. {ADVICE} "
                "Or run svnorm calibrate-system on labelled recordings like theirs."
            )


def _highest_likeness(usual: list[float], speakers: int, targets: int) -> float:
    """It allows for a group of one gender, and for chance in both groups."""
    median, spread = usual
    return float(median + max(spread, 1.3) * (0.5 + 1.7 * np.sqrt(1 / speakers + 1 / targets)))


def _sample_added_speakers(system: Snapshot, targets: set[str]) -> list[Speaker]:
    added = [name for name in system.census.roll().files if name_digest_in(name) not in targets]
    sample = sorted(added, key=name_digest_in)[:MOST_SPEAKERS] if len(added) >= FEWEST_SPEAKERS else []
    return system.usable_speakers([system.speaker_directory / name for name in sample])
