"""Reading the inputs that the cohort and normalization commands share."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Floats, evenly_spaced
from svnorm.backends.base import Models, score_all
from svnorm.cohorts.selection import Selection
from svnorm.errors import InputError, some
from svnorm.io.archive import kind_of
from svnorm.io.calibration import read_calibration
from svnorm.io.datadir import parse_genders
from svnorm.io.groups import read_clusters, read_cohorts
from svnorm.io.hdf5 import is_hdf5
from svnorm.io.models import read_models
from svnorm.io.moments import read_moments
from svnorm.io.scores import read_score_file, read_trials
from svnorm.io.text import read_ids, read_map
from svnorm.methods.layout import Folder
from svnorm.norm.inputs import NormInputs
from svnorm.norm.moments import StoredMoments
from svnorm.tables.roster import Roster
from svnorm.tables.scores import ComputedScores, PairScores, Scores, merge_scores, select_trials, with_speakers
from svnorm.tables.spaces import base_of, common_space
from svnorm.tables.trials import Trials

Paths = Sequence[Path]
MOST_IMPOSTORS = 1000


@dataclass(frozen=True)
class MethodFiles:
    targets: Paths = ()
    pool: Paths = ()
    t_scores: Paths = ()
    z_scores: Paths = ()
    zt_scores: Paths = ()
    enroll_scores: Paths = ()
    cluster_scores: Paths = ()
    cohorts: Path | None = None
    clusters: Path | None = None
    model2spk: Path | None = None
    utt2spk: Path | None = None
    spk2gender: Path | None = None
    utt2condition: Path | None = None
    calibration: Path | None = None

    def tables(self, paths: Paths) -> list[Scores]:
        for path in paths:
            if path not in self._tables:
                self._tables[path] = with_speakers(
                    read_score_file(path), self._model_speakers, self._utterance_speakers
                )
        return [self._tables[path] for path in paths]

    def scores(self, paths: Paths) -> Scores:
        return merge_scores(self.tables(paths))

    def labelled(self, paths: Paths, trials: Path | None) -> PairScores:
        scores = self.scores(paths)
        return select_trials(scores, read_trials(trials)) if trials else scores.as_pairs()

    def with_speakers(self, trials: Trials) -> Trials:
        return replace(trials, models=trials.models.with_speakers(self._model_speakers))

    def norm_inputs(self, **settings: Any) -> NormInputs:
        t_scores = self._scores_or_moments(self.t_scores)
        inputs = NormInputs(
            t_scores=t_scores,
            z_scores=t_scores if self.z_scores == self.t_scores else self._scores_or_moments(self.z_scores),
            zt_scores=self.scores(self.zt_scores) if self.zt_scores else None,
            cluster_scores=self.scores(self.cluster_scores) if self.cluster_scores else None,
            cohorts=read_cohorts(self.cohorts) if self.cohorts else None,
            clusters=read_clusters(self.clusters) if self.clusters else None,
            utt2condition=read_map(self.utt2condition, "utterance label") if self.utt2condition else None,
            calibration=read_calibration(self.calibration) if self.calibration else None,
            **settings,
        )
        # The map holds for cohorts, clusters and moments as it does for scores.
        return inputs.with_rosters(lambda models: models.with_speakers(self._model_speakers))

    def selection(self, closed_set: bool = False, **settings: Any) -> Selection:
        z_scores, zt_scores, enrol_scores = map(self.tables, (self.z_scores, self.zt_scores, self.enroll_scores))
        tables = [*z_scores, *zt_scores, *enrol_scores]
        targets, pool = self._named(self.targets, z_scores), self._named(self.pool, zt_scores)
        if namesakes := pool.namesakes_among(targets):
            raise InputError(
                f"the target {some(namesakes)} differs from the pool's model of that name. If one speaker is enrolled "
                "on other speech in each, give the two models different ids with --model2utt. Otherwise make the "
                "older file again."
            )
        targets, pool = self._described(targets, tables), self._described(pool, tables)
        if len(pool) == 0:
            raise InputError("the pool is empty. Give --pool, or --zt-scores, whose models are then the pool.")
        if closed_set:
            pool = Roster.union([pool, targets], "model").sorted()
        if not tables and self._can_score_models:
            z_scores, zt_scores, enrol_scores = self._computed_scores(pool)
        clusters = read_clusters(self.clusters) if self.clusters else None
        spaces = [*tables, *self._models.values(), *([clusters] if clusters else [])]
        supervectors = self.vectors_of("supervectors") if self.has_models else None
        return Selection(
            targets,
            pool,
            z_scores,
            zt_scores,
            enrol_scores,
            supervectors,
            clusters,
            space=base_of(common_space(spaces)),  # A cohort serves scores with any settings.
            **settings,
        )

    @property
    def _can_score_models(self) -> bool:
        return self.has_models and all(models.can_be_tests for models in self._models.values())

    def _computed_scores(self, pool: Roster) -> tuple[list[Scores], list[Scores], list[Scores]]:
        """Only the cells that are asked for get computed. A sample of the pool serves as the impostors."""
        everyone = read_models([*self.pool, *self.targets])
        rows = everyone.roster.find(pool.ids[evenly_spaced(range(len(pool)), MOST_IMPOSTORS)])
        impostors = everyone.with_parameters(everyone.roster[rows], everyone.parameters(slice(None))[rows])
        on_impostors, on_everyone = (
            ComputedScores(**vars(score_all(everyone, tests))) for tests in (impostors, everyone)
        )
        return [on_impostors], [on_impostors], [on_everyone]

    def _named(self, paths: Paths, default: Sequence[Scores]) -> Roster:
        """The models that `paths` name, or else those of the `default` scores."""
        rosters = [self._models[path].roster if path in self._models else Roster.of(read_ids(path)) for path in paths]
        return Roster.union(rosters or [table.models for table in default] or [Roster.of([])], "model").sorted()

    def _described(self, roster: Roster, tables: Sequence[Scores]) -> Roster:
        """With all that the tables and maps know of these models."""
        for table in tables:
            roster = roster.informed_by(table.models, "model", table.source)
        roster = roster.with_speakers(self._model_speakers)
        if self.spk2gender:
            genders = parse_genders(read_map(self.spk2gender, "speaker m|f"), self.spk2gender)
            roster = replace(
                roster, genders=np.array(list(map(genders.get, roster.speakers_or_ids, roster.genders)), object)
            )
        return roster

    @property
    def has_models(self) -> bool:
        return bool(self.pool) and all(path in self._models for path in (*self.targets, *self.pool))

    def vectors_of(self, kind: str) -> Callable[[Roster], Floats]:
        """A function from some of the models to their "points" or "supervectors"."""

        def vectors(wanted: Roster) -> Floats:
            archives = list(self._models.values())
            Roster.union([models.roster for models in archives], "model").locate(wanted, "model", "--targets or --pool")
            result = None
            for models in archives:
                rows, own = wanted.find(models.roster.ids), getattr(models, kind)()
                result = np.empty((len(wanted), own.shape[1]), own.dtype) if result is None else result
                result[rows[rows >= 0]] = own if (rows >= 0).all() else own[rows >= 0]
            return np.asarray(result)

        return vectors

    def _scores_or_moments(self, paths: Paths) -> Scores | StoredMoments | None:
        if len(paths) == 1 and kind_of(paths[0]) == "moments":
            return read_moments(paths[0])
        return self.scores(paths) if paths else None

    @cached_property
    def _tables(self) -> dict[Path, Scores]:
        return {}

    @cached_property
    def _models(self) -> dict[Path, Models]:
        return {path: read_models([path]) for path in (*self.targets, *self.pool) if is_hdf5(path)}

    @cached_property
    def _model_speakers(self) -> Mapping[str, str]:
        return read_map(self.model2spk, "model speaker") if self.model2spk else {}

    @cached_property
    def _utterance_speakers(self) -> Mapping[str, str]:
        return read_map(self.utt2spk, "utterance speaker") if self.utt2spk else {}


def files_in(folder: Folder, needs: Container[str]) -> MethodFiles:
    """Those of a recipe's files that are needed and are there."""

    def present(*names: str) -> list[Path]:
        return [folder[name] for name in names if name in needs and folder[name].exists()]

    return MethodFiles(
        targets=present("targets"),
        pool=present("pool"),
        t_scores=present("t_scores"),
        z_scores=present("z_scores"),
        zt_scores=present("zt_scores"),
        enroll_scores=present("on_enroll", "on_self"),
        cluster_scores=present("cluster_scores"),
        clusters=next(iter(present("clusters")), None),
    )
