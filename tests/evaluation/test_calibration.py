from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from svnorm.errors import InputError
from svnorm.evaluation.calibration import fit, gather_inputs
from svnorm.evaluation.crossfit import speaker_folds
from svnorm.evaluation.training import Training, untrained
from svnorm.tables.roster import Roster
from svnorm.tables.scores import PairScores
from svnorm.tables.trials import Trials


def gaussian_scores(targets, nontargets, columns=1):
    is_target = np.arange(targets + nontargets) < targets
    return np.random.default_rng(0).normal(2.0 * is_target[:, None], 1, (len(is_target), columns)), is_target


def everyone_on_everyone(known):
    """Speakers 0 to 5 have two models each, and speakers 0 to 7 have five tests each."""
    models, tests = np.arange(12) // 2, np.arange(40) // 5
    rosters = [
        Roster.of([f"{n:02}" for n in range(len(own))], speakers=[f"s{s}" * known for s in own], frames=own + 1)
        for own in (models, tests)
    ]
    trials = Trials.all_pairs(*rosters)
    models, tests = models[trials.model_rows], tests[trials.test_rows]
    return replace(trials, is_target=models == tests), models, tests


@pytest.mark.parametrize("prior", [0.5, 0.01])
@pytest.mark.parametrize("columns", [1, 3])
def test_the_fit_matches_scikit_learn(prior, columns):
    inputs, is_target = gaussian_scores(200, 1500, columns)
    weights = np.where(is_target, prior / 200, (1 - prior) / 1500)
    mistaken = np.where(is_target, 0.5 / 201, 0.5 / 1501)
    expected = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12).fit(
        np.vstack([inputs, inputs]),
        np.append(is_target, ~is_target),
        np.append(weights * (1 - mistaken), weights * mistaken),
    )
    ratios = expected.decision_function(inputs) - np.log(prior / (1 - prior))
    np.testing.assert_allclose(fit(inputs, is_target, prior).apply(inputs), ratios, atol=1e-4)


def test_gaussian_scores_get_their_true_ratio():
    calibration = fit(*gaussian_scores(20_000, 50_000), prior=0.2)
    assert (calibration.weights[0], calibration.offset) == pytest.approx((2, -2), abs=0.05)


def test_scale_constant_inputs_and_repeated_systems_change_nothing():
    inputs, is_target = gaussian_scores(50, 50)
    odd = np.column_stack([1e-3 * inputs + 9999, inputs * 1e6, np.full(100, 0.1), np.zeros(100)])
    np.testing.assert_allclose(fit(odd, is_target).apply(odd), fit(inputs, is_target).apply(inputs), atol=1e-4)


def test_scores_that_separate_perfectly_get_modest_ratios():
    is_target = np.arange(40) < 20
    np.testing.assert_allclose(fit(1.0 * is_target[:, None], is_target).apply([1, 0]), np.log([41, 1 / 41]), atol=1e-4)


def test_too_few_trials():
    with pytest.raises(InputError, match="19 target and 500 nontarget"):
        fit(*gaussian_scores(19, 500))


@pytest.mark.parametrize("known", [True, False], ids=["speakers known", "labels alone"])
def test_no_speaker_is_both_tuned_on_and_measured(known):
    trials, models, tests = everyone_on_everyone(known)
    folds = speaker_folds(trials)
    assert (folds[0].apply != folds[1].apply).all()
    for half, fold in enumerate(folds):
        assert set(models[fold.tune]) == set(tests[fold.tune]) - {6, 7} == {half, half + 2, half + 4}
        assert set(models[fold.apply]) == {1 - half, 3 - half, 5 - half}


def test_the_halves_ignore_utterances_that_no_trial_names():
    trials, _, tests = everyone_on_everyone(True)
    listed = trials[tests != 6]
    np.testing.assert_array_equal(speaker_folds(listed)[0].tune, speaker_folds(listed.compact())[0].tune)


def test_each_half_is_calibrated_on_the_other():
    trials, models, tests = everyone_on_everyone(True)
    inputs = np.random.default_rng(0).normal(2.0 * trials.labels)[:, None]
    even, odd = (models % 2 == 0) & (tests % 2 == 0), models % 2 == 1
    expected = fit(inputs[even], trials.labels[even]).apply(inputs[odd])
    np.testing.assert_allclose(Training([PairScores(trials, inputs[:, 0])], untrained()).cross_fitted[odd], expected)


def test_side_information_follows_the_test():
    trials, _, tests = everyone_on_everyone(True)
    scores, side_info = PairScores(trials[::-7], np.arange(69.0)), {f"{n:02}": n // 5 for n in range(40)}
    expected = np.column_stack([scores.values, np.log(tests + 1)[::-7], tests[::-7]])
    np.testing.assert_allclose(gather_inputs([scores], True, side_info), expected)
    with pytest.raises(InputError, match="no line for the test"):
        gather_inputs([scores], False, {"00": 1})


def test_scores_of_another_system_are_refused():
    calibration = replace(fit(*gaussian_scores(50, 50)), spaces=("ubm-1+as",))
    trials, *_ = everyone_on_everyone(True)
    with pytest.raises(InputError, match=r"was trained on .* ubm-1\+as"):
        calibration.ratios([PairScores(trials, np.zeros(len(trials)), "ubm-1")])
