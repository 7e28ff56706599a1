"""A list of (model, test) pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Ints, distinct, number_names
from svnorm.errors import InputError
from svnorm.tables.roster import Roster


@dataclass(frozen=True, eq=False)
class Trials:
    """Trial `i` is `models[model_rows[i]]` against `tests[test_rows[i]]`. No pair comes twice."""

    models: Roster
    tests: Roster
    model_rows: Ints
    test_rows: Ints
    is_target: Bools | None = None
    skipped: int = 0  # How many trials of the original list had no model or no test.
    ignored: int = 0  # How many had a label that --ignore-label names.
    # The listed trials that have no score because a side has no speech. They have rosters of their own, and are kept
    # apart so that only the metrics see them, and no normalization or calibration does.
    rejected: "Trials | None" = None

    @classmethod
    def all_pairs(cls, models: Roster, tests: Roster) -> "Trials":
        model_rows = np.tile(np.arange(len(models), dtype=np.int32), len(tests))
        test_rows = np.repeat(np.arange(len(tests), dtype=np.int32), len(models))
        return cls(models, tests, model_rows, test_rows)

    @classmethod
    def concatenate(cls, parts: Sequence["Trials"]) -> "Trials":
        """Join lists, without their `rejected` trials. The caller removes any repeated pairs."""
        models = Roster.union([part.models for part in parts], "model")
        tests = Roster.union([part.tests for part in parts], "utterance")
        moved = [part.renumbered(models, tests) for part in parts]
        labels = [part.is_target for part in parts if part.is_target is not None]
        return cls(
            models,
            tests,
            np.concatenate([part.model_rows for part in moved]),
            np.concatenate([part.test_rows for part in moved]),
            np.concatenate(labels) if len(labels) == len(parts) else None,
            sum(part.skipped for part in parts),
            sum(part.ignored for part in parts),
        )

    def __len__(self) -> int:
        return len(self.model_rows)

    def __getitem__(self, chosen: Any) -> "Trials":
        labels = None if self.is_target is None else self.is_target[chosen]
        return replace(self, model_rows=self.model_rows[chosen], test_rows=self.test_rows[chosen], is_target=labels)

    @property
    def labels(self) -> Bools:
        if self.is_target is None:
            raise InputError("the trials have no labels. Give a list of 'model test target|nontarget' lines.")
        return self.is_target

    def places_on_tests(self, tests: slice) -> Ints:
        """The places in this list of the trials whose test is in a range of rows."""
        return np.flatnonzero((self.test_rows >= tests.start) & (self.test_rows < tests.stop))

    def pair_keys(self) -> Ints:
        """A number for each trial, which is different for each pair of a model and a test."""
        keys = np.multiply(self.test_rows, len(self.models), dtype=np.int64)
        keys += self.model_rows
        return np.asarray(keys)

    def describe(self, trial: int) -> str:
        model, test = self.models.ids[self.model_rows[trial]], self.tests.ids[self.test_rows[trial]]
        return f"model {model!r} on {test!r}"

    def compact(self) -> "Trials":
        """Without the models and tests that no trial names."""
        models, model_rows = distinct(self.model_rows, len(self.models))
        tests, test_rows = distinct(self.test_rows, len(self.tests))
        return replace(
            self,
            models=self.models[models],
            tests=self.tests[tests],
            model_rows=model_rows,
            test_rows=test_rows,
        )

    def renumbered(self, models: Roster, tests: Roster) -> "Trials":
        """The same trials, as rows of these rosters, with -1 for an id that is absent."""
        model_rows = models.find(self.models.ids)[self.model_rows]
        test_rows = tests.find(self.tests.ids)[self.test_rows]
        return replace(self, models=models, tests=tests, model_rows=model_rows, test_rows=test_rows)

    def advice_on_absent(self, models: Roster, tests: Roster) -> str:
        swapped = (models.find(self.tests.ids) >= 0).all() and (tests.find(self.models.ids) >= 0).all()
        return "Model and test seem swapped." if swapped else "Fix the list, or give --skip-missing."

    def against(self, models: Roster, tests: Roster, skip_missing: bool = False) -> "Trials":
        """The same trials, as rows of these rosters, which must hold them all unless `skip_missing`."""
        moved = self.renumbered(models, tests)
        absent = (moved.model_rows < 0) | (moved.test_rows < 0)
        count = int(absent.sum())
        if count == 0:
            return moved
        if skip_missing and count < len(self):
            return replace(moved[~absent], skipped=self.skipped + count)
        first = int(absent.argmax())
        if moved.model_rows[first] < 0:
            what, name, known = "model", self.models.ids[self.model_rows[first]], models
        else:
            what, name, known = "test", self.tests.ids[self.test_rows[first]], tests
        raise InputError(
            f"{count} of {len(self)} trials name a model or test that is absent. The input has no {what} "
            f"{name!r}. {known.describe_nearest(name)} {self.advice_on_absent(models, tests)}"
        )

    def include_rejected(self) -> "Trials":
        """Return one list, with the `rejected` trials after the others."""
        return self if self.rejected is None else Trials.concatenate([self, self.rejected])

    def resolve(
        self, models: Roster, tests: Roster, unscored_models: Roster, unscored_tests: Roster, skip_missing: bool
    ) -> "Trials":
        """Like `against`, but move the trials that have a side without speech to `rejected`.

        Such a side is marked in the unscored rosters, or else in this list's own. An id that is in `models` or `tests`
        has speech.
        """
        listed = self.include_rejected()
        unscored_models = unscored_models.extend(listed.models[listed.models.no_speech])
        unscored_tests = unscored_tests.extend(listed.tests[listed.tests.no_speech])
        if len(unscored_models) + len(unscored_tests) == 0:
            return listed.against(models, tests, skip_missing)
        known = listed.renumbered(
            models.extend(unscored_models).drop_digests(), tests.extend(unscored_tests).drop_digests()
        )
        is_rejected = (known.model_rows >= 0) & (known.test_rows >= 0) & known.has_no_speech()
        if is_rejected.all():
            raise InputError(f"each of the {len(listed)} trials has a model or test without speech")
        rejected = replace(known[is_rejected].compact(), skipped=0, ignored=0) if is_rejected.any() else None
        return replace(listed[~is_rejected].against(models, tests, skip_missing), rejected=rejected)

    def has_no_speech(self) -> Bools:
        """Return for each trial whether its model or its test is marked as having no speech."""
        return np.asarray(self.models.no_speech[self.model_rows] | self.tests.no_speech[self.test_rows])

    def speakers_of_trials(self) -> tuple[Ints, Ints]:
        """The numbers of each trial's claimed and actual speaker."""
        models, tests = self.speaker_numbers()
        return models[self.model_rows], tests[self.test_rows]

    def speaker_numbers(self) -> tuple[Ints, Ints]:
        """A speaker number for each model and each test, counted from 0 in order of name.

        A target trial shows that its two sides are one person, so this works without speaker maps too.
        """
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        models, tests = number_names(self.models.speakers_or_ids, self.tests.speakers_or_ids)
        # A test of unknown speaker gets a number of its own, since model 7 and segment 7 may well be strangers.
        size = int(max(models.max(), tests.max())) + 1
        tests = np.where(self.tests.speakers != "", tests, tests + size)

        # Each target trial links two numbers, and all the numbers that are linked are one person.
        linked_models = models[self.model_rows[self.labels]]
        linked_tests = tests[self.test_rows[self.labels]]
        links = np.ones(len(linked_models), bool)
        graph = coo_array((links, (linked_models, linked_tests)), shape=(2 * size, 2 * size))
        _, person = connected_components(graph, directed=False)
        numbers = np.unique(person[np.concatenate([models, tests])], return_inverse=True)[1].astype(np.int32)
        return numbers[: len(models)], numbers[len(models) :]
