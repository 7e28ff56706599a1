"""The conditions on which the default model's calibration is fitted and measured: real ones, and simulated ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svnorm.backends.base import score_all, score_listed
from svnorm.backends.cosine import enrol
from svnorm.backends.enrolment import plan_enrolment
from svnorm.methods.normalizing import apply_formula
from svnorm.norm.formulas import LEARNED
from svnorm.norm.inputs import NormInputs
from svnorm.tables.trials import Trials


class Speech(NamedTuple):
    corpus: str
    folder: str
    place: str = "plain"
    most: int = 99  # recordings of a speaker, in an enrolment


class Condition(NamedTuple):
    enrolment: Speech
    tests: Speech
    pool: Speech


FOLDERS = {"libritel": ("enroll_1side", "test_cross"), "libriwide": ("enroll_1side", "test_cross")}
FOLDERS["learners"] = ("enroll", "test")
OTHER_DRAW = {
    "room": "room2",
    "room2": "room",
    "call": "call2",
    "call2": "call",
    "cut": "plain",
    "cut2": "cut",
    "brief": "plain",
}


def _condition(corpus, enrolled="plain", tested="plain", most=99):
    enrolment, tests = FOLDERS[corpus]
    pool = Speech(corpus, "cohort", OTHER_DRAW.get(tested, tested))
    return Condition(Speech(corpus, enrolment, enrolled, most), Speech(corpus, tests, tested), pool)


REAL = {corpus: _condition(corpus) for corpus in FOLDERS}
REAL["mixed"] = REAL["libritel"]._replace(enrolment=REAL["libriwide"].enrolment)

SIMULATED = {
    "learners, one recording": _condition("learners", most=1),
    "learners, joined to joined": _condition("learners", "joined", "joined"),
    "learners, plain to joined": _condition("learners", "plain", "joined"),
    "learners, joined to plain": _condition("learners", "joined", "plain"),
}
for _places in (
    *[("room", "room2"), ("call", "call2"), ("cut", "cut2"), ("plain", "room"), ("plain", "call")],
    *[("room2", "call"), ("call2", "room"), ("cut", "call2"), ("plain", "cut")],
):
    _name = " to ".join(_places)
    SIMULATED[f"libriwide, {_name}"] = _condition("libriwide", *_places)
    SIMULATED[f"learners, {_name}"] = _condition("learners", *_places)
    SIMULATED[f"learners, {_name}, one recording"] = _condition("learners", *_places, most=1)
for _corpus in FOLDERS:
    SIMULATED[f"{_corpus}, plain to brief"] = _condition(_corpus, "plain", "brief", most=1)
    SIMULATED[f"{_corpus}, brief to brief"] = _condition(_corpus, "brief", "brief", most=1)
# With the sides swapped, these readers have several recordings to enrol on too.
for _places in (("plain", "cut", 8), ("room", "room2", 3), ("call", "call2", 5), ("plain", "call", 2)):
    _enrolment, _tests = (
        Speech("libriwide", "test_cross", *_places[::2]),
        Speech("libriwide", "enroll_1side", _places[1]),
    )
    _pool = Speech("libriwide", "cohort", OTHER_DRAW[_places[1]])
    SIMULATED[f"libriwide, {_places[2]} recordings, {_places[0]} to {_places[1]}"] = Condition(
        _enrolment, _tests, _pool
    )

# A pool is not always from the place of use.
FOREIGN_POOLS = {
    "libritel, with a wideband pool": REAL["libritel"]._replace(pool=REAL["libriwide"].pool),
    "learners, with an adults' pool": REAL["learners"]._replace(pool=REAL["libriwide"].pool),
    "libriwide, with a learners' pool": REAL["libriwide"]._replace(pool=REAL["learners"].pool),
}


@dataclass(frozen=True, eq=False)
class Scored:
    """A condition's trials within each gender. `embeddings_of` takes a `Speech`."""

    condition: Condition
    embeddings_of: object
    compensation: object

    @cached_property
    def raw(self):
        same_gender = self.tests.roster.genders[:, None] == self.targets.roster.genders
        test_rows, model_rows = np.nonzero(same_gender)
        is_target = self.targets.roster.speakers[model_rows] == self.tests.roster.speakers[test_rows]
        trials = Trials(self.targets.roster, self.tests.roster, model_rows, test_rows, is_target)
        return score_listed(self.targets, self.tests, trials)

    def normalized(self, formula=LEARNED, pool=None, **settings):
        pool = self.pool if pool is None else pool
        pairs = (pool, self.tests), (self.targets, pool), (pool, pool)
        tables = [replace(table, values=table.values[:]) for table in (score_all(*pair) for pair in pairs)]
        return apply_formula(formula, self.raw, NormInputs(*tables, is_experiment=False, **settings))

    @cached_property
    def with_statistics(self):
        return self.normalized()

    @cached_property
    def tests(self):
        return self.embeddings_of(self.condition.tests)

    @cached_property
    def targets(self):
        return self._models(self.condition.enrolment)

    @cached_property
    def pool(self):
        return self._models(self.condition.pool)

    def _models(self, speech):
        embeddings = self.embeddings_of(speech)
        roster = embeddings.roster
        own = {name: roster.ids[roster.speakers == name][: speech.most].tolist() for name in set(roster.speakers)}
        return enrol(embeddings, plan_enrolment(roster, own, speech.folder), None, self.compensation)
