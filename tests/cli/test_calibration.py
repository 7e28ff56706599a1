import json
from pathlib import Path

import numpy as np
import pytest

from tests.stored.experiment import datasets_of, scores_in
from tests.support import refusal, svnorm

pytestmark = pytest.mark.usefixtures("exp")


def test_gaussian_scores_get_their_true_ratios():
    """Scores from N(1, 1) and N(-1, 1) have the log-likelihood ratio 2 x."""
    noise = np.random.default_rng(0).normal(size=8000)
    lines = [f"m{n % 7} t{n} {x + (1, -1)[n % 2]} {('target', 'nontarget')[n % 2]}\n" for n, x in enumerate(noise)]
    Path("scores").write_text("".join(lines))
    assert "cross-fitted: Cllr" in svnorm("train-calibration --prior 0.2 scores calibration.h5")
    Path("new").write_text("m a 0.0\nm b 1.0\n")
    ratios = [float(line.split()[2]) for line in svnorm("apply-calibration calibration.h5 new -").splitlines()]
    assert ratios == pytest.approx([0, 2], abs=0.12)


def test_fusion_matches_scores_by_id():
    lines = svnorm("dump vectors/as.h5").splitlines(keepends=True)
    Path("shuffled").write_text("".join(reversed(lines)))
    svnorm("apply-calibration fusion/calibration.h5 gmm/as.h5 shuffled out.h5")
    assert scores_in("out.h5") == pytest.approx(scores_in("fusion/llr.h5"), abs=1e-4)
    Path("shuffled").write_text("".join(lines[2:]))
    assert "2 of 100" in refusal("apply-calibration fusion/calibration.h5 gmm/as.h5 shuffled out.h5")
    svnorm("apply-calibration --skip-missing fusion/calibration.h5 gmm/as.h5 shuffled out.h5")
    assert json.loads(svnorm("info --json out.h5"))["skipped_trials"] == 2


@pytest.mark.parametrize(
    ("scores", "reason"),
    [("vectors/as.h5 gmm/as.h5", "order"), ("gmm/raw.h5 vectors/as.h5", "order"), ("gmm/as.h5", "2 systems, not 1")],
)
def test_other_systems_than_in_training_are_refused(scores, reason):
    assert reason in refusal("apply-calibration fusion/calibration.h5", scores, "out.h5")


def test_side_information():
    tests = sorted({test for _, test in scores_in("gmm/as.h5")})
    Path("side").write_text("".join(f"{test} {number % 3}\n" for number, test in enumerate(tests)))
    svnorm("train-calibration --duration --side-info side gmm/as.h5 out.h5")
    assert len(datasets_of("out.h5")["weights"]) == 3
    assert len(svnorm("apply-calibration --side-info side out.h5 gmm/as.h5 -").splitlines()) == 100
    assert "with --side-info" in refusal("apply-calibration out.h5 gmm/as.h5 -")
    for text, reason in {"s0-test0 nan": "not a finite number", "s0-test0 1": "no line for the test"}.items():
        Path("side").write_text(text)
        assert reason in refusal("apply-calibration --side-info side out.h5 gmm/as.h5 -")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "scores"),
        ("a x 1.5 target\nb x 0.5 nontarget\n", "too few trials"),
        ("a x 1.5 target\nb x nan nontarget\n", "line 2"),
        ("a x 1.5\nb x 0.5\n", "label"),
    ],
)
def test_lists_that_cannot_calibrate(text, reason):
    Path("scores").write_text(text)
    assert reason in refusal("train-calibration scores out.h5")
