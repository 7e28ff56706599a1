import math
from dataclasses import replace
from statistics import fmean, pstdev

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svnorm.cohorts import confusions, cwcs
from svnorm.errors import InputError
from svnorm.methods.catalogue import find_cohort_method
from svnorm.parallel import Shard
from svnorm.tables.roster import Roster
from tests.cohorts.world import World, members_of


def literal_at(world, claimant, size):
    def distance(model):
        speech = world.others(world.others(world.impostors, claimant), model)
        return fmean(abs(world.score(claimant, u) - world.score(model, u)) for u in speech)

    return sorted(sorted(world.others(world.pool, claimant), key=distance)[:size])


def literal_kl(world, claimant, size):
    candidates = world.others(world.pool, claimant)
    return sorted(sorted(candidates, key=lambda model: math.dist(world.vector[model], world.vector[claimant]))[:size])


def literal_smc(world, clusters, claimant, size):
    label = dict(zip(clusters.models.ids, clusters.labels, strict=True))
    heads, own, merged = clusters.models.ids[clusters.nearest], label[claimant], []
    for cluster in sorted(range(len(heads)), key=lambda k: (k != own, world.distance(heads[own], heads[k]))):
        if len(merged) < size:
            merged += [model for model in world.others(world.pool, claimant) if label[model] == cluster]
    merged.sort()
    chosen = [min(merged, key=lambda q: world.distance(claimant, q))]

    def spread(q):
        return fmean(world.distance(member, q) / max(world.distance(claimant, q), 1e-6) for member in chosen)

    while len(chosen) < size:
        chosen.append(max((q for q in merged if q not in chosen), key=spread))
    return sorted(chosen)


def literal_cwcs(world, client, size, candidates):
    on_speech = {(a, b): world.on_speech(a, b) for a in [client, *candidates] for b in [client, *candidates]}
    while len(candidates) > size:
        classes, columns = [client, *candidates], []
        for speaker in classes:
            scores = [on_speech[model, speaker] for model in classes if model != speaker]
            mean, deviation = fmean(scores), pstdev(scores)
            column = [max(scores) if model == speaker else on_speech[model, speaker] for model in classes]
            columns.append([math.exp((score - mean) / deviation) for score in column])
        matrix = np.transpose(columns)
        for _ in range(100):
            matrix = matrix / matrix.sum(axis=1, keepdims=True)
            matrix = matrix / matrix.sum(axis=0)
        distance = {model: np.abs(matrix[0] - row).sum() for model, row in zip(candidates, matrix[1:], strict=True)}
        near = sum(own <= fmean(distance.values()) for own in distance.values())
        candidates = sorted(sorted(candidates, key=distance.get)[: max(size, min(near, len(candidates) - 1))])
    return candidates


@pytest.mark.parametrize(("seed", "size"), [(0, 2), (1, 5), (2, 9), (3, 22)])
class TestAgainstTheDefinitions:
    def test_at(self, seed, size):
        world = World(seed)
        assert members_of(world.cohorts("at", size)) == {c: literal_at(world, c, size) for c in world.targets}

    def test_kl(self, seed, size):
        world = World(seed)
        assert members_of(world.cohorts("kl", size)) == {c: literal_kl(world, c, size) for c in world.targets}

    @pytest.mark.parametrize("joint", [False, True])
    def test_smc(self, seed, size, joint):
        world = World(seed)
        clusters = world.clusters(4, joint=joint)
        expected = {c: literal_smc(world, clusters, c, size) for c in world.targets}
        assert members_of(world.cohorts("smc", size, clusters=clusters)) == expected

    def test_cwcs(self, seed, size):
        world = World(seed)
        expected = {c: literal_cwcs(world, c, size, world.others(world.pool, c)) for c in world.targets}
        assert members_of(world.cohorts("cwcs", size)) == expected


def test_pool_models_as_claimants():
    world = World()
    selection = replace(world.selection(clusters=world.clusters(4)), claimants=world.roster(world.pool[:4]))
    for method, literal in {
        "at": lambda c: literal_at(world, c, 5),
        "smc": lambda c: literal_smc(world, selection.clusters, c, 5),
        "cwcs": lambda c: literal_cwcs(world, c, 5, world.others(world.pool, c)),
    }.items():
        cohorts = selection.select(method, find_cohort_method(method).cohort.prepare(selection), 5)
        assert members_of(cohorts) == {c: literal(c) for c in world.pool[:4]}


