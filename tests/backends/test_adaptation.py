from dataclasses import replace

import numpy as np
import pytest

from svnorm.backends.enrolment import plan_enrolment
from svnorm.backends.gmm.adaptation import adapt, adapt_from_cohorts
from svnorm.errors import InputError
from svnorm.tables.groups import Cohorts
from svnorm.tables.roster import Roster
from tests.backends.plain import draw, features_of, map_means, means_of, random_models, random_ubm, top_c_scores


@pytest.mark.parametrize(("components", "dimension", "offset"), [(1, 1, 0), (17, 20, 9999), (70, 39, 0), (5, 60, 0)])
@pytest.mark.parametrize("relevance", [0.5, 16])
def test_map_pools_all_of_a_speakers_recordings(components, dimension, offset, relevance):
    ubm = random_ubm(components, dimension, offset)
    first, alone, second = utterances = draw(ubm, [60, 1, 200])
    features = features_of(utterances, ["b", "a", "b"])
    (models,) = adapt(ubm, features, plan_enrolment(features.roster, None, ""), relevance)
    expected = [map_means(ubm, ubm.means, frames, relevance) for frames in (alone, np.vstack([first, second]))]
    np.testing.assert_allclose(means_of(ubm, models.offsets), expected, atol=2e-4, rtol=0)
    assert list(models.roster.enrolment) == ["u001", "u000\nu002"]


def test_a_component_without_frames_keeps_the_ubms_mean():
    ubm = random_ubm(3, 4)
    features = features_of(draw(ubm, [90]))
    ubm = replace(ubm, means=ubm.means + np.array([[0], [40], [0]]))
    (models,) = adapt(ubm, features, plan_enrolment(features.roster, None, ""), 16)
    assert list(models.offsets[0].any(axis=1)) == [True, False, True]


def test_threads_and_shards_give_the_same_models():
    ubm = random_ubm(4, 3)
    features = features_of(draw(ubm, [20] * 40))
    plan = plan_enrolment(features.roster, None, "")
    whole = np.concatenate([batch.offsets for batch in adapt(ubm, features, plan, 16)])
    shards = [adapt(ubm, features, plan, 16, rows, threads=2) for rows in (slice(0), slice(35), slice(35, 40))]
    np.testing.assert_array_equal(np.concatenate([batch.offsets for shard in shards for batch in shard]), whole)


def test_points_are_weighted_means_and_supervectors_give_the_kl_distance():
    ubm = random_ubm(6, 4)
    models = random_models(ubm, 70)
    means, vectors = means_of(ubm, models.offsets), models.supervectors()
    np.testing.assert_allclose(models.points(), ubm.weights @ (means - ubm.means), atol=1e-6)
    distances = ((means - means[0]) ** 2 / ubm.variances).sum(axis=2) @ ubm.weights
    np.testing.assert_allclose(((vectors - vectors[0]) ** 2).sum(axis=1), distances, rtol=1e-5)
    average = models.averaged([np.array([1, 5, 66])], Roster.of(["mean"]))
    np.testing.assert_allclose(means_of(ubm, average.offsets)[0], means[[1, 5, 66]].mean(axis=0), atol=1e-6)


class TestCwhs:
    ubm = random_ubm(9, 5)
    speech = tuple(draw(ubm, [80, 60, 70, 90, 50]))
    features = features_of(speech, ["a", "b", "p", "q", "r"])
    clients = plan_enrolment(features.roster[:2], None, "")

    @pytest.fixture
    def cohorts(self):
        (models,) = adapt(self.ubm, self.features, plan_enrolment(self.features.roster, None, ""), 16)
        return Cohorts(models.roster[:2], models.roster[2:], np.array([[0, 1], [1, 2]]), "cwcs")

    def test_a_client_is_adapted_from_its_cohort_and_scored_against_it(self, cohorts):
        ubm, speech, tests = self.ubm, self.speech, draw(self.ubm, [40, 9], seed=5)
        (models,) = adapt_from_cohorts(ubm, self.features, self.clients, cohorts, 16)
        references = [map_means(ubm, ubm.means, np.vstack(speech[first : first + 2]), 16) for first in (2, 3)]
        clients = [map_means(ubm, prior, own, 16) for prior, own in zip(references, speech[:2], strict=True)]
        np.testing.assert_allclose(means_of(ubm, models.offsets), clients, atol=1e-4)
        expected = top_c_scores(ubm, clients, tests, 5) - top_c_scores(ubm, references, tests, 5)
        scorer = models.scorer(features_of(tests), 5, 1)
        np.testing.assert_allclose(scorer[:], expected, atol=1e-4)
        np.testing.assert_allclose(scorer.pairs(np.array([1]), np.array([0])), expected[0, 1], atol=1e-4)
        assert models.space != ubm.id

    def test_cohorts_of_other_models_are_refused(self, cohorts):
        with pytest.raises(InputError, match="another enrolment"):
            adapt_from_cohorts(self.ubm, self.features, self.clients, cohorts, relevance=8)

    def test_a_cohort_with_the_clients_own_speaker_is_refused(self):
        features = features_of(self.speech, ["a", "b", "a", "q", "r"])
        pool = Roster.of(["x", "y"], enrolment=["u002", "u003"])
        cohorts = Cohorts(Roster.of(["a", "b"]), pool, np.array([[0, 1], [0, 1]]), "cwcs")
        with pytest.raises(InputError, match="cohort of 'a' holds the model's own speaker"):
            adapt_from_cohorts(self.ubm, features, self.clients, cohorts, 16)


class TestEnrolment:
    utterances = Roster.of(["u1", "u2", "u3"], speakers=["ann", "bob", "ann"], digests=[1, 2, 4], frames=[10, 20, 40])

    def test_one_speaker_can_own_several_models(self):
        plan = plan_enrolment(self.utterances, {"m2": ["u3", "u1", "u3"], "m1": ["u1"]}, "")
        assert list(plan.models.ids) == ["m1", "m2"]
        assert list(plan.models.speakers) == ["ann", "ann"]
        assert list(plan.models.frames) == [10, 50]
        assert list(plan.utterances_of(1)) == [0, 2]

    @pytest.mark.parametrize(
        ("model2utt", "message"),
        [({"m": ["u1", "u2"]}, "several speakers"), ({"m": ["u9"]}, "'u9'"), ({}, "empty"), ({"m": []}, "'m' has no")],
    )
    def test_bad_lists(self, model2utt, message):
        with pytest.raises(InputError, match=message):
            plan_enrolment(self.utterances, model2utt, "the features")
