"""One chain of a system folder, opened as its description says. It runs the same code as the batch commands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Bools, Floats
from svnorm.backends.base import DEFAULT_TOP_C, Models, score_all, score_listed
from svnorm.backends.enrolment import plan_enrolment
from svnorm.backends.gmm.ubm import Ubm
from svnorm.io.features import read_features
from svnorm.io.groups import read_clusters
from svnorm.io.models import read_models
from svnorm.io.scores import read_score_file
from svnorm.methods.catalogue import CATALOGUE
from svnorm.methods.layout import Folder
from svnorm.methods.method import Method
from svnorm.system.description import Description
from svnorm.system.extractors.base import Extracted, Extractor
from svnorm.system.extractors.registry import EXTRACTORS
from svnorm.system.likeness import OwnVoice, own_voices, unit_supervectors
from svnorm.system.transforms import TRANSFORMS, Transform
from svnorm.tables.groups import Clusters
from svnorm.tables.roster import Roster
from svnorm.tables.scores import DenseScores, PairScores, Scores
from svnorm.tables.trials import Trials

IMPOSTOR_SPEECH = "feats_cohort.h5"


def pool_files(folder: Folder) -> list[Path]:
    """All that a subsystem may hold of its pool."""
    names = ("pool", "zt_scores", "clusters", "representatives", "pool_from_cohorts")
    return [folder.path / IMPOSTOR_SPEECH, *(folder[name] for name in names)]


@dataclass(frozen=True, eq=False)
class Subsystem:
    """Its files are read when they are first needed."""

    folder: Folder
    description: Description
    pool_folder: Folder  # of the files that depend on the pool; another than `folder` once that has changed

    @property
    def method(self) -> Method:
        return CATALOGUE[self.description.method.kind]

    @property
    def top_c(self) -> int:
        return int(self.description.back_end.settings.get("top_c", DEFAULT_TOP_C))

    @property
    def has_choices(self) -> bool:
        """Whether an enrolment chooses a cohort or a cluster."""
        return self.method.cohort is not None or self.method.needs_clusters

    @property
    def needs_zt_scores(self) -> bool:
        return self.has_choices or "zt_scores" in self.method.formula.needs

    @cached_property
    def extractor(self) -> Extractor:
        part = self.description.extractor
        return EXTRACTORS[part.kind].of_system(part.settings, self.folder.path)

    @property
    def frame_seconds(self) -> float:
        return EXTRACTORS[self.description.extractor.kind].frame_seconds(self.description.extractor.settings)

    @cached_property
    def transforms(self) -> list[Transform]:
        return [TRANSFORMS[part.kind](self.folder.path / f"{part.kind}.h5") for part in self.description.transforms]

    @cached_property
    def ubm(self) -> Ubm | None:
        """The one that sees the extractor's features."""
        return self.transforms[0].ubm if self.transforms else self.pool.ubm

    @cached_property
    def pool(self) -> Models:
        return self._models_in(self.pool_folder["pool"])

    @cached_property
    def pool_vectors(self) -> Floats:
        return unit_supervectors(self.pool)

    @cached_property
    def pool_from_cohorts(self) -> Models:
        return self._models_in(self.pool_folder["pool_from_cohorts"])

    @cached_property
    def impostors(self) -> Any:
        return self.pool if self.pool.can_be_tests else read_features([self.pool_folder.path / IMPOSTOR_SPEECH])

    @cached_property
    def zt_scores(self) -> Scores:
        return read_score_file(self.pool_folder["zt_scores"])

    @cached_property
    def clusters(self) -> Clusters:
        return read_clusters(self.pool_folder["clusters"])

    @cached_property
    def representatives(self) -> Models:
        return self._models_in(self.pool_folder["representatives"])

    def own_voices(self, models: Models) -> Bools:
        """Of shape (models, pool)."""
        rule = OwnVoice(**self.description.own_voice.settings)
        return own_voices(unit_supervectors(models), self.pool_vectors, rule)

    def inputs_of(self, recordings: Sequence[Extracted], prefix: str = "recording") -> Any:
        """Features or embeddings, as the back end takes them. No list can hold their ids, so these clash with none."""
        inputs = self.extractor.gather([f"{prefix} {number}" for number in range(len(recordings))], recordings)
        for transform in self.transforms:
            inputs = transform.apply(inputs)
        return inputs

    def enrol(self, name: str, inputs: Any) -> Models:
        """One model from all of `inputs`."""
        utterances = inputs.roster.with_speakers(dict.fromkeys(inputs.roster.ids, name))
        return self.pool.enrol(inputs, plan_enrolment(utterances, None, inputs.source))

    def speech_as_tests(self, models: Models, speech: Sequence[Floats | None]) -> Any:
        """All of each model's enrolment speech, as one test that has the model's id."""
        if self.pool.can_be_tests:
            return models
        matrices = [np.asarray(frames) for frames in speech]
        gathered = self.extractor.gather(list(models.roster.ids), [Extracted(rows, len(rows)) for rows in matrices])
        return replace(gathered, roster=replace(models.roster, frames=gathered.roster.frames))

    def models(self, roster: Roster, parameters: Sequence[Floats]) -> Models:
        return self.pool.with_parameters(roster, np.stack(parameters))

    def score_all(self, models: Models, tests: Any) -> DenseScores:
        scores = score_all(models, tests, self.top_c)
        return replace(scores, values=np.asarray(scores.values[:]))

    def score_listed(self, models: Models, tests: Any, pairs: Trials) -> PairScores:
        return score_listed(models, tests, pairs.against(models.roster, tests.roster), self.top_c)

    def _models_in(self, path: Path) -> Models:
        return read_models([path]).with_settings(self.description.back_end.settings)
