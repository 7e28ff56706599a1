from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import jarque_bera, norm
from sklearn.metrics import roc_curve

from svnorm.evaluation import bootstrap
from svnorm.evaluation.bootstrap import interval, paired_tests
from svnorm.evaluation.metrics import DEFAULT_COSTS
from svnorm.evaluation.summary import Summarizer
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores
from svnorm.tables.trials import Trials

SEPARATION, SPREAD = 3.0, np.sqrt(1.5)


def verdict(differences):
    return paired_tests([differences])[0][0]


def population(seed, speakers=40, tests_each=8):
    """Synthetic scores in which speakers differ as models and as tests. Both classes have the deviation SPREAD."""
    random = np.random.default_rng(seed)
    names = np.array([f"s{number:03}" for number in range(speakers)], object)
    tests = Roster.of([f"u{number}" for number in range(speakers * tests_each)], speakers=np.tile(names, tests_each))
    trials = Trials.all_pairs(Roster.of(names, speakers=names), tests)
    claimed, speaking = trials.model_rows, trials.test_rows % speakers
    as_model, as_test, as_self = random.normal(0, np.sqrt([[0.5], [0.5], [1]]), (3, speakers))
    means = np.where(claimed == speaking, SEPARATION + as_self[claimed], as_model[claimed] + as_test[speaking])
    return PairScores(replace(trials, is_target=claimed == speaking), random.normal(means, np.sqrt(0.5)))


def summary(scores):
    return Summarizer([DEFAULT_COSTS], seed=0).summarize("", "system", scores)


def test_it_agrees_with_weighting_each_trial_by_both_speakers():
    scores, random = population(0), np.random.default_rng(1)
    trials, literal = scores.trials, []
    for drawn in random.multinomial(40, np.full(40, 1 / 40), 400):
        weights = drawn[trials.model_rows] * np.where(trials.labels, 1, drawn[trials.test_rows % 40])
        false_alarm, hit, _ = roc_curve(trials.labels, scores.values, sample_weight=weights)
        eer = np.interp(0, false_alarm + hit - 1, false_alarm)
        literal.append([100 * eer, DEFAULT_COSTS.of(1 - hit, false_alarm).min()])
    replicates = summary(scores).replicates
    assert replicates.mean(axis=1) == pytest.approx(np.mean(literal, axis=0), rel=0.04)
    assert replicates.std(axis=1) == pytest.approx(np.std(literal, axis=0), rel=0.12)


@pytest.mark.parametrize("most_groups", [2048, 25])
def test_intervals_cover_the_true_eer_and_are_no_wider_than_needed(most_groups, monkeypatch):
    monkeypatch.setattr(bootstrap, "REPLICATES", 200)
    monkeypatch.setattr(bootstrap, "MOST_GROUPS", most_groups)
    systems = [summary(population(seed, speakers=50, tests_each=4)) for seed in range(100)]
    low, high = np.array([interval(system.replicates[0]) for system in systems]).T
    truth = 100 * norm.cdf(-SEPARATION / 2 / SPREAD)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.88
    assert np.mean(high - low) == pytest.approx(3.92 * np.std([each.metrics.eer_percent for each in systems]), rel=0.2)


def test_pairing_finds_a_gain_that_the_intervals_hide():
    scores = population(2, tests_each=30)
    base, gained = summary(scores), summary(scores.with_values(scores.values + 0.2 * scores.trials.labels))
    assert interval(gained.replicates[0])[1] > base.metrics.eer_percent
    assert verdict(gained.replicates[0] - base.replicates[0]) == "better"
    assert verdict(base.replicates[0] - gained.replicates[0]) == "worse"


def test_pairing_survives_another_order_scale_and_unknown_speakers():
    scores, summarizer = population(3), Summarizer([DEFAULT_COSTS], seed=0)
    trials = scores.trials
    order = np.random.default_rng(0).permutation(len(trials))
    anonymous = trials.against(Roster.of(trials.models.ids[::-1]), Roster.of(trials.tests.ids[::-1]))[order]
    first = summarizer.summarize("", "a", scores)
    second = summarizer.summarize("", "b", PairScores(anonymous, 4 * scores.values[order]))
    assert first.trials_digest == second.trials_digest
    assert np.array_equal(first.replicates, second.replicates)
    assert verdict(second.replicates[0] - first.replicates[0]) == "same"


def test_noise_is_no_gain():
    scores = population(5)
    noises = np.random.default_rng(0).normal(0, 0.3, (8, 2, len(scores.values)))
    pairs = [[summary(scores.with_values(scores.values + noise)).replicates[0] for noise in pair] for pair in noises]
    assert [verdict(first - second) for first, second in pairs].count("unclear") >= 7


def test_few_speakers_get_no_interval():
    assert summary(population(0, speakers=9)).replicates is None


def test_jarque_bera_is_of_the_impostor_scores():
    scores = population(4)
    assert summary(scores).jarque_bera == pytest.approx(jarque_bera(scores.values[~scores.trials.labels]).statistic)


def test_holms_correction_allows_for_the_number_of_systems():
    def crossing(share):
        return np.where(np.arange(2000) < 2000 * share, 1.0, -1.0)

    assert paired_tests([crossing(0.02)]) == [("better", pytest.approx(0.04))]
    verdicts, p_values = zip(*paired_tests([crossing(0.02), -crossing(0.005), crossing(0.3)]), strict=True)
    assert verdicts == ("unclear", "worse", "unclear") and p_values == pytest.approx([0.08, 0.03, 0.6])
