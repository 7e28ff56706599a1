import numpy as np
import pytest

from svnorm.errors import InputError
from svnorm.tables.features import Features
from svnorm.tables.roster import Roster, attributed, enrolment_speech


def test_ids_that_look_like_numbers_stay_apart():
    ids = ["007", "7", "1e5", "100000.0", "NA", "é", "id01/abc/001.wav"]
    assert Roster.of(ids).find(np.array([*ids, "07"], object)).tolist() == [*range(7), -1]


def test_a_union_keeps_what_either_knows():
    union = Roster.union(
        [Roster.of("ba", frames=[0, 3]), Roster.of("cb", speakers=["", "bob"], frames=[1, 2])], "model"
    )
    assert (list(union.ids), list(union.speakers_or_ids), list(union.frames)) == (
        list("bac"),
        ["bob", "a", "c"],
        [2, 3, 1],
    )


def test_one_id_for_two_things_is_refused():
    old, new = Roster.of("ab", digests=[1, 2]), Roster.of("ba", digests=[3, 0])
    with pytest.raises(InputError, match=r"model 'b' in .* another enrolment"):
        Roster.union([old, new], "model")
    with pytest.raises(InputError, match="'a' would be read twice"):
        Roster.joined([old, old[:1]], "model")


def test_only_unknown_speakers_are_borrowed():
    others = [Roster.of([]), Roster.of("cba", speakers=["", "bob", "other"]), Roster.of("bc", speakers=["late", "cy"])]
    roster = Roster.of("abcd", speakers=["ann", "", "", ""])
    assert list(roster.with_speakers_from(others).speakers) == ["ann", "bob", "cy", ""]


def test_an_utterance_belongs_to_the_model_that_it_enrolled_or_is():
    models = Roster.of(["m", "n"], speakers=["ann", "bob"], enrolment=["u1\nu2", ""])
    found = attributed(Roster.of(["u2", "n", "u3", "u4"]), [Roster.of(["u3"], speakers=["cy"])], [models])
    assert list(found.speakers) == ["ann", "bob", "cy", ""]


def test_a_models_speech_is_its_enrolment_or_else_its_speakers():
    models = Roster.of("abcd", speakers=["ann", "ann", "", ""], enrolment=["v", "", "x\ny", ""], digests=[0, 0, 5, 0])
    utterances = Roster.of("uvc", speakers=["ann", "ann", ""], digests=[1, 2, 5])
    assert enrolment_speech(models, utterances) == [["v"], ["u", "v"], ["c"], []]


def test_frames_are_read_in_the_order_asked_for():
    features = Features.consecutive(Roster.of("abc", frames=[2, 1, 3]), np.arange(6)[:, None], {}, "")
    assert features.read([2, 0, 1]).ravel().tolist() == [3, 4, 5, 0, 1, 2]
    assert features[[2, 1]].read(slice(1, 2)).ravel().tolist() == [2]
