from pathlib import Path

import numpy as np
import pytest

from svnorm import api
from tests.support import invoke, refusal, svnorm

GENERATOR = np.random.default_rng(0)
SCORES, T_SCORES, ENROLL_SCORES = (GENERATOR.normal(size=shape) for shape in ((3, 4), (6, 4), (6, 3)))


def test_functions_serve_as_methods_in_python():
    def centred(scores, t_scores):
        return scores - t_scores.mean(axis=0)

    def rivals(enroll_scores, size):
        return np.argsort(-enroll_scores.T, axis=1)[:, :size]

    np.testing.assert_allclose(api.normalize(centred, SCORES, t_scores=T_SCORES), centred(SCORES, T_SCORES))
    cohorts = api.select_cohorts(rivals, 2, enroll_scores=ENROLL_SCORES)
    np.testing.assert_array_equal(cohorts.members, np.sort(rivals(ENROLL_SCORES, 2)))


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda scores, colour: scores, "takes 'colour'"),
        (lambda scores: scores[0], "in the shape of"),
        (lambda scores: scores * np.nan, "NaN"),
        (lambda scores: 1 / 0, "ZeroDivisionError"),
        (lambda scores, z_scores: scores, "needs --z-scores"),
        (lambda scores, t_scores: scores, "must take `allowed`"),
    ],
)
def test_a_faulty_function_is_explained(function, reason):
    with pytest.raises(api.InputError, match=reason):
        api.normalize(function, SCORES, t_scores=T_SCORES, model_speakers="abc", pool_speakers="cdefgh")


def test_a_cohort_with_the_claimants_own_speaker_is_refused():
    with pytest.raises(api.InputError, match="may not have"):
        api.select_cohorts(lambda size: [[0, 1]] * 3, 2, model_speakers="abc", pool_speakers="cdefgh")


def test_an_edit_makes_the_result_stale(exp):
    call = "normalize-scores --method mine.py:scaled gmm/raw.h5 out.h5"
    assert "does not exist" in refusal(call, status=2)
    Path("mine.py").write_text("def scaled(scores):\n    return 2 * scores\n")
    svnorm(call)
    assert invoke("--check", call).exit_code == 0
    Path("mine.py").write_text("def scaled(scores):\n    return 3 * scores\n")
    assert invoke("--check", call).exit_code == 3
