"""The cohort and normalization commands, end to end on synthetic embeddings."""

import random
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from tests.cohorts.world import World
from tests.support import refusal, svnorm

WORLD = World(pool_size=40, target_count=8)
RANKS = "--clusters clusters.h5 --cluster-scores by_cluster.h5"
MAPS = "--model2spk speakers --utt2spk speakers"
MATRICES = {
    "t": ("pool", "test"),
    "z": ("targets", "cohort"),
    "zt": ("pool", "cohort"),
    "on_enroll": ("pool", "enroll"),
    "on_self": ("targets", "enroll"),
}


def write(path, rows):
    Path(path).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))


def scores_in(text):
    return {(model, test): float(score) for model, test, score in map(str.split, text.splitlines())}


def normalized(arguments):
    return scores_in(svnorm(f"normalize-scores --method {arguments} -"))


def close_to(expected):
    return pytest.approx(expected, abs=2e-4)


@pytest.fixture(scope="module", autouse=True)
def experiment(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("experiment")):
        write("speakers", WORLD.speaker.items())
        pairs = [(model, test) for model in WORLD.targets for test in WORLD.tests]
        trials = [(m, x, "target" if x.startswith(m) else "nontarget") for m, x in pairs]
        write("trials", trials)
        write("few_trials", trials[::9])
        for name, ids in {"cohort": WORLD.impostors, "enroll": WORLD.enrolments, "test": WORLD.tests}.items():
            np.savez(name, **{u: WORLD.vector[u] for u in ids})
            svnorm(f"import-embeddings --utt2spk speakers {name}.npz {name}.h5")
        for name, speech, models in (("pool", "cohort", WORLD.pool), ("targets", "enroll", WORLD.targets)):
            write("model2utt", [(model, *WORLD.speech[model]) for model in models])
            svnorm(f"enroll-embeddings --model2utt model2utt {speech}.h5 {name}.h5")
        svnorm("score-trials --trials trials targets.h5 test.h5 raw.h5")
        svnorm("score-trials --trials few_trials targets.h5 test.h5 few.h5")
        for name, (models, speech) in MATRICES.items():
            svnorm(f"score-trials {models}.h5 {speech}.h5 {name}.h5")
        for name in ("raw", *MATRICES):
            lines = svnorm(f"dump {name}.h5").splitlines(keepends=True)
            Path(f"{name}.txt").write_text("".join(random.Random(name).sample(lines, len(lines))))
        distances = "--enroll-scores zt.h5 --enroll-scores on_enroll.h5 --enroll-scores on_self.h5"
        models = "--pool pool.h5 --targets targets.h5"
        svnorm(f"cluster-models --num-clusters 8 {models} {distances} clusters.h5")
        svnorm(f"select-cohorts --method smc --size 5 --clusters clusters.h5 {models} {distances} smc.h5")
        svnorm("make-representatives clusters.h5 pool.h5 representatives.h5")
        svnorm("score-trials representatives.h5 test.h5 by_cluster.h5")
        yield


@pytest.mark.parametrize("suffix", ["h5", "txt"])
@pytest.mark.parametrize(("method", "options"), [("t", "--cohorts smc.h5"), ("tc", RANKS)])
def test_scoring_only_the_listed_pairs_equals_the_full_matrix(method, options, suffix):
    svnorm(f"list-pairs --trials few_trials {options} pairs.{suffix}")
    svnorm(f"score-trials --trials pairs.{suffix} pool.h5 test.h5 sparse.{suffix}")
    expected = normalized(f"{method} {options} --t-scores t.h5 few.h5")
    assert normalized(f"{method} {options} --t-scores sparse.{suffix} few.h5") == close_to(expected)
    assert len(svnorm(f"score-trials --trials pairs.{suffix} pool.h5 test.h5 -").splitlines()) < 0.6 * 40 * 15
    assert "which is needed" in refusal(f"normalize-scores --method t --t-scores sparse.{suffix} few.h5 -")


def test_identification_lists_every_model_of_the_top_clusters():
    members = {line.split()[0]: set(line.split()[1:]) for line in svnorm("dump clusters.h5").splitlines()}
    merit = scores_in(svnorm("dump by_cluster.h5"))
    best = {test: sorted(members, key=lambda cluster: merit[cluster, test])[-2:] for test in WORLD.tests}
    expected = {f"{model} {test}" for test in best for cluster in best[test] for model in members[cluster]}
    assert set(svnorm(f"list-pairs {RANKS} --cluster-percent 25 -").splitlines()) == expected


@pytest.mark.parametrize("method", ["zt", "as --top 9", "z --cohorts smc.h5", f"tc {RANKS}"])
def test_shuffled_text_with_speaker_maps_equals_archives(method):
    arguments = method + " --t-scores t.{0} --z-scores z.{0} --zt-scores zt.{0} raw.{0}"
    assert normalized(f"{arguments.format('txt')} {MAPS}") == close_to(normalized(arguments.format("h5")))


@pytest.mark.parametrize("method", ["at", "cwcs", "smc --clusters clusters.h5", "random"])
def test_cohorts_from_shuffled_text_equal_those_from_archives(method):
    # Text does not say which of a speaker's recordings made which model, so here each model is a speaker.
    write("own", [(name, name.split("/")[0]) for name in WORLD.speaker])
    scores = "--z-scores z.{0} --zt-scores zt.{0} --enroll-scores on_enroll.{0} --enroll-scores on_self.{0}"
    for suffix in ("h5", "txt"):
        options = f"--method {method} --size 6 --model2spk own --utt2spk own"
        svnorm("select-cohorts", options, scores.format(suffix), f"from_{suffix}.h5")
    assert svnorm("dump from_txt.h5") == svnorm("dump from_h5.h5")


