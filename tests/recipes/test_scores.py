from pathlib import Path

import numpy as np

from tests.corpora.trees import write_lines
from tests.recipes.embedded import embedded_corpus
from tests.recipes.running import assert_same_scores, recipe, results, scores


def test_it_names_and_lists_what_is_lacking_and_then_agrees_with_the_embeddings_recipe(here):
    vectors = {name: vector / np.linalg.norm(vector) for name, vector in embedded_corpus(here).items()}
    pool = sorted({name.split("/")[0] for name in vectors if name.startswith("other")})
    sums = {other: sum(vectors[f"{other}/{take}.wav"] for take in range(4)) for other in pool}
    vectors |= {name: vector / np.linalg.norm(vector) for name, vector in sums.items()}
    vectors |= {f"id{number}": vectors[f"id{number}/0.wav"] for number in range(10)}

    def scored(pairs, path):
        lines = [line.split()[:2] for line in Path(pairs).read_text().splitlines()]
        return write_lines(here / path, [f"{model} {test} {vectors[model] @ vectors[test]}" for model, test in lines])

    call = ["scores", "--scores", scored("data/trials", "raw.txt"), "--trials", "data/trials"]
    done = recipe(*call, "--list-pairs", "--pool", write_lines(here / "pool", pool), "exp")
    assert (
        list(results(here / "exp")) == ["none"] and "for want of --t-scores (the pool on the tests): t." in done.stderr
    )
    given = [f"--{path.name}={scored(path, path.name)}" for path in (here / "exp/needed").glob("*-scores")]
    assert len(given) == 4
    done = recipe(*call, *given, "exp")
    rows = "none z t zt s as at cwcs cwcs-online learned"
    assert list(results(here / "exp")) == rows.split() and "the models themselves" in done.stderr
    assert (here / "exp/sweeps.tsv").exists()

    lists = ["--cohort=data/cohort", "--enroll=data/enroll", "--trials=data/trials", "--sweep=false"]
    recipe("embeddings", "--embeddings=embeddings.npz", *lists, "--methods", rows, "direct")
    for method in rows.split()[1:]:
        found, expected = (scores(here / folder / f"norm/{method}.h5") for folder in ("exp/scores", "direct/cosine"))
        assert_same_scores(found, expected, 2e-3)

    both = write_lines(
        here / "both", [*Path("t-scores").read_text().splitlines(), *Path("enroll-scores").read_text().splitlines()]
    )
    recipe(*call, "--t-scores", both, "--symmetric", "--baseline=as", "exp")
    assert list(results(here / "exp")) == ["none", "z", "t", "s", "as", "learned"]
    assert_same_scores(scores(here / "exp/scores/norm/as.h5"), scores(here / "direct/cosine/norm/as.h5"))
