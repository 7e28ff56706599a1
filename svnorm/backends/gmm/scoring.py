"""Frame-averaged log-likelihood ratios, for a whole matrix or for listed pairs, in blocks and threads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from svnorm.arrays import Bools, Floats, Ints, Sliceable, distinct, spans, take_rows, weighted_spans
from svnorm.backends.gmm.alignment import make_aligner
from svnorm.backends.gmm.entries import sort_entries
from svnorm.backends.gmm.listed import listed_sums
from svnorm.backends.gmm.panels import (
    entries_of,
    offset_lengths,
    pack_panel,
    panel_depth,
    panel_sums,
    rounded,
    rounding_variances,
)
from svnorm.backends.gmm.ubm import Ubm
from svnorm.parallel import map_in_order, with_progress
from svnorm.simd import WIDTH, aligned_zeros, padded
from svnorm.tables.features import Features

BLOCK_ENTRIES = 64_000  # This many (frame, component) pairs are enough to give each component several tiles.
MODEL_BYTES = 1 << 29  # Models beyond this are scored in several rounds.
LARGEST_ROUNDING = 2e-5  # A score from a panel is kept if the deviation of its rounding error is below this.

# A panel is WIDTH models that are scored at once. The unit of cost is one score in a full panel.
LISTED_COST = 14  # Scoring one pair by itself.
GROUP_COST = 2 * WIDTH  # Picking out one test's frames for a group of panels.


class Group(NamedTuple):
    """Some panels, and which tests they are scored on."""

    panels: slice
    wanted: Bools


class Pairs(NamedTuple):
    """Pair `i` is `models[model_places[i]]` on `tests[test_places[i]]`."""

    models: Ints
    tests: Ints
    model_places: Ints
    test_places: Ints


class GmmScorer:
    """Slice it as a (tests, models) matrix, or ask for `pairs`."""

    def __init__(self, ubm: Ubm, offsets: Sliceable, features: Features, top: int, threads: int) -> None:
        self.offsets, self.features, self.threads = offsets, features, threads
        self.shape = (len(features), offsets.shape[0])
        self.aligner, self.weights = make_aligner(ubm), ubm.weights
        components = len(ubm.weights)
        self.top = min(top or components, components)
        self.block_frames = max(BLOCK_ENTRIES // self.top, WIDTH)
        self.round_size = padded(MODEL_BYTES // (4 * components * panel_depth(features.dimension)))
        self.listed_round_size = MODEL_BYTES // (4 * components * padded(features.dimension))
        self._packed: tuple[Ints, Floats] | None = None

    def __getitem__(self, key: Any) -> Floats:
        test_key, model_key = key if isinstance(key, tuple) else (key, slice(None))
        tests = np.arange(self.shape[0])[test_key]
        models = np.arange(self.shape[1])[model_key]
        scores = np.empty((len(tests), len(models)), np.float32)
        if len(tests):
            for columns in spans(len(models), self.round_size):
                scores[:, columns] = self._score_matrix(tests, models[columns])
        return scores

    def pairs(self, model_rows: Ints, test_rows: Ints) -> Floats:
        models, model_places = distinct(model_rows, self.shape[1])
        keys = _keys_by_tests_met(model_places, test_rows, self.shape[0])
        order = np.argsort(keys, kind="stable")
        models, keys, model_places = models[order], keys[order], np.argsort(order)[model_places]

        scores = np.empty(len(model_rows), np.float32)
        for batch in spans(len(models), self.round_size):
            inside = np.flatnonzero((model_places >= batch.start) & (model_places < batch.stop))
            tests, test_places = distinct(test_rows[inside], self.shape[0])
            pairs = Pairs(models[batch], tests, model_places[inside] - batch.start, test_places)
            _, group_sizes = np.unique(keys[batch], return_counts=True)
            scores[inside] = self._score_pairs(pairs, group_sizes)
        return scores

    def _score_pairs(self, pairs: Pairs, group_sizes: Ints) -> Floats:
        """Take the cheapest of three routes. `group_sizes` cuts the models into groups that meet the same tests."""
        one_by_one, as_matrix, by_group = _costs_of_routes(pairs, group_sizes)
        if one_by_one < min(as_matrix, by_group):
            return self._score_one_by_one(pairs.models, pairs.model_places, pairs.tests[pairs.test_places])
        columns: Ints
        if as_matrix <= by_group:
            # Models in the order of their rows take the fewest reads.
            models, columns = np.unique(pairs.models, return_inverse=True)
            scores = self._score_matrix(pairs.tests, models)
        else:
            models, columns, groups = _lay_out_groups(pairs, group_sizes)
            scores = self._score_matrix(pairs.tests, models, groups)
        return scores[pairs.test_places, columns[pairs.model_places]]

    def _score_matrix(self, tests: Ints, models: Ints, groups: Sequence[Group] = ()) -> Floats:
        """With `groups`, a score that none of them wants is left as zero."""
        panels = self._panels(models)
        lengths = offset_lengths(panels, self.weights)
        # A group sees only some of a block's frames, so its blocks are longer.
        block_frames = self.block_frames * (3 if groups else 1)

        def score(batch: slice) -> Floats:
            own_groups = [Group(group.panels, group.wanted[batch]) for group in groups]
            found, deviations = self._score_panels(tests[batch], panels, own_groups, block_frames)
            is_rough = (np.outer(deviations, lengths) > LARGEST_ROUNDING) & (found != 0)
            return np.where(is_rough, np.nan, found)

        scores = np.empty((len(tests), len(models)), np.float32)
        batches = list(weighted_spans(self.features.roster.frames[tests], block_frames))
        results = with_progress(map_in_order(score, batches, self.threads), len(batches), "block")
        for batch, block in zip(batches, results, strict=True):
            scores[batch] = block[:, : len(models)]

        # The slower route takes tests so short that rounding would show, and frames that are far from everything.
        rows, columns = np.nonzero(np.isnan(scores))
        if len(rows):
            scores[rows, columns] = self._score_one_by_one(models, columns, tests[rows])
        return scores

    def _panels(self, models: Ints) -> Floats:
        """The last ones are kept, for the next block of tests. Threads may ask for different models at once."""
        if (packed := self._packed) and np.array_equal(packed[0], models):
            return packed[1]
        self._packed = packed = None  # The old panels are freed before the new ones take their memory.
        _, components, dimension = self.offsets.shape
        panels = aligned_zeros(padded(len(models)) // WIDTH, components, panel_depth(dimension), WIDTH)

        def pack(span: slice) -> None:
            pack_panel(take_rows(self.offsets, models[span]), panels[span.start // WIDTH])

        list(map_in_order(pack, spans(len(models), WIDTH), self.threads))
        self._packed = models, panels
        return panels

    def _score_panels(
        self, tests: Ints, panels: Floats, groups: Sequence[Group], block_frames: int
    ) -> tuple[Floats, Floats]:
        """The scores, and each test's deviation by rounding for offsets of length 1."""
        frames = self.features.read(tests)
        variances = np.empty(len(frames))
        counts = self.features.roster.frames[tests]
        bounds = np.append(0, np.cumsum(counts))
        sums = np.zeros((len(tests), len(panels) * WIDTH))
        for block in spans(len(frames), block_frames):
            entries = rounded(sort_entries(frames[block], self.aligner, self.top))
            variances[block] = rounding_variances(entries, block.stop - block.start)
            lengths = np.diff(bounds.clip(block.start, block.stop))  # How many of each test's frames are in the block.
            if not groups:
                sums += panel_sums(entries, lengths, panels)
            for group in groups:
                if group.wanted.any():
                    wanted_entries = entries_of(entries, np.repeat(group.wanted, lengths))
                    columns = slice(group.panels.start * WIDTH, group.panels.stop * WIDTH)
                    sums[group.wanted, columns] += panel_sums(
                        wanted_entries, lengths[group.wanted], panels[group.panels]
                    )
        return sums / counts[:, None], np.sqrt(np.add.reduceat(variances, bounds[:-1])) / counts

    def _padded_offsets(self, models: Ints) -> Floats:
        """They are read a few at a time, so that no second copy of them all is made."""
        _, components, dimension = self.offsets.shape
        offsets = aligned_zeros(len(models), components, padded(dimension))
        for span in spans(len(models), 64):
            offsets[span, :, :dimension] = take_rows(self.offsets, models[span])
        return offsets

    def _score_one_by_one(self, models: Ints, model_places: Ints, test_rows: Ints) -> Floats:
        """It holds the models as floats, so fewer fit in a round than as panels."""
        scores = np.empty(len(test_rows))
        for batch in spans(len(models), self.listed_round_size):
            inside = (model_places >= batch.start) & (model_places < batch.stop)
            if inside.any():
                places = model_places[inside] - batch.start
                scores[inside] = self._score_listed(self._padded_offsets(models[batch]), places, test_rows[inside])
        return scores

    def _score_listed(self, offsets: Floats, model_places: Ints, test_rows: Ints) -> Floats:
        order = np.argsort(test_rows, kind="stable")
        tests, starts = np.unique(test_rows[order], return_index=True)
        places_by_test = np.split(model_places[order], starts[1:])
        counts = self.features.roster.frames[tests]

        def score_test(frames: Floats, places: Ints) -> Floats:
            sums = np.zeros(len(places))
            for block in spans(len(frames), self.block_frames // 8):
                entries = sort_entries(frames[block], self.aligner, self.top)
                sums += listed_sums(entries, block.stop - block.start, self.top, offsets, places)
            return sums / len(frames)

        def score_batch(batch: slice) -> Floats:
            utterances = np.split(self.features.read(tests[batch]), np.cumsum(counts[batch])[:-1])
            return np.concatenate(list(map(score_test, utterances, places_by_test[batch])))

        batches = list(weighted_spans(counts, self.block_frames))
        results = with_progress(map_in_order(score_batch, batches, self.threads), len(batches), "block")
        scores = np.empty(len(order))
        scores[order] = np.concatenate(list(results))
        return scores


def _keys_by_tests_met(model_places: Ints, test_rows: Ints, test_count: int) -> Any:
    """A key for each model. Models that meet the same tests, as the members of a cluster do, get the same key."""
    test_keys = np.random.default_rng(0).integers(1 << 30, size=test_count)
    return np.bincount(model_places, test_keys[test_rows])


def _costs_of_routes(pairs: Pairs, group_sizes: Ints) -> tuple[float, float, float]:
    """The cost of scoring the pairs one by one, as a whole matrix, and a group at a time.

    Panels are much the quickest for each score, but they also compute scores that nobody asked for.
    """
    pairs_per_group = np.bincount(_group_of_each_model(group_sizes)[pairs.model_places])
    tests_per_group = pairs_per_group / group_sizes
    one_by_one = LISTED_COST * len(pairs.model_places)
    as_matrix = len(pairs.tests) * padded(len(pairs.models))
    by_group = float(tests_per_group @ (_group_widths(group_sizes) + GROUP_COST)) + len(pairs.tests) * len(group_sizes)
    return one_by_one, as_matrix, by_group


def _lay_out_groups(pairs: Pairs, group_sizes: Ints) -> tuple[Ints, Ints, list[Group]]:
    """The model in each column of the panels, the column of each model, and the groups.

    Each group gets whole panels of its own, so that it can be scored on its own tests alone.
    """
    group_of = _group_of_each_model(group_sizes)
    widths = _group_widths(group_sizes)
    first_models = np.cumsum(group_sizes) - group_sizes
    first_columns = np.cumsum(widths) - widths
    columns = np.arange(len(pairs.models)) + (first_columns - first_models)[group_of]
    models = np.repeat(pairs.models[first_models], widths)  # A group's first model also fills its spare columns.
    models[columns] = pairs.models

    wanted = np.zeros((len(group_sizes), len(pairs.tests)), bool)
    wanted[group_of[pairs.model_places], pairs.test_places] = True
    groups = [
        Group(slice(first // WIDTH, (first + width) // WIDTH), own_tests)
        for first, width, own_tests in zip(first_columns, widths, wanted, strict=True)
    ]
    return models, columns, groups


def _group_of_each_model(group_sizes: Ints) -> Ints:
    return np.repeat(np.arange(len(group_sizes)), group_sizes)


def _group_widths(group_sizes: Ints) -> Ints:
    """Each size, rounded up to whole panels."""
    return (group_sizes + WIDTH - 1) // WIDTH * WIDTH
