import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import jarque_bera

from svnorm.errors import InputError
from svnorm.methods.normalizing import normalize
from svnorm.norm import moments
from svnorm.norm.inputs import NormInputs
from svnorm.norm.stored import take_moments
from svnorm.tables.roster import Roster
from tests.cohorts.world import World, members_of, standardized

WORLD = World()
CLUSTERS = WORLD.clusters(10)
COHORTS = WORLD.cohorts("at", 8)
MEMBERS = members_of(COHORTS)
CONDITIONS = {u: "abc"[n % 3] for n, u in enumerate(WORLD.impostors + WORLD.tests)}
score = WORLD.score


def tables(world=WORLD, targets=None, order=0):
    targets = targets or world.targets
    return {
        "raw": world.table(targets, world.tests, order),
        "t_scores": world.table(world.pool, world.tests, order),
        "z_scores": world.table(targets, world.impostors, order),
        "zt_scores": world.table(world.pool, world.impostors, order),
    }


def run(method, given=None, **options):
    """Normalized scores by (model, test)."""
    given = {**(given or tables()), **options}
    result = normalize(method, given.pop("raw"), NormInputs(**given))
    pairs = zip(result.models.ids[result.trials.model_rows], result.tests.ids[result.trials.test_rows], strict=True)
    return dict(zip(pairs, result.values, strict=True))


def close_to(expected):
    return pytest.approx(expected, abs=2e-5, rel=2e-5)


def every_trial(formula):
    return close_to({(model, test): formula(model, test) for model in WORLD.targets for test in WORLD.tests})


def needs_of(method, clusters=CLUSTERS):
    ranked = {"clusters": clusters}
    return {"as": {"top": 7}, "tc": ranked, "delta": {**ranked, "delta": 2}, "delta-t": {**ranked, "delta": 2}}.get(
        method, {}
    )


def z(model, test, impostors=WORLD.impostors, top=None):
    return standardized(score(model, test), [score(model, u) for u in WORLD.others(impostors, model)], top)


def t(model, test, pool=WORLD.pool, top=None, offset=0):
    return standardized(score(model, test) + offset, [score(q, test) for q in WORLD.others(pool, model)], top)


def zt(model, test, pool=WORLD.pool):
    return standardized(z(model, test), [z(q, test) for q in WORLD.others(pool, model)])


def tc(model, test, clusters, percent):
    cohort = []
    for rank, members in enumerate(WORLD.ranked_clusters(clusters, test)):
        if rank < math.ceil(len(clusters) * percent / 100) or len(cohort) < 10:
            cohort += WORLD.others(members.intersection(WORLD.pool), model)
    return t(model, test, cohort)


def speech_of_cohort(model):
    speakers = {WORLD.speaker[member] for member in MEMBERS[model]}
    return [u for u in WORLD.impostors if WORLD.speaker[u] in speakers]


def alike(impostors, test):
    return [u for u in impostors if CONDITIONS[u] == CONDITIONS[test]]


