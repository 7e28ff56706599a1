"""Make a system folder from a recipe's files."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from svnorm.backends.base import DEFAULT_TOP_C
from svnorm.errors import InputError
from svnorm.io.calibration import read_calibration
from svnorm.methods.layout import Folder
from svnorm.methods.method import Method
from svnorm.system.description import Part
from svnorm.system.everyone import Everyone
from svnorm.system.folder import System
from svnorm.system.layout import CALIBRATION
from svnorm.system.manifest import Manifest, commit_manifest, joint_id, read_content_ids
from svnorm.system.rebuilding import earlier_manifest, lock_and_recover, take_over
from svnorm.system.replacement import is_occupied, stage_system
from svnorm.system.scoring import normalized_scores
from svnorm.system.snapshot import Snapshot, changed_files
from svnorm.system.sources import Source
from svnorm.system.speakers import Speaker, name_digest, name_digest_in
from svnorm.system.subsystem import Subsystem
from svnorm.system.suitability import MOST_TARGETS, measure_likeness
from svnorm.tables.roster import Roster
from svnorm.tables.spaces import difference

log = logging.getLogger(__name__)


def make_system(
    paths: Sequence[Path],
    calibration: Path,
    method: Method,
    top: int | None,
    relevance: float | None,
    folder: Path,
    everyone: Everyone | None = None,
) -> None:
    """With `everyone`, those speakers are enrolled in place of the targets."""
    if method.source:
        raise InputError(f"a system folder runs no code of its own, so it cannot have the method {method.source}")
    if is_occupied(folder):
        earlier_manifest(folder)  # This refuses any other directory than a system's.
    trained = read_calibration(calibration)
    if len(trained.spaces) != len(paths) or not all(trained.spaces) or trained.uses_side_info:
        raise _wrong_calibration(calibration, f"It must come from {len(paths)} archives of scores, without --side-info")
    spaces = zip(paths, trained.spaces, strict=True)
    sources = [Source(Folder(path), method, space, top, relevance) for path, space in spaces]
    manifest = _planned_manifest(sources, calibration, everyone)
    with stage_system(folder) as staged:
        with lock_and_recover(folder) as earlier:
            if earlier and _as_built(earlier) == _as_built(manifest) and _is_whole(folder):
                for error in System(folder).read(lambda system: system.describe_missing_speakers(system.census.roll())):
                    log.warning("%s", error)
                return
        parts = [source.write_subsystem(staged.path / f"subsystem{number}") for number, source in enumerate(sources, 1)]
        for source, part in zip(sources, parts, strict=True):
            _check_calibration(source, part, calibration)
        shutil.copyfile(calibration, staged.path / CALIBRATION)
        commit_manifest(staged.path, replace(manifest, files=read_content_ids(staged.path)))
        system = System(staged.path).current()
        # The shipped calibration was measured on speech of many kinds, so its system needs no such guard.
        likeness = None if system.takes_shipped_calibration and trained.terms else _target_likeness(parts, sources)
        names = system.write_speakers(everyone.speakers(system) if everyone else _targets(system, sources))
        targets = list(map(name_digest, names))
        take_over(staged, replace(system.manifest, targets=targets, target_likeness=likeness), names)


def _as_built(manifest: Manifest) -> tuple[object, ...]:
    """Removals may have changed the pool, which the id covers as it was built."""
    return manifest.id, manifest.built_from, [replace(own, pool=Part("")) for own in manifest.subsystems]


def _planned_manifest(sources: list[Source], calibration: Path, everyone: Everyone | None) -> Manifest:
    descriptions, names = [source.description for source in sources], sources[0].targets.roster.ids
    if not all(np.array_equal(source.targets.roster.ids, names) for source in sources):
        raise InputError("the subsystems must have the same targets")
    settings = [repr(sources[0].used_relevance)]
    top_cs = [description.back_end.settings.get("top_c", DEFAULT_TOP_C) for description in descriptions]
    settings += [str(top_c) for top_c in top_cs if top_c != DEFAULT_TOP_C]
    return Manifest(
        id=joint_id([path for source in sources for path in source.enrolment_files], *settings),
        built_from=joint_id(
            [calibration, *(path for source in sources for path in source.method_files)],
            *([everyone.id] if everyone else []),
        ),
        subsystems=descriptions,
    )


def _is_whole(folder: Path) -> bool:
    """Whether a rebuild would find nothing to repair."""
    if changed_files(folder):
        return False
    system = System(folder).current()
    targets = set(system.manifest.targets or [])
    return all(
        system.usable_speakers([path]) for path in system.speaker_paths() if name_digest_in(path.name) in targets
    )


def _check_calibration(source: Source, part: Subsystem, calibration: Path) -> None:
    """A trial decision shows that the method works, and what its scores will be like."""
    first = source.targets.roster[:1]
    model = part.models(Roster.of(first.ids), list(source.targets.parameters(slice(1))))
    claimant = source.target_model(part, 0, part.score_all(model, part.impostors).values[:, 0])
    test = part.speech_as_tests(model, [claimant.speech])
    scores = normalized_scores(part, [claimant], list(first.speakers_or_ids), test, np.ones((1, 1), bool))
    if cause := difference(source.calibrated_space, scores.space):
        raise _wrong_calibration(calibration, f"Its scores and theirs come from {cause}")


def _wrong_calibration(path: Path, reason: str) -> InputError:
    return InputError(f"{path} must be trained on these subsystems' scores, normalized by the same method. {reason}.")


def _targets(system: Snapshot, sources: list[Source]) -> Iterator[Speaker]:
    roster, chains = sources[0].targets.roster, list(zip(sources, system.subsystems, strict=True))
    scores = [
        [None] * len(roster) if part.pool.can_be_tests else part.score_all(source.targets, part.impostors).values[:].T
        for source, part in chains
    ]
    for row, (name, person) in enumerate(zip(roster.ids, roster.speakers_or_ids, strict=True)):
        models = [source.target_model(part, row, own[row]) for (source, part), own in zip(chains, scores, strict=True)]
        yield Speaker(name, person, system.id, system.choices_id, models, from_recipe=True)


def _target_likeness(parts: list[Subsystem], sources: list[Source]) -> list[list[float]] | None:
    first_rows = np.unique(sources[0].targets.roster.speakers_or_ids, return_index=True)[1]
    rows = first_rows[:: 1 + len(first_rows) // MOST_TARGETS]
    parameters = [[source.targets.parameters(slice(row, row + 1))[0] for source in sources] for row in rows]
    return measure_likeness(parts, parameters)
