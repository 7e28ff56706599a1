"""MAP adaptation of the means, from the UBM or from a model of the speaker's cohort (CWHS)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from svnorm.arrays import Floats, Ints, spans, weighted_spans
from svnorm.backends.enrolment import Enrolment, enrolment_of, plan_enrolment
from svnorm.backends.gmm.alignment import Aligner, make_aligner
from svnorm.backends.gmm.em import BLOCK_FRAMES, statistics_of
from svnorm.backends.gmm.models import GmmModels
from svnorm.backends.gmm.ubm import Statistics, Ubm
from svnorm.errors import InputError, some
from svnorm.parallel import map_in_order
from svnorm.tables.features import Features
from svnorm.tables.groups import Cohorts
from svnorm.tables.roster import Roster, digest
from svnorm.tables.spaces import id_of

MODELS_PER_BATCH = 16


def adapted_offsets(prior: Ubm, statistics: Statistics, relevance: float) -> Floats:
    """A component without frames keeps the prior's mean."""
    counts = statistics.counts[:, None]
    shift = (statistics.sums - counts * (prior.means - prior.centre)) / (counts + relevance)
    return np.asarray(shift / prior.deviations, np.float32)


def speech_statistics(features: Features, utterances: Ints, aligner: Aligner) -> Statistics:
    batches = weighted_spans(features.roster.frames[utterances], BLOCK_FRAMES)
    parts = (statistics_of(features.read(utterances[batch]), aligner, 1) for batch in batches)
    return sum(parts, next(parts))


def adapt(
    ubm: Ubm, features: Features, enrolment: Enrolment, relevance: float, chosen: slice = slice(None), threads: int = 1
) -> Iterator[GmmModels]:
    """The `chosen` models of the enrolment, a batch at a time."""
    features.check_settings(ubm.settings, "the UBM")
    aligner = make_aligner(ubm)

    def make(models: Ints) -> GmmModels:
        statistics = (speech_statistics(features, enrolment.utterances_of(model), aligner) for model in models)
        offsets = [adapted_offsets(ubm, own, relevance) for own in statistics]
        return GmmModels(
            _signed(enrolment.models[models], ubm, relevance), ubm, _stacked(offsets, ubm), relevance=float(relevance)
        )

    return map_in_order(make, _batches(enrolment, chosen), threads)


def adapt_from_cohorts(
    ubm: Ubm,
    features: Features,
    enrolment: Enrolment,
    cohorts: Cohorts,
    relevance: float,
    chosen: slice = slice(None),
    threads: int = 1,
) -> Iterator[GmmModels]:
    """CWHS: a reference from the pooled speech of each model's cohort, and the model from that."""
    features.check_settings(ubm.settings, "the UBM")
    pool = plan_enrolment(features.roster, enrolment_of(cohorts.pool, features.roster), features.source)
    # The cohorts must have been chosen among models that this UBM, relevance and speech give.
    claimants = cohorts.claimants.locate(_signed(enrolment.models, ubm, relevance), "model", cohorts.source)
    pool_rows = _signed(pool.models, ubm, relevance).locate(cohorts.pool, "cohort model", features.source)
    members = pool_rows[cohorts.members[claimants]]
    member_speakers = pool.models.speakers_or_ids[members]
    is_own = (member_speakers == enrolment.models.speakers_or_ids[:, None]).any(axis=1)
    if is_own.any():
        raise InputError(
            f"in {cohorts.source} the cohort of {some(list(enrolment.models.ids[is_own]))} holds the model's own "
            "speaker. Select the cohorts with --model2spk."
        )
    aligner = make_aligner(ubm)
    needed = np.unique(members[chosen]).tolist()
    speech = map_in_order(lambda row: speech_statistics(features, pool.utterances_of(row), aligner), needed, threads)
    of_member = dict(zip(needed, speech, strict=True))

    def make(models: Ints) -> GmmModels:
        offsets, references = [], []
        for model in models:
            first, *others = (of_member[member] for member in members[model])
            reference = adapted_offsets(ubm, sum(others, first), relevance)
            prior = replace(ubm, means=ubm.means + reference * ubm.deviations)
            own = speech_statistics(features, enrolment.utterances_of(model), make_aligner(prior))
            offsets.append(reference + adapted_offsets(prior, own, relevance))
            references.append(reference)
        roster = enrolment.models[models]
        mixed = [digest(roster.digests[i], pool.models.digests[members[model]]) for i, model in enumerate(models)]
        roster = _signed(replace(roster, digests=np.array(mixed, np.uint64)), ubm, relevance)
        notes = {"cohort_size": cohorts.size, "models_scored": 2}  # the client, and its reference
        return GmmModels(
            roster,
            ubm,
            _stacked(offsets, ubm),
            _stacked(references, ubm),
            notes=notes,
            relevance=float(relevance),
            reference_pool=id_of(cohorts.pool),
        )

    return map_in_order(make, _batches(enrolment, chosen), threads)


def _signed(models: Roster, ubm: Ubm, relevance: float) -> Roster:
    """Digests of what a model is made from, and not of its numbers, which rounding could change."""
    return replace(models, digests=models.digests ^ np.uint64(digest(ubm.id, repr(float(relevance)))))


def _batches(enrolment: Enrolment, chosen: slice) -> list[Ints]:
    models = np.arange(len(enrolment.models))[chosen]
    return [models[batch] for batch in spans(len(models), MODELS_PER_BATCH)] or [models]


def _stacked(offsets: Sequence[Floats], ubm: Ubm) -> Floats:
    return np.array(offsets, np.float32).reshape(len(offsets), *ubm.means.shape)
