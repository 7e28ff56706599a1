"""Cohort scores that hold the trials themselves, and cohorts that lack a gender."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from svnorm import api
from svnorm.errors import InputError
from svnorm.io.archive import Output
from svnorm.io.scores import read_score_file, write_scores
from tests.support import invoke, refusal, svnorm

# Each speaker has two models, and two tests.
SPEAKERS = {"target": ["ann", "eve", "ida", "una"], "cohort": ["bob", "dan", "jim", "tom", "sam"]}
MODELS = [f"{speaker}-model{take}" for speaker in SPEAKERS["target"] for take in (1, 2)]
TESTS = [f"{speaker}-test{take}" for speaker in SPEAKERS["target"] for take in (1, 2)]
COHORT = [f"{speaker}-speech{take}" for speaker in SPEAKERS["cohort"] for take in (1, 2)]


def write(path, rows):
    Path(path).write_text("".join(" ".join(row) + "\n" for row in rows))


def rows_of(path):
    return [line.split() for line in Path(path).read_text().splitlines()]


def label(model, test):
    return "target" if model[:3] == test[:3] else "nontarget"


@pytest.fixture(scope="module", autouse=True)
def experiment(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("leaks")):
        generator = np.random.default_rng(0)
        vectors = {name: generator.normal(size=6) for name in MODELS + TESTS + COHORT}
        vectors |= {f"copy-{name}": vectors[name] for name in TESTS}
        write("speakers", [(name, name[:3]) for name in vectors])
        write("trials", [(model, test, label(model, test)) for model in MODELS for test in TESTS])
        copies = [f"copy-{name}" for name in TESTS]
        parts = {"enroll": MODELS, "test": TESTS, "cohort": COHORT, "more": TESTS + COHORT, "copies": copies + COHORT}
        for name, ids in parts.items():
            np.savez(name, **{utterance: vectors[utterance] for utterance in ids})
            svnorm(f"import-embeddings --utt2spk speakers {name}.npz {name}.h5")
        svnorm("score-trials --trials trials enroll.h5 test.h5 raw.h5")
        svnorm("score-trials --moments model enroll.h5 test.h5 own_moments.h5")
        matrices = {"raw.txt": "enroll.h5 test.h5", "t.h5": "cohort.h5 test.h5", "zt.h5": "cohort.h5 more.h5"}
        matrices |= {"z.h5": "enroll.h5 cohort.h5", "superset.h5": "enroll.h5 more.h5"}
        matrices |= {"renamed.h5": "enroll.h5 copies.h5", "renamed.txt": "enroll.h5 copies.h5"}
        for name, inputs in matrices.items():
            svnorm("score-trials", inputs, name)
        raw = rows_of("raw.txt")
        write("labelled.txt", [(*row, label(*row[:2])) for row in raw])
        for take in "12":
            write(f"half{take}.txt", [row for row in rows_of("labelled.txt") if row[1].endswith(take)])
        yield


@pytest.mark.parametrize("method", ["z", "s", "as --top 3", "zt --zt-scores zt.h5"])
@pytest.mark.parametrize("z_scores", ["raw.h5", "raw.txt", "half1.txt", "superset.h5", "own_moments.h5", "renamed.txt"])
@pytest.mark.parametrize("raw", ["raw.h5", "raw.txt"])
def test_the_tests_cannot_be_the_impostors(method, z_scores, raw):
    message = refusal(f"normalize-scores --method {method} --z-scores {z_scores} --t-scores t.h5 {raw} out.h5")
    assert "normalized by their own scores" in message and z_scores in message
    assert not Path("out.h5").exists()


@pytest.mark.parametrize("files", ["renamed.h5 raw.h5", "half1.txt half2.txt"])
def test_labels_show_an_impostor_to_be_the_claimant(files):
    assert "is speech of the claimant 'ann-model1'" in refusal(f"normalize-scores --method z --z-scores {files} -")


def test_a_claimants_other_speech_is_left_out_once_the_speakers_are_known():
    maps = "--model2spk speakers --utt2spk speakers"
    first = svnorm(f"normalize-scores --method z {maps} --z-scores half1.txt half2.txt -").splitlines()[0].split()
    others = [float(row[2]) for row in rows_of("half1.txt") if row[0] == first[0] and row[3] == "nontarget"]
    expected = (float(rows_of("half2.txt")[0][2]) - np.mean(others)) / np.std(others)
    assert float(first[2]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("files", ["labelled.txt raw.txt", "raw.txt labelled.txt", "labelled.txt labelled.txt"])
def test_a_closed_set_needs_the_speakers_of_a_claimant_with_two_models(files):
    command = f"normalize-scores --method t --t-scores {files} -"
    assert "is the same speaker as the claimant 'ann-model" in refusal(command)
    assert svnorm(command, "--model2spk speakers").count("\n") == len(MODELS) * len(TESTS)


def test_a_closed_set_of_unknown_speakers_gets_a_warning():
    result = invoke("normalize-scores --method t --t-scores raw.txt raw.txt -")
    assert result.exit_code == 0 and "closed set flatters" in result.stderr
    assert not invoke("normalize-scores --method t --t-scores raw.h5 raw.h5 -").stderr


def test_a_test_cannot_be_in_the_pool():
    svnorm("score-trials more.h5 test.h5 on_itself.h5")
    assert "its score on itself" in refusal("normalize-scores --method t --t-scores on_itself.h5 raw.h5 -")


def test_arrays_are_recognized_by_their_scores():
    scores, others = np.random.default_rng(0).normal(size=(2, 6, 9))
    every_pair = np.nonzero(np.ones_like(scores))
    for z_scores in (scores, scores[:, 2:5].astype(np.float32), np.hstack([others, scores[:, ::-1]])):
        with pytest.raises(InputError, match="their own scores"):
            api.normalize("z", scores, z_scores=z_scores)
        with pytest.raises(InputError, match="their own scores"):
            api.normalize("z", scores.ravel(), pairs=every_pair, z_scores=z_scores)
    with pytest.raises(InputError, match="pool_speakers"):
        api.normalize("t", scores, t_scores=np.vstack([others, scores]))
    closed = api.normalize("t", scores, t_scores=scores, model_speakers=range(6), pool_speakers=range(6))
    np.testing.assert_allclose(closed[0], (scores[0] - scores[1:].mean(axis=0)) / scores[1:].std(axis=0))


def test_coarse_scores_that_are_equal_by_chance_are_no_copy():
    scores, z_scores = np.random.default_rng(0).integers(0, 9, size=(2, 3, 500)) / 10
    expected = (scores - z_scores.mean(axis=1, keepdims=True)) / z_scores.std(axis=1, keepdims=True)
    np.testing.assert_allclose(api.normalize("z", scores, z_scores=z_scores), expected, atol=1e-9)


@pytest.mark.parametrize("raw", ["gendered_raw.h5", "raw.txt"])
def test_a_cohort_without_the_claimants_gender_gets_a_warning(raw):
    def gendered(roster):
        return replace(roster, genders=np.where(np.isin(roster.speakers, SPEAKERS["target"]), "f", "m").astype(object))

    for name, copy in (("raw", "gendered_raw"), ("t", "male_t"), ("z", "male_z")):
        scores = read_score_file(Path(f"{name}.h5"))
        write_scores(Output(Path(f"{copy}.h5")), scores.with_rosters(gendered(scores.models), gendered(scores.tests)))
    result = invoke(f"normalize-scores --method s --t-scores male_t.h5 --z-scores male_z.h5 {raw} -")
    assert result.exit_code == 0
    assert "the pool of male_t.h5 has no female speaker" in result.stderr
    assert "the impostor speech of male_z.h5 has no female speaker" in result.stderr
    assert not invoke(f"normalize-scores --method s --t-scores t.h5 --z-scores z.h5 {raw} -").stderr