DEFINITIONS = {
    "z": ("z", {}, z),
    "t": ("t", {}, t),
    "zt": ("zt", {}, zt),
    "s": ("s", {}, lambda m, x: (z(m, x) + t(m, x)) / 2),
    "as": ("as", {"top": 7}, lambda m, x: (z(m, x, top=7) + t(m, x, top=7)) / 2),
    "as, nearly all": ("as", {"top": 23}, lambda m, x: (z(m, x, top=23) + t(m, x, top=23)) / 2),
    "z, chosen": ("z", {"cohorts": COHORTS}, lambda m, x: z(m, x, speech_of_cohort(m))),
    "t, chosen": ("t", {"cohorts": COHORTS}, lambda m, x: t(m, x, MEMBERS[m])),
    "zt, chosen": ("zt", {"cohorts": COHORTS}, lambda m, x: zt(m, x, MEMBERS[m])),
    "cwcs-online": ("t", {"cohorts": COHORTS, "top": 4}, lambda m, x: t(m, x, MEMBERS[m], 4)),
    "z per condition": ("z", {"utt2condition": CONDITIONS}, lambda m, x: z(m, x, alike(WORLD.impostors, x))),
    "delta": ("delta", needs_of("delta"), lambda m, x: score(m, x) + 2 * WORLD.offset_sign(CLUSTERS, m, x)),
    "delta-t": (
        "delta-t",
        {**needs_of("delta-t"), "cohorts": COHORTS, "cluster_percent": 45},
        lambda m, x: t(m, x, MEMBERS[m], offset=2 * WORLD.offset_sign(CLUSTERS, m, x, 45)),
    ),
    "tc": ("tc", needs_of("tc"), lambda m, x: tc(m, x, CLUSTERS, 30)),
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_each_method_against_its_definition(monkeypatch, name):
    method, options, formula = DEFINITIONS[name]
    expected = every_trial(formula)
    assert run(method, **options) == expected
    monkeypatch.setattr(moments, "BLOCK_CELLS", 100, raising=False)
    monkeypatch.setattr(moments, "CACHE_CELLS", 60, raising=False)
    assert (
        run(method, {key: table.as_pairs() for key, table in tables(order=1).items()}, threads=2, **options) == expected
    )


@pytest.mark.parametrize(
    ("representative", "joint", "percent"), [("nearest", True, 5), ("mean", True, 30), ("nearest", False, 75)]
)
def test_tc_on_other_clusters(representative, joint, percent):
    clusters, everyone = WORLD.clusters(7, representative, joint), WORLD.table(WORLD.pool + WORLD.targets, WORLD.tests)
    found = run("tc", clusters=clusters, cluster_scores=everyone, cluster_percent=percent)
    assert found == every_trial(lambda model, test: tc(model, test, clusters, percent))


def as_text(table):
    return table.with_rosters(Roster.of(table.models.ids), Roster.of(table.tests.ids))


@pytest.mark.parametrize("name", DEFINITIONS)
@pytest.mark.parametrize("texts", ["raw t_scores", "z_scores t_scores", "z_scores zt_scores"])
def test_a_speaker_that_one_table_knows_is_left_out_of_them_all(name, texts):
    method, options, _ = DEFINITIONS[name]
    mixed = {key: as_text(table) if key in texts.split() else table for key, table in tables().items()}
    assert run(method, mixed, **options) == close_to(run(method, **options))


def test_a_model_is_left_out_of_a_text_cohort_that_lists_it():
    closed_set = as_text(WORLD.table(WORLD.pool[2:] + WORLD.targets, WORLD.tests))
    found = run("t", {"raw": tables()["raw"], "t_scores": closed_set})
    assert found == every_trial(lambda model, test: t(model, test, WORLD.pool[2:] + WORLD.targets))


@pytest.mark.parametrize("method", ["z", "t", "zt", "s", "as", "delta", "delta-t", "tc"])
@settings(max_examples=5)
@given(seed=st.integers(0, 1000))
def test_a_score_depends_neither_on_order_nor_on_other_targets(method, seed):
    world, fewer = World(seed, pool_size=14, target_count=4), {"targets": ["t00", "t02"], "order": 1}
    whole = run(method, tables(world), **needs_of(method, world.clusters(4)))
    part = run(method, tables(world, **fewer), **needs_of(method, world.clusters(4, **fewer)))
    assert part == close_to({pair: value for pair, value in whole.items() if pair[0] in fewer["targets"]})


@given(shift=st.floats(-1e4, 1e4), scale=st.floats(1e-2, 1e3), test=st.sampled_from(WORLD.tests))
def test_t_norm_ignores_a_shift_and_scale_of_one_test(shift, scale, test):
    def moved(table):
        values = table.values.astype(np.float64)
        return replace(table, values=np.where((table.tests.ids == test)[:, None], values * scale + shift, values))

    given = tables()
    assert run("t", {key: moved(given[key]) for key in ("raw", "t_scores")}) == close_to(run("t", given))


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), count=st.integers(1, 14))
def test_tc_on_all_clusters_is_t_and_an_offset_of_zero_is_nothing(seed, count):
    world = World(seed, pool_size=14, target_count=3)
    given, clusters = tables(world), world.clusters(count)
    assert run("tc", given, clusters=clusters, cluster_percent=100) == close_to(run("t", given))
    assert run("delta-t", given, clusters=clusters, delta=0) == close_to(run("t", given))
    assert all(value == world.score(*pair) for pair, value in run("delta", given, clusters=clusters, delta=0).items())


@pytest.mark.parametrize("method", ["z", "t", "s", "as"])
def test_stored_moments_equal_the_matrix(method):
    given, options = tables(), needs_of(method)
    given["t_scores"] = WORLD.table(WORLD.pool[2:], WORLD.tests)
    stored = {
        "t_scores": take_moments(given["t_scores"], "test", options.get("top")),
        "z_scores": take_moments(given["z_scores"], "model", options.get("top")),
    }
    assert run(method, given, **stored) == close_to(run(method, given, **options))