def test_cwcs_starts_a_large_pool_from_the_nearest_by_at(monkeypatch):
    monkeypatch.setattr(cwcs, "MOST_CANDIDATES", 10)
    world = World()
    expected = {c: literal_cwcs(world, c, 4, literal_at(world, c, 10)) for c in world.targets}
    assert members_of(world.cohorts("cwcs", 4)) == expected


def test_the_cwcs_papers_three_tables():
    table_1 = np.array([[6, 2, 1], [1, 7, 1], [2, 2, 5]], float)
    table_2 = np.array([[0.6761, 0.1314, 0.1925], [0.1685, 0.6875, 0.1439], [0.1554, 0.1811, 0.6635]])
    table_3 = [[0, 1.1124, 1.0415], [0, 0, 1.0392], [0, 0, 0]]
    np.testing.assert_allclose(
        confusions.fit_proportions(np.ascontiguousarray(table_1, np.float32)).T, table_2, atol=2e-4
    )
    np.testing.assert_allclose(np.triu([confusions.l1_distances(table_2, row) for row in range(3)]), table_3, atol=2e-4)


def test_cwcs_breaks_ties_by_id():
    assert list(cwcs.prune(np.ones((9, 9), np.float32), 3)) == [0, 1, 2]


@pytest.mark.parametrize("method", ["smc", "at", "kl", "cwcs", "random"])
@settings(max_examples=6)
@given(seed=st.integers(0, 1000), size=st.integers(2, 12))
def test_a_cohort_lacks_the_claimants_speaker_and_ignores_order_and_other_targets(method, seed, size):
    world = World(seed, pool_size=14, target_count=4)
    found = members_of(world.cohorts(method, size, clusters=world.clusters(3)))
    for claimant, cohort in found.items():
        assert len(set(world.others(cohort, claimant))) == size
    fewer = {"targets": ["t00", "t03"], "order": 1}
    again = members_of(world.cohorts(method, size, clusters=world.clusters(3, **fewer), **fewer))
    assert again == {claimant: found[claimant] for claimant in fewer["targets"]}


@pytest.mark.parametrize("method", ["smc", "at", "kl", "cwcs", "random"])
def test_within_gender_in_shards_and_threads(method):
    world = World(target_count=20)
    selection = world.selection(same_gender=True, clusters=world.clusters())
    choose = find_cohort_method(method).cohort.prepare(selection)
    whole = selection.select(method, choose, 4)
    assert (whole.pool.genders[whole.members] == whole.claimants.genders[:, None]).all()
    shards = [selection.select(method, choose, 4, Shard(number, 2), threads=2).members for number in (1, 2)]
    np.testing.assert_array_equal(np.concatenate(shards), whole.members)


def test_random_cohorts_differ_by_seed_and_claimant():
    first, second = (members_of(World().cohorts("random", 8, seed=seed)) for seed in (0, 1))
    assert first["t01"] != second["t01"]
    assert first["t01"] != first["t02"]


def test_at_leaves_out_own_speech_whose_speaker_only_another_table_knows():
    world = World()
    selection = world.selection()
    (zt,) = selection.zt_scores
    selection = replace(selection, zt_scores=[zt.with_rosters(Roster.of(zt.models.ids), Roster.of(zt.tests.ids))])
    found = members_of(selection.select("at", find_cohort_method("at").cohort.prepare(selection), 6))
    assert found == {claimant: literal_at(world, claimant, 6) for claimant in world.targets}


def test_an_enrolment_with_some_frame_counts_unknown_is_weighted_evenly():
    world = World()
    world.frames["t01/0"] = 0
    speech, (target,) = world.selection().speech, world.selection().models.find(np.array(["t01"], object))
    expected = fmean(world.score("p00", u) for u in world.speech["t01"])
    assert speech.on(np.array([target]), np.array([0]))[0, 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("method", "table"),
    [("at", "z_scores"), ("at", "zt_scores"), ("cwcs", "z_scores"), ("cwcs", "enrol_scores"), ("smc", "enrol_scores")],
)
def test_an_absent_score_is_an_error(method, table):
    world = World()
    selection = world.selection(clusters=world.clusters())
    (scores,) = getattr(selection, table)
    scores.values[:, scores.models.find(np.array(["t03" if table == "z_scores" else "p05"]))] = np.nan
    with pytest.raises(InputError, match=r"model '(t03|p05)' on .*needed"):
        selection.select(method, find_cohort_method(method).cohort.prepare(selection), 5)


@pytest.mark.parametrize(("size", "message"), [(1, "no deviation"), (23, "only 22 models of other speakers")])
def test_sizes_that_the_pool_cannot_give(size, message):
    with pytest.raises(InputError, match=message):
        World().selection().check_size(size)
