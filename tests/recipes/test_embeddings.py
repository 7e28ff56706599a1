"""The default run, with every method, is the tutorial's: see tests/test_docs.py."""

import gzip

import numpy as np
import pytest

from tests.corpora.trees import write_lines
from tests.recipes.embedded import embedded_corpus
from tests.recipes.running import assert_same_scores, recipe, results, scores

LISTS = ["--embeddings", "embeddings.npz", "--cohort", "data/cohort"]


def unit(vector):
    return vector / np.linalg.norm(vector)


def as_norm(vectors, pairs, top):
    """Uncentred AS-norm from its definition. A model is its speaker's first utterance, or the utterance itself."""
    others = {name.split("/")[0] for name in vectors if name.startswith("other")}
    pool = np.array([unit(sum(unit(vectors[f"{other}/{take}.wav"]) for take in range(4))) for other in others])

    def normalized(model, test):
        sides = unit(vectors.get(model, vectors.get(f"{model}/0.wav"))), unit(vectors[test])
        cohorts = [np.sort(pool @ side)[-top:] for side in sides]
        return np.mean([(sides[0] @ sides[1] - cohort.mean()) / cohort.std() for cohort in cohorts])

    return {pair: normalized(*pair) for pair in pairs}


@pytest.mark.parametrize(
    ("lists", "rows"),
    [
        (["--trials", "data/pairs"], "none z t s as"),
        (["--trials", "data/trials", "--enroll", "data/enroll", "--methods", "as"], "as"),
    ],
)
def test_a_large_list_goes_through_moments(here, lists, rows):
    vectors = embedded_corpus(here)
    done = recipe("embeddings", *LISTS, *lists, "--max-cells", 100, "--top", 10, "exp")
    assert list(results(here / "exp")) == rows.split()
    assert ("costly methods were left out: zt at" in done.stderr) == ("--methods" not in lists)
    assert not list(here.glob("exp/cosine/[tz].h5"))
    found = scores(here / "exp/cosine/norm/as.h5")
    assert len(found) == 300
    assert_same_scores(found, as_norm(vectors, found, 10))


def test_gzipped_lists_of_data_directories_are_read(here):
    vectors = embedded_corpus(here)
    for role, prefix, count in (("enroll", "id", 10), ("cohort", "other", 30)):
        speakers = [f"{prefix}{index}" for index in range(count)]
        write_lines(here / "data" / role / "model2utt", [f"m-{name} {name}/0.wav" for name in speakers])
        for path in list((here / "data" / role).iterdir()):
            path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
    write_lines(here / "trials", [f"m-{line}" for line in (here / "data/trials").read_text().splitlines()])
    recipe("embeddings", *LISTS, "--enroll=data/enroll", "--trials=trials", "--methods=t", "--stop-stage=4", "exp")
    for name in ("raw.h5", "t.h5"):
        actual = scores(here / "exp/cosine" / name)
        expected = {(model, test): unit(vectors[f"{model[2:]}/0.wav"]) @ unit(vectors[test]) for model, test in actual}
        assert_same_scores(actual, expected)


def test_a_speaker_of_the_trials_in_the_pool_is_refused(here):
    embedded_corpus(here)
    with (here / "data/cohort/utt2spk").open("a") as pool:
        pool.write("id3/elsewhere.wav id3\n")
    done = recipe("embeddings", *LISTS, "--trials", "data/pairs", "--utt2spk", "data/utt2spk", "exp", status=1)
    assert "1 speakers" in done.stderr and "id3" in done.stderr and "--allow-shared-speakers" in done.stderr


def test_tests_that_are_part_of_the_enrolment_are_refused(here, shared):
    corpus = shared / "libritel"
    names = {"embeddings": "embeddings.ark", "cohort": "cohort", "enroll": "enroll_8side", "trials": "trials_same"}
    done = recipe("embeddings", *(f"--{role}={corpus / name}" for role, name in names.items()), "exp", status=1)
    assert "511 trials test on speech that the model is enrolled on" in done.stderr


@pytest.mark.parametrize(
    ("original", "lists", "message"),
    [
        ("id3/0.wav", ["--enroll=data/enroll", "--trials=data/trials"], "same speech as the enrolment's 'id3/0.wav'"),
        ("id3/0.wav", ["--trials=data/pairs"], "same speech as the enrolment's 'id3/0.wav'"),
        ("id4/0.wav", ["--trials=data/pairs", "--utt2spk=data/utt2spk"], "under two speakers"),
        ("other1/0.wav", ["--trials=data/pairs"], "also in data/cohort: 'id3/1.wav'"),
    ],
)
def test_a_vector_is_recognized_under_another_id_scaled_and_rounded(here, original, lists, message):
    vectors = embedded_corpus(here)
    np.savez("embeddings.npz", **vectors | {"id3/1.wav": (3 * vectors[original]).astype(np.float16)})
    assert message in recipe("embeddings", *LISTS, *lists, "exp", status=1).stderr


@pytest.mark.parametrize(("self_pairs", "status"), [(1, 0), (2, 1)])
def test_a_list_of_pairs_may_pair_very_few_utterances_with_themselves(here, self_pairs, status):
    embedded_corpus(here, takes=13)
    pairs = (here / "data/pairs").read_text().splitlines()
    write_lines(here / "data/pairs", pairs + [f"1 id{n}/0.wav id{n}/0.wav" for n in range(self_pairs)])
    done = recipe("embeddings", *LISTS, "--trials=data/pairs", "--stop-stage=1", "exp", status=status)
    assert f"{self_pairs} trials test on speech that the model is enrolled on" in done.stderr
