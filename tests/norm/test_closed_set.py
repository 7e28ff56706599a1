"""Many claimants who are in the pool take a shorter route, which must give what one claimant at a time gets."""

import numpy as np
import pytest

from svnorm import api

SPEAKERS = np.arange(90) % 40  # Some have three models.


def normalized(t_scores, top):
    names = {"model_speakers": SPEAKERS, "pool_speakers": SPEAKERS}
    return api.normalize("t", t_scores + 0.5, t_scores=t_scores, top=top, **names)


@pytest.mark.parametrize("top", [None, 10, 88])
def test_each_claimant_is_left_out_even_where_it_holds_nearly_all_the_spread(top):
    t_scores = np.random.default_rng(0).normal(100, 1, (90, 7))
    t_scores[3, 0], t_scores[4, 1] = 1e9, 130
    expected = []
    for row, speaker in enumerate(SPEAKERS):
        cohort = np.sort(t_scores[speaker != SPEAKERS], axis=0)[-(top or 90) :]
        expected.append((t_scores[row] + 0.5 - cohort.mean(axis=0)) / cohort.std(axis=0))
    np.testing.assert_allclose(normalized(t_scores, top), expected, rtol=1e-4, atol=1e-4)


def test_a_cohort_without_spread_is_still_refused():
    t_scores = np.full((90, 2), 0.1)
    t_scores[3] = 0.7
    with pytest.raises(api.InputError, match="all equal"):
        normalized(t_scores, None)


@pytest.mark.parametrize(("top", "fewest"), [(None, 0), (None, 20), (5, 0), (19, 20)])
def test_tc_takes_that_route_too(monkeypatch, top, fewest):
    rng = np.random.default_rng(0)
    points, among, t_scores = rng.normal(size=(90, 4)), rng.normal(size=(90, 90)), rng.normal(size=(90, 30))
    clusters = api.cluster_models(15, vectors=(points, points), zt_scores=among, enroll_scores=among)
    options = {"clusters": clusters, "top": top, "fewest_models": fewest, "cluster_percent": 20}
    options |= {"t_scores": t_scores, "model_speakers": SPEAKERS, "pool_speakers": SPEAKERS}
    found = api.normalize("tc", t_scores, **options)
    monkeypatch.setattr("svnorm.norm.moments.MANY_REQUESTS", 10**6)
    np.testing.assert_allclose(found, api.normalize("tc", t_scores, **options), rtol=1e-6, atol=1e-8)