def test_stored_moments_refuse_what_they_cannot_do():
    given = tables()
    with pytest.raises(InputError, match="holds the claimant 'speaker-t00'"):
        run("t", t_scores=take_moments(given["t_scores"], "test", None))
    with pytest.raises(InputError, match="made with --top 5, not unset"):
        run("z", z_scores=take_moments(given["z_scores"], "model", 5))
    with pytest.raises(InputError, match="holds only moments"):
        run("z", z_scores=take_moments(given["z_scores"], "model", None), cohorts=COHORTS)


def test_the_notes_count_the_cohort_and_test_its_normality():
    given = tables(targets=WORLD.targets[1:])
    given["t_scores"].values[:4, 0] = 500
    notes = normalize("t", given["raw"], NormInputs(t_scores=given["t_scores"])).notes
    normal = jarque_bera(given["t_scores"].values.astype(float), axis=1).pvalue > 0.05
    assert notes == pytest.approx({"models_scored": 25, "cohort_size": 24, "normal_share": normal.mean()})


@pytest.mark.parametrize(
    ("name", "table"),
    [
        *[(name, "t_scores") for name in ("t", "as", "zt", "t, chosen", "cwcs-online", "delta", "tc")],
        *[(name, "z_scores") for name in ("z", "as", "z, chosen", "z per condition")],
        ("zt", "zt_scores"),
    ],
)
def test_an_absent_cohort_score_is_an_error(name, table):
    (method, options, _), given = DEFINITIONS[name], tables()
    member = MEMBERS["t03"][-1]
    model, utterance = "t03" if table == "z_scores" else member, "t01/test0" if table == "t_scores" else None
    utterance = utterance or (f"{member}/0" if table == "z_scores" else "p02/0")
    scores = given[table]
    scores.values[scores.tests.ids == utterance, scores.models.ids == model] = np.nan
    with pytest.raises(InputError, match=f"no score of model '{model}' on '{utterance}'"):
        run(method, given, **options)


def test_zt_puts_claimants_and_cohort_on_the_same_impostors():
    assert run("zt", zt_scores=WORLD.table(WORLD.pool, WORLD.impostors + WORLD.enrolments)) == every_trial(zt)
    with pytest.raises(InputError, match=WORLD.impostors[-1]):
        run("zt", zt_scores=WORLD.table(WORLD.pool, WORLD.impostors[:-1]))


def re_enrolled(table):
    return table.with_rosters(replace(table.models, digests=table.models.digests + 1), table.tests)


@pytest.mark.parametrize(
    ("method", "changes", "message"),
    [
        ("t", {"top": 1}, "at least 2"),
        ("as", {}, "needs --top"),
        ("delta", {"clusters": CLUSTERS}, "needs --delta"),
        ("t", {"delta": 1}, "no effect on t"),
        ("t", {"t_scores": None}, "needs --t-scores"),
        ("t", {"t_scores": WORLD.table(WORLD.pool[:3], WORLD.tests)}, "has 1 scores once"),
        ("t", {"t_scores": replace(tables()["t_scores"], values=np.full((12, 24), 0.1, "f4"))}, "no spread"),
        ("t", {"t_scores": WORLD.table(WORLD.tests, WORLD.pool)}, "swapped"),
        ("t", {key: replace(table, space=key) for key, table in tables().items()}, "different UBMs"),
        ("z", {"raw": re_enrolled(tables()["raw"])}, "another enrolment"),
        ("t", {"raw": re_enrolled(tables()["raw"]), "cohorts": COHORTS}, "another enrolment"),
        ("t", {"t_scores": re_enrolled(tables()["t_scores"]), "cohorts": COHORTS}, "another enrolment"),
        ("tc", {"raw": re_enrolled(tables()["raw"]), "clusters": CLUSTERS}, "another enrolment"),
        ("zt", {key: as_text(table) for key, table in tables().items()}, "--model2spk and --utt2spk"),
        ("z", {"utt2condition": {**CONDITIONS, "t00/test0": "d"}}, "no impostor utterance has the condition 'd'"),
        ("z", {"utt2condition": {"t00/test0": "a"}}, "has no line for"),
    ],
)
def test_refusals(method, changes, message):
    with pytest.raises(InputError, match=message):
        run(method, **changes)


def test_a_top_above_the_cohort_warns_and_takes_it_all(caplog):
    assert run("as", top=500) == close_to(run("s"))
    assert "--top 500 is more than" in caplog.text
