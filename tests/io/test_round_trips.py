import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from svnorm.backends.cosine import Embeddings
from svnorm.io.archive import Archive, Output
from svnorm.io.ark_writing import ArkTarget, write_ark
from svnorm.io.arks import read_kaldi
from svnorm.io.features import read_embeddings, read_features, write_embeddings, write_features
from svnorm.io.scores import read_score_file, write_scores
from svnorm.tables.roster import Roster
from svnorm.tables.scores import DenseScores, PairScores
from svnorm.tables.trials import Trials

WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
NUMBERS = st.floats(width=32, allow_nan=False, allow_infinity=False)
UTTERANCES = st.dictionaries(
    WORDS, arrays(np.float32, st.tuples(st.integers(1, 5), st.just(3)), elements=NUMBERS), min_size=1, max_size=5
)


@st.composite
def rosters(draw):
    ids = draw(st.lists(WORDS, min_size=1, max_size=5, unique=True))

    def column(values):
        return draw(st.lists(values, min_size=len(ids), max_size=len(ids)))

    return Roster.of(ids, speakers=column(WORDS | st.just("")), digests=column(st.integers(0, 2**64 - 1)))


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "é x.h5")


@given(UTTERANCES)
def test_features(utterances):
    with scratch() as path:
        write_features(Output(path), utterances.items(), Roster.of([]), {"dimension": 3})
        features = read_features([path])
        np.testing.assert_equal(
            {name: features.read([row]) for row, name in enumerate(features.roster.ids)}, utterances
        )


@given(UTTERANCES)
def test_arks(utterances):
    with scratch() as path:
        write_ark(ArkTarget(path), utterances.items())
        np.testing.assert_equal(dict(read_kaldi(path)), utterances)


@given(rosters(), st.data())
def test_embeddings_and_their_id_do_not_depend_on_batches(roster, data):
    whole = Embeddings(roster, data.draw(arrays(np.float32, (len(roster), 2), elements=NUMBERS)))
    cut = data.draw(st.integers(0, len(roster)))
    with scratch() as first, scratch() as second:
        write_embeddings(Output(first), [whole])
        write_embeddings(Output(second), [whole[:cut], whole[cut:]])
        found = read_embeddings([second])
        np.testing.assert_equal((found.roster.columns(), found.vectors), (roster.columns(), whole.vectors))
        assert Archive(first).content_id == Archive(second).content_id


@given(rosters(), rosters(), st.data())
def test_dense_and_listed_scores(models, tests, data):
    values = data.draw(arrays(np.float32, (len(tests), len(models)), elements=NUMBERS))
    order = np.array(data.draw(st.permutations(range(values.size))))
    listed = PairScores(Trials.all_pairs(models, tests)[order], values.ravel()[order], "space")
    for scores in (DenseScores(models, tests, values, "space"), listed):
        with scratch() as path:
            write_scores(Output(path), scores)
            found = read_score_file(path)
            np.testing.assert_equal(found.grid(np.arange(len(models)), np.arange(len(tests))), values)
            np.testing.assert_equal(
                [found.models.columns(), found.tests.columns()], [models.columns(), tests.columns()]
            )
            assert found.space == "space"
