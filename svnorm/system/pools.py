"""A subsystem's pool with voices added or taken out, written as new files beside those in use."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats
from svnorm.backends.base import Models, representatives_of, score_all
from svnorm.io.archive import Output
from svnorm.io.features import write_features
from svnorm.io.groups import write_clusters
from svnorm.io.models import write_models
from svnorm.io.scores import write_scores
from svnorm.methods.layout import Folder
from svnorm.system.description import Description, Part
from svnorm.system.enrolling import settled
from svnorm.system.revising import new_name
from svnorm.system.speakers import SpeakerModel
from svnorm.system.staging import stage_files
from svnorm.system.subsystem import IMPOSTOR_SPEECH, Subsystem
from svnorm.tables.features import Features
from svnorm.tables.groups import Clusters
from svnorm.tables.roster import Roster, attributed
from svnorm.tables.spaces import id_of


@dataclass(frozen=True, eq=False)
class Pool:
    """What the back end or the method has no use for is empty."""

    models: Models
    speech: Sequence[Features] = ()
    clusters: Clusters | None = None
    from_cohorts: Sequence[Floats] = ()  # the parameters of each model as adapted from its cohort

    def write(self, part: Subsystem, folder: Folder) -> Description:
        write_models(Output(folder["pool"]), [self.models])
        if self.speech:
            frames = ((name, own.read([row])) for own in self.speech for row, name in enumerate(own.roster.ids))
            known = Roster.joined([own.roster for own in self.speech], "utterance")
            write_features(Output(folder.path / IMPOSTOR_SPEECH), frames, known, self.speech[0].settings)
        written = replace(part, pool_folder=folder)
        roster = self.models.roster
        if part.needs_zt_scores:
            write_scores(Output(folder["zt_scores"]), score_all(written.pool, written.impostors, part.top_c))
        if self.clusters:
            write_clusters(Output(folder["clusters"]), self.clusters)
            write_models(Output(folder["representatives"]), [representatives_of(self.clusters, written.pool)])
        if len(self.from_cohorts):
            write_models(Output(folder["pool_from_cohorts"]), [written.models(roster, self.from_cohorts)])
        return replace(part.description, pool=Part("models", {"size": len(roster)}, id_of(roster)))


def write_pools(
    system_directory: Path, prefix: str, pools: Sequence[tuple[Subsystem, Pool]]
) -> tuple[str, list[Description]]:
    """Write each subsystem's pool under a new directory, and return its name. No reader uses it before `revise`."""
    name = new_name(prefix)
    with stage_files(system_directory) as staging:
        descriptions = [pool.write(part, Folder(staging / name / part.folder.path.name)) for part, pool in pools]
    return name, descriptions


def pool_with(part: Subsystem, voices: Models, inputs: Any) -> Pool:
    """Each new voice, made from `inputs`, gets its cluster or its cohort's model as an enrolled speaker would."""
    roster = Roster.joined([part.pool.roster, voices.roster], "model")
    pool = Pool(part.models(roster, [*part.pool.parameters(slice(None)), *voices.parameters(slice(None))]))
    speech: list[Floats | None] = [None] * len(voices.roster)
    if not part.pool.can_be_tests:
        inputs = replace(inputs, roster=attributed(inputs.roster, [], [voices.roster]))
        pool = replace(pool, speech=[part.impostors, inputs[inputs.roster.speakers != ""]])
        speech = [inputs.read(inputs.roster.speakers == name) for name in voices.roster.ids]
    chosen = (
        settled(part, name, name, SpeakerModel(parameters, speech=own))
        for name, parameters, own in zip(voices.roster.ids, voices.parameters(slice(None)), speech, strict=True)
    )
    if part.method.needs_clusters:
        clusters = part.clusters.with_assigned(voices.roster, np.concatenate([model.cluster for model in chosen]))
        return replace(pool, clusters=replace(clusters, in_pool=np.ones_like(clusters.in_pool)))
    if earlier := _from_cohorts(part, part.pool.roster):
        return replace(pool, from_cohorts=[*earlier, *(np.asarray(model.cohort_model) for model in chosen)])
    return pool


def pool_without(part: Subsystem, speaker_ids: Collection[str]) -> Pool:
    def find_kept(roster: Roster) -> Bools:
        return np.array([name not in speaker_ids for name in roster.speakers_or_ids], bool)

    is_kept = find_kept(part.pool.roster)
    roster = part.pool.roster[is_kept]
    speech = [] if part.pool.can_be_tests else [part.impostors[find_kept(part.impostors.roster)]]
    clusters = _only(part.clusters, find_kept(part.clusters.models)) if part.method.needs_clusters else None
    models = part.pool.with_parameters(roster, part.pool.parameters(slice(None))[is_kept])
    return Pool(models, speech, clusters, _from_cohorts(part, roster))


def _from_cohorts(part: Subsystem, wanted: Roster) -> list[Floats]:
    if not (part.method.models_from_cohort and part.method.formula.needs):
        return []
    adapted = part.pool_from_cohorts
    return list(adapted.parameters(slice(None))[adapted.roster.find(wanted.ids)])


def _only(clusters: Clusters, is_kept: Bools) -> Clusters:
    """A cluster that loses its central model takes its first member for that. One that is left empty goes."""
    remaining, first_members, labels = np.unique(clusters.labels[is_kept], return_index=True, return_inverse=True)
    central = clusters.nearest[remaining]
    new_rows = np.cumsum(is_kept) - 1
    nearest = np.where(is_kept[central], new_rows[central], first_members)
    clustered = clusters.clustered[is_kept]
    clustered[nearest] = True
    return replace(
        clusters,
        models=clusters.models[is_kept],
        labels=labels,
        in_pool=clusters.in_pool[is_kept],
        clustered=clustered,
        nearest=nearest,
    )
