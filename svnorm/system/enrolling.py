"""A speaker's model, and what an enrolment settles so that no decision has to: impostor scores, cluster and cohort."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svnorm.arrays import Floats, Ints, Stacked
from svnorm.backends.base import Models
from svnorm.backends.enrolment import enrolment_of, plan_enrolment
from svnorm.cohorts.selection import Selection
from svnorm.system.extractors.base import Extracted
from svnorm.system.speakers import Speaker, SpeakerModel, quality_of
from svnorm.system.subsystem import Subsystem
from svnorm.tables.features import Features
from svnorm.tables.groups import Cohorts
from svnorm.tables.roster import Roster, digest


def enrolled_model(part: Subsystem, name: str, person: str, recordings: Sequence[Extracted]) -> SpeakerModel:
    distinct = list({digest(one.rows): one for one in recordings}.values())  # One that is given twice counts once.
    model = part.enrol(name, part.inputs_of(distinct))
    plain = SpeakerModel(model.parameters(slice(1))[0], quality=quality_of(model.roster, 0))
    return settled(part, name, person, plain.keeping(distinct))


def with_more_speech(part: Subsystem, speaker: Speaker, model: SpeakerModel, more: list[Extracted]) -> SpeakerModel:
    if kept := model.kept():
        return enrolled_model(part, speaker.name, speaker.person, [*kept, *more])
    # Without the earlier speech, the two models are averaged, each by its number of recordings.
    added = enrolled_model(part, speaker.name, speaker.person, more)
    both = part.models(Roster.of(["earlier", "added"]), [model.parameters, added.parameters])
    counts = np.array([max(int(one.known_quality[3]), 1) for one in (model, added)])
    average = both.averaged([np.repeat([0, 1], counts)], Roster.of([speaker.name])).parameters(slice(1))[0]
    quality = np.array([model.known_quality[0] + added.known_quality[0], *added.known_quality[1:3], counts.sum()])
    return settled(part, speaker.name, speaker.person, SpeakerModel(average, quality=quality))


def chosen_again(speaker: Speaker, parts: Sequence[Subsystem], choices_id: str) -> Speaker | None:
    """With the cohorts and clusters of another method or pool. None if the speech that this needs was not kept."""
    chains = list(zip(parts, speaker.models, strict=True))
    if any(part.has_choices and not part.pool.can_be_tests and model.speech is None for part, model in chains):
        return None
    models = [settled(part, speaker.name, speaker.person, model) for part, model in chains]
    return replace(speaker, chosen_for=choices_id, models=models)


def settled(part: Subsystem, name: str, person: str, plain: SpeakerModel) -> SpeakerModel:
    """With its impostor scores, cluster and cohort in this subsystem."""
    result = replace(plain, impostor_scores=None, cohort=None, cluster=None, cohort_model=None)
    if part.pool.can_be_tests and not part.has_choices:
        return result
    model = part.models(_claimant(part, name, person, plain.parameters), [plain.parameters])
    z_scores = part.score_all(model, part.impostors)
    if not part.pool.can_be_tests:
        result = replace(result, impostor_scores=z_scores.values[:, 0])
    if not part.has_choices:
        return result

    own_speech = part.speech_as_tests(model, [plain.speech])
    on_own_speech = [part.score_all(part.pool, own_speech), part.score_all(model, own_speech)]
    selection = Selection(
        model.roster,
        part.pool.roster.sorted(),
        [z_scores],
        [part.zt_scores],
        on_own_speech,
        lambda wanted: _supervectors(part.pool, model, wanted),
        seed=part.description.method.settings.get("seed", 0),
    )
    if part.method.needs_clusters:
        cluster = _nearest_cluster(part, selection)
        result = replace(result, cluster=cluster)
        selection = replace(selection, clusters=part.clusters.with_assigned(model.roster, cluster))
    if rule := part.method.cohort:
        size = part.description.method.settings["cohort_size"]
        selection.check_size(size)
        cohorts = selection.select(rule.name, rule.prepare(selection), size)
        result = replace(result, cohort=pool_rows(part, cohorts)[0])
        if part.method.models_from_cohort:
            result = replace(result, cohort_model=_adapted_from_cohort(part, own_speech, cohorts))
    return result


def pool_rows(part: Subsystem, cohorts: Cohorts) -> Ints:
    """The members of each cohort, as rows of the subsystem's pool."""
    return part.pool.roster.locate(cohorts.pool, "cohort model", part.pool.source)[cohorts.members]


def _claimant(part: Subsystem, name: str, person: str, parameters: Floats) -> Roster:
    """Its id is no pool model's or impostor's. Its speaker is the pool's speaker of the same voice, if there is one."""
    taken = {*part.pool.roster.ids, *part.impostors.roster.ids}
    claimant = f"{name} (enrolled)" if name in taken else name
    (is_own,) = part.own_voices(part.models(Roster.of([claimant]), [parameters]))
    aliases = part.pool.roster.speakers_or_ids[is_own]
    return Roster.of([claimant], speakers=[aliases[0] if len(aliases) else person], enrolment=[claimant])


def _supervectors(pool: Models, claimant: Models, wanted: Roster) -> Floats:
    everyone = Roster.joined([pool.roster, claimant.roster], "model")
    return np.concatenate([pool.supervectors(), claimant.supervectors()])[everyone.find(wanted.ids)]


def _nearest_cluster(part: Subsystem, selection: Selection) -> Ints:
    """That of the central model which scores highest on the claimant's speech, as `cluster-models` assigns it."""
    central = selection.models.find(part.clusters.models.ids[part.clusters.nearest])
    claimant = selection.models.find(selection.claimants.ids)
    return np.asarray(selection.speech.on(claimant, central).argmax(axis=1))


def _adapted_from_cohort(part: Subsystem, own_speech: Features, cohorts: Cohorts) -> Floats:
    from svnorm.backends.gmm.adaptation import adapt_from_cohorts  # numba is slow to import

    impostors: Any = part.impostors
    roster = Roster.joined([impostors.roster, own_speech.roster], "utterance")
    starts = np.append(impostors.starts, impostors.frames.shape[0])
    speech = replace(impostors, roster=roster, frames=Stacked([impostors.frames, own_speech.frames]), starts=starts)
    plan = plan_enrolment(roster, enrolment_of(cohorts.claimants, roster), speech.source)
    assert part.ubm is not None
    (model,) = adapt_from_cohorts(part.ubm, speech, plan, cohorts, part.description.back_end.settings["relevance"])
    return np.asarray(model.parameters(slice(1))[0])
