import numpy as np
import pytest

from svnorm.cohorts.city_block import GROUP, CityBlock


@pytest.mark.parametrize("columns", [7, 300])
def test_gaps_and_wild_scores_leave_the_other_distances_precise(columns):
    rng = np.random.default_rng(0)
    values = rng.normal(5, 0.03, (GROUP + 9, columns)).astype(np.float32)
    for unusual in (np.nan, -9999, 6):
        values[rng.random(values.shape) < 0.01] = unusual
    values[:4, 0] = np.nan, -9999, -9000, 6
    distances = CityBlock(values, 50)
    expected = np.nanmean(np.abs(values[:, None].astype(float) - values[:50]), axis=2)
    np.testing.assert_allclose(
        np.vstack([distances.of_group(0), distances.of_group(1)]), expected, rtol=1e-5, atol=1e-5
    )