@pytest.mark.parametrize("kept_cells", [0, 10**6])
@pytest.mark.parametrize("closed_set", ["", "--closed-set"])
def test_embedding_models_need_no_scores_for_clusters_or_cohorts(monkeypatch, kept_cells, closed_set):
    pool = "pool.h5 --test-models targets.h5" if closed_set else "pool.h5"
    svnorm("score-trials --overwrite pool.h5 targets.h5 --test-models", pool, "on_pool.h5")
    svnorm("score-trials --overwrite pool.h5 targets.h5 --test-models targets.h5 on_targets.h5")
    models, given = f"--overwrite --pool pool.h5 --targets targets.h5 {closed_set}", "--enroll-scores on_targets.h5"

    def chosen(for_clusters, for_cohorts):
        svnorm("cluster-models --num-clusters 4", models, for_clusters, "own_clusters.h5")
        for rule in ("at", "cwcs", "smc --clusters own_clusters.h5"):
            svnorm("select-cohorts --size 6 --method", rule, models, for_cohorts, "own_cohorts.h5")
            yield svnorm("dump own_cohorts.h5")

    expected = list(
        chosen(f"{given} --enroll-scores on_pool.h5", f"{given} --z-scores on_pool.h5 --zt-scores on_pool.h5")
    )
    monkeypatch.setattr("svnorm.cohorts.speech.MOST_KEPT_CELLS", kept_cells)
    assert list(chosen("", "")) == expected


def test_a_speaker_map_overrides_the_clusters_too():
    write("merged", [("t01", "twin"), ("p07", "twin")])
    options = "--model2spk merged --t-scores t.h5 raw.h5"
    assert normalized(f"tc {RANKS} --cluster-percent 100 {options}") == close_to(normalized(f"t {options}"))


def test_ad_refuses_a_negative_number_of_neighbours():
    sides = "--t-scores t.h5 --z-scores z.h5 --zt-scores zt.h5"
    assert "--top is -1" in refusal("normalize-scores --method ad --top -1", sides, "raw.h5 ad.h5")


def test_moments_taken_while_scoring_equal_the_matrix():
    svnorm("score-trials --moments model --top 9 targets.h5 cohort.h5 moments.h5")
    expected = normalized("z --top 9 --z-scores z.h5 raw.h5")
    assert normalized("z --top 9 --z-scores moments.h5 raw.h5") == close_to(expected)


def test_the_closed_set_is_an_option_and_never_holds_the_claimant():
    select = "select-cohorts --method kl --size 99 --at-most --pool pool.h5 --targets targets.h5"
    for option, candidates in (("", WORLD.pool), ("--closed-set", WORLD.pool + WORLD.targets)):
        svnorm(select, option, "kl.h5")
        assert svnorm("dump kl.h5").splitlines()[0].split() == ["t00", *WORLD.others(candidates, "t00")]


def test_a_target_and_a_pool_model_that_share_only_their_name():
    svnorm("enroll-embeddings cohort.h5 pool_speakers.h5")
    svnorm("enroll-embeddings enroll.h5 target_speakers.h5")
    message = refusal("select-cohorts --method kl --size 5 --pool pool_speakers.h5 --targets target_speakers.h5 x.h5")
    assert "'speaker-t00' differs from the pool's model" in message


def test_tune_delta_takes_labels_from_the_scores_or_from_a_list():
    tune = f"tune-delta --z-scores z.h5 {RANKS}"
    assert scores_in(svnorm(tune, "--trials trials raw.txt -")) == close_to(scores_in(svnorm(tune, "raw.h5 -")))
    assert "no labels" in refusal(tune, "raw.txt -")


def test_sweep_reads_a_recipes_folder():
    svnorm("sweep --sizes 5 . sweep.h5")
    assert "smc-t" in svnorm("dump sweep.h5")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select-cohorts --method kl --size 5 --z-scores z.txt --zt-scores zt.txt", "needs the models themselves"),
        ("select-cohorts --method at --size 5 --targets targets.h5 --zt-scores zt.h5", "needs --z-scores"),
        ("select-cohorts --method smc --size 5 --z-scores z.h5 --zt-scores zt.h5", "needs --clusters"),
        ("select-cohorts --method cwcs --size 5 --z-scores z.h5 --zt-scores zt.h5", "--enroll-scores"),
        ("select-cohorts --method at --size 39 --z-scores z.h5 --zt-scores zt.h5", "only 38 models"),
        ("select-cohorts --method at --size 5 --same-gender --z-scores z.h5 --zt-scores zt.h5", "--spk2gender"),
        ("cluster-models --num-clusters 41 --pool pool.h5 --enroll-scores zt.h5", "there are 40"),
        ("cluster-models --num-clusters 4 --enroll-scores zt.txt", "needs the models themselves"),
        ("normalize-scores --method t --t-scores z.h5 raw.h5", "are not in z.h5"),
    ],
)
def test_refusals_write_nothing(command, message):
    assert message in refusal(command, "refused.h5")
    assert not Path("refused.h5").exists()
