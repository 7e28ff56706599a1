"""`learned`, `ad` and quality measures, against literal transcriptions."""

from dataclasses import replace

import numpy as np
import pytest

from svnorm import api
from svnorm.evaluation.expected import expected_errors
from svnorm.evaluation.terms import term_columns
from svnorm.evaluation.training import Training, untrained
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores
from svnorm.tables.trials import Trials


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.fixture
def world():
    """Each embedding has its own share of a common direction, which raises all of its scores."""
    rng = np.random.default_rng(0)
    voices = rng.normal(size=(160, 24))

    def recorded(own):
        return unit(own + 0.7 * rng.normal(size=own.shape) + rng.uniform(0, 1.5, (len(own), 1)))

    models, tests, pool = recorded(voices[:60]), recorded(np.repeat(voices[:60], 4, axis=0)), recorded(voices[60:])
    sides = {"t_scores": pool @ tests.T, "z_scores": models @ pool.T, "zt_scores": pool @ pool.T}
    return models, tests, pool, sides, np.repeat(np.eye(60, dtype=bool), 4, axis=1)


def test_ad_subtracts_the_mean_of_the_nearest_strangers(world):
    models, tests, pool, sides, _ = world
    speakers = {"model_speakers": list(range(60)), "pool_speakers": list(range(59, 159))}
    found = api.normalize("ad", models @ tests.T, top=7, **sides, **speakers)

    def shifted(vector, allowed):
        return unit(vector - allowed[np.argsort(-allowed @ vector)[:7]].mean(axis=0))

    for model, allowed in ((0, pool), (59, pool[1:])):
        expected = [shifted(models[model], allowed) @ shifted(test, allowed) for test in tests]
        np.testing.assert_allclose(found[model], expected, atol=1e-5)
    with pytest.raises(api.InputError, match="needs cosine scores"):
        api.normalize("ad", models @ tests.T, top=7, **{**sides, "zt_scores": 2 * pool @ pool.T})


def test_ad_takes_no_more_than_top_of_equally_near_neighbours(world):
    models, tests, pool, _, _ = world
    pool = np.repeat(pool, 2, axis=0)
    sides = {"t_scores": (pool @ tests.T).round(7), "z_scores": (models @ pool.T).round(7), "zt_scores": pool @ pool.T}
    found = api.normalize("ad", models @ tests.T, top=3, **sides)
    shifted = [unit(side - pool[np.argsort(-side @ pool.T)[:, :3]].mean(axis=1)) for side in (models, tests)]
    np.testing.assert_allclose(found, shifted[0] @ shifted[1].T, atol=1e-5)


def test_learned_gains_and_never_sees_the_labels_of_its_own_half(world):
    models, tests, _, sides, is_target = world
    scores = models @ tests.T
    found = api.normalize("learned", scores, is_target=is_target, **sides)
    metrics = api.evaluate(found, is_target)
    assert metrics.eer_percent < 0.7 * api.evaluate(scores, is_target).eer_percent
    assert metrics.cllr < metrics.min_cllr + 0.05

    scores[0, :4] -= 1
    changed = ~np.isclose(api.normalize("learned", scores, is_target=is_target, **sides), found)
    assert changed[0].sum() == 4 and 0 < changed.any(axis=1).sum() <= 31
    with pytest.raises(api.InputError, match="labels"):
        api.normalize("learned", scores, **sides)


def test_quality_is_taken_on_both_sides():
    models = Roster.of("ab", frames=[400, 2500], bandwidth=[8000, 4000], enrolment=["x\ny", "z"])
    scores = PairScores(Trials.all_pairs(models, Roster.of("t", frames=[1600], bandwidth=[8000])), np.array([2.0, 3]))
    terms = ["duration:worse", "duration:better", "score * bandwidth:worse", "recordings:better"]
    np.testing.assert_allclose(term_columns(terms, scores), [[0.5, 0.25], [0.25, 0.2], [0, 3], [0.5, 1]])
    with pytest.raises(api.InputError, match="does not say the snr"):
        term_columns(["snr:worse"], scores)


def everyone_on_everyone(count, takes, **quality):
    names = [f"{number:02}" for number in range(count)]
    tests = Roster.of(map(str, range(count * takes)), speakers=np.repeat(names, takes), **quality)
    trials = Trials.all_pairs(Roster.of(names, speakers=names, bandwidth=[8000] * count), tests)
    return replace(trials, is_target=trials.model_rows == trials.test_rows // takes)


def test_a_measure_that_hardly_varies_gets_no_large_weight():
    rng = np.random.default_rng(0)
    trials = everyone_on_everyone(10, 4, bandwidth=rng.choice([7750, 8000], 40))
    scores = PairScores(trials, rng.normal(3.0 * trials.labels))
    assert abs(Training([scores], untrained(terms=("bandwidth:worse",))).result().weights[1]) < 1


def test_expected_errors_are_the_counted_ones_with_intervals_by_speaker():
    trials = everyone_on_everyone(12, 5)
    ratios = np.random.default_rng(0).normal(np.where(trials.labels, 3, -3), 2.4)
    expected = expected_errors(ratios, trials, True)
    misses, false_accepts = expected.at(api.Costs().bayes_threshold)
    assert misses.percent == pytest.approx(100 * np.mean(ratios[trials.labels] < 2.2925), abs=1e-2)
    assert false_accepts.percent == pytest.approx(100 * np.mean(ratios[~trials.labels] >= 2.2925), abs=1e-2)
    assert 40 < misses.high - misses.low < 55
    assert 0.03 < np.mean(ratios[~trials.labels] >= expected.threshold_for(0.05)) <= 0.05
    assert expected.threshold_for(1e-4) == pytest.approx(np.log(1e4))
