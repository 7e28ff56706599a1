from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svnorm.errors import InputError
from svnorm.tables import scores as score_tables
from svnorm.tables.roster import Roster
from svnorm.tables.scores import DenseScores, PairScores, merge_scores, required_grid, restricted, select_trials
from svnorm.tables.trials import Trials

MODELS, TESTS = Roster.of("abcde"), Roster.of("stuvwxyz")
VALUES = np.arange(40.0).reshape(8, 5)  # with a score of zero, which is no gap
DENSE = DenseScores(MODELS, TESTS, VALUES)


def listed(*pairs):
    models, tests = (Roster.of(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    names = np.array(list(map(list, pairs)), object)
    return Trials(models, tests, models.find(names[:, 0]), tests.find(names[:, 1]), np.arange(len(pairs)) == 0)


def rows_below(count):
    return st.lists(st.integers(0, count - 1), max_size=12).map(lambda rows: np.array(rows, np.int32))


@pytest.mark.parametrize("step", [None, 1, 7], ids=["dense", "all pairs", "few pairs"])
@given(models=rows_below(5), tests=rows_below(8), block=st.sampled_from([1, 12, 1000]))
def test_any_rows_in_any_order_give_their_own_scores(step, models, tests, block):
    table, expected = DENSE, VALUES
    if step:
        table = PairScores(Trials.all_pairs(MODELS, TESTS)[::step][::-1], VALUES.ravel()[::step][::-1])
        expected = np.where(VALUES % step == 0, VALUES, np.nan)
    both = min(len(models), len(tests))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(score_tables, "BLOCK_CELLS", block)
        np.testing.assert_array_equal(table.grid(models, tests), expected[np.ix_(tests, models)])
        np.testing.assert_array_equal(table.at(models[:both], tests[:both]), expected[tests[:both], models[:both]])


def test_a_restricted_view_has_gaps_and_a_required_grid_has_none():
    view = restricted(DENSE, Roster.of("eqa"), Roster.of("trs"))
    np.testing.assert_array_equal(view.values[:], [[9, np.nan, 5], [np.nan] * 3, [4, np.nan, 0]])
    assert required_grid(view, Roster.of("ae"), Roster.of("s")).tolist() == [[0, 4]]
    with pytest.raises(InputError, match="no score of model 'q' on 's'"):
        required_grid(view, Roster.of("aq"), Roster.of("s"))


def test_trials_are_picked_by_id_and_keep_their_order_and_labels():
    picked = select_trials(DENSE, listed("ez", "as", "bt"))
    assert (picked.values.tolist(), picked.trials.labels.tolist()) == ([39, 0, 6], [True, False, False])


def test_absent_trials_are_named_or_counted():
    trials, few = listed("as", "Bs", "ar", "bt"), select_trials(DENSE, listed("as", "bs", "at"))
    with pytest.raises(InputError, match=r"2 of 4 trials .* no model 'B'. It has 'b'"):
        select_trials(DENSE, trials)
    with pytest.raises(InputError, match=r"1 of 1 trials have no score .* 'b' on 't'"):
        select_trials(few, listed("bt"), skip_missing=True)
    with pytest.raises(InputError, match="swapped"):
        select_trials(DENSE, listed("sa", "tb"))
    assert select_trials(few, trials, skip_missing=True).trials.skipped == 3


def test_overlapping_tables_merge_unless_they_disagree():
    parts = [DenseScores(MODELS[::-1], TESTS[3:], VALUES[3:, ::-1]), DenseScores(MODELS, TESTS[:5], VALUES[:5])]
    merged = merge_scores(parts)
    assert len(merged.values) == 40
    np.testing.assert_array_equal(required_grid(merged, MODELS, TESTS), VALUES)
    with pytest.raises(InputError, match="different scores for model 'a' on 'v'"):
        merge_scores([parts[0], replace(parts[1], values=VALUES[:5] + 0.01)])


def test_only_final_scores_may_mix_ubms():
    parts = [replace(DENSE, space="men"), DenseScores(Roster.of("f"), TESTS, VALUES[:, :1], "women")]
    assert len(merge_scores(parts, one_space=False).values) == 48
    with pytest.raises(InputError, match="different UBMs"):
        merge_scores(parts)
