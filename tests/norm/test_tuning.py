from dataclasses import replace
from statistics import pstdev

import numpy as np
import pytest

from svnorm.errors import InputError
from svnorm.evaluation.metrics import evaluate
from svnorm.methods.catalogue import find_methods
from svnorm.methods.normalizing import normalize
from svnorm.methods.sweeps import Experiment, run_sweeps
from svnorm.methods.tuning import cross_fitted_delta
from svnorm.norm.inputs import NormInputs
from tests.cohorts.world import World


def experiment(world):
    raw, clusters = world.table(world.targets, world.tests).as_pairs(), world.clusters(8)
    same = raw.models.speakers[raw.trials.model_rows] == raw.tests.speakers[raw.trials.test_rows]
    t, z = world.table(world.pool, world.tests), world.table(world.targets, world.impostors)
    labelled = replace(raw, trials=replace(raw.trials, is_target=same))
    return Experiment(labelled, NormInputs(t, z, clusters=clusters), world.selection(clusters=clusters))


@pytest.mark.parametrize("method", ["delta", "delta-t"])
def test_each_half_gets_the_offset_that_is_best_within_the_other(method):
    chosen = []
    for seed in range(4):
        world = World(seed, target_count=12)
        given = experiment(world)
        raw, trials = given.raw, given.raw.trials
        spread = pstdev(world.score(model, u) for model in world.targets for u in world.others(world.impostors, model))
        multiples = (0, 0.1, 0.25, 0.5, 1, 2)
        tried = [normalize(method, raw, replace(given.inputs, delta=k * spread)).values for k in multiples]
        model_half = np.array([int(name[1:3]) % 2 for name in raw.models.ids[trials.model_rows]])
        test_half = np.array([int(name[1:3]) % 2 for name in raw.tests.ids[trials.test_rows]])
        found = cross_fitted_delta(method, raw, given.inputs).values
        for half in (0, 1):
            other = (model_half != half) & (test_half != half)
            chosen.append(np.argmin([evaluate(values[other], trials.labels[other]).eer_percent for values in tried]))
            np.testing.assert_allclose(found[model_half == half], tried[chosen[-1]][model_half == half], atol=1e-4)
    assert chosen[::2] != chosen[1::2]


def test_too_few_speakers_to_tune_on():
    given = experiment(World(target_count=3))
    with pytest.raises(InputError, match="each half of the speakers"):
        cross_fitted_delta("delta", given.raw, given.inputs)


def test_sweep_points_are_the_error_rates_of_the_methods():
    world = World(target_count=10)
    given = experiment(world)
    points = run_sweeps([given], find_methods("all random"), [5, 99])
    found = {(point.method, point.x): point.eer_percent for point in points}

    def eer(method, **options):
        inputs = replace(given.inputs, **{"clusters": None, **options})
        return pytest.approx(evaluate(normalize(method, given.raw, inputs).values, given.raw.trials.labels).eer_percent)

    assert {x for method, x in found if method not in ("delta", "tc")} == {5, 24}
    assert found["cwcs", 5] == eer("t", cohorts=world.cohorts("cwcs", 5))
    assert found["smc-z", 5] == eer("z", cohorts=world.cohorts("smc", 5, clusters=given.inputs.clusters))
    assert found["as", 5] == eer("as", top=5)
    assert found["as", 24] == eer("s")
    assert found["at", 24] == found["tc", 100] == eer("t")
    assert found["tc", 60] == eer("tc", clusters=given.inputs.clusters, cluster_percent=60)
    assert found["delta", 0] == eer("delta", clusters=given.inputs.clusters, delta=0)
