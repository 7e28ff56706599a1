"""A recipe's folder as the source of a subsystem: its description, its files and its targets."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from svnorm.arrays import Floats
from svnorm.backends.base import DEFAULT_TOP_C, Models, representatives_of, score_all
from svnorm.backends.gmm.models import DEFAULT_RELEVANCE
from svnorm.errors import InputError
from svnorm.io.archive import Archive, Output
from svnorm.io.groups import read_clusters, read_cohorts, write_clusters
from svnorm.io.models import read_models, write_models
from svnorm.io.scores import write_scores
from svnorm.methods.layout import Folder
from svnorm.methods.method import Method
from svnorm.methods.tuning import TUNED
from svnorm.system.description import Description, Part
from svnorm.system.enrolling import pool_rows
from svnorm.system.extractors.base import Extracted, Extractor
from svnorm.system.extractors.batch import UNDETECTED
from svnorm.system.extractors.registry import EXTRACTORS
from svnorm.system.speakers import SpeakerModel, quality_of
from svnorm.system.subsystem import IMPOSTOR_SPEECH, Subsystem
from svnorm.system.transforms import TRANSFORMS, transform_kinds
from svnorm.tables.groups import Clusters, Cohorts
from svnorm.tables.roster import Roster
from svnorm.tables.spaces import base_of, difference, id_of, settings_of


@dataclass(frozen=True, eq=False)
class Source:
    """A setting that is not given is the one that the calibration's scores were made with."""

    folder: Folder
    method: Method
    calibrated_space: str
    top: int | None = None
    relevance: float | None = None

    @cached_property
    def pool(self) -> Models:
        return read_models([self.folder["pool"]])

    @cached_property
    def targets(self) -> Models:
        return read_models([self.folder["targets"]])

    @cached_property
    def description(self) -> Description:
        self.method.check_back_end(self.pool.kind)
        transforms = [TRANSFORMS[kind](self.folder.path / f"{kind}.h5") for kind in transform_kinds(self.pool.origin)]
        ubm = transforms[0].ubm if transforms else self.pool.ubm
        extractors = [part for kind in EXTRACTORS.values() if (part := kind.part_behind(ubm, self.pool.origin))]
        if not extractors or self.pool.origin.endswith(UNDETECTED):
            raise InputError(
                "a system reads audio, so it cannot be made from imported features or embeddings, "
                "nor from extract-embeddings --no-speech-detector"
            )
        if not all(transform.part.id in self.pool.origin for transform in transforms):
            raise self._mixed_models()
        back_end = {"relevance": self.used_relevance, "top_c": self._recorded("top-c", int, DEFAULT_TOP_C)}
        return Description(
            extractors[0],
            [transform.part for transform in transforms],
            Part(self.pool.kind, back_end if self.pool.ubm else {}, base_of(self.pool.space)),
            Part("models", {"size": len(self.pool.roster)}, id_of(self.pool.roster)),
            self._method_part(),
        )

    @property
    def used_relevance(self) -> float:
        return self.relevance or float(settings_of(self.pool.space).get("relevance", DEFAULT_RELEVANCE))

    @property
    def enrolment_files(self) -> list[Path]:
        """The archives that a speaker's model and impostor scores depend on."""
        names = [f"{kind}.h5" for kind in transform_kinds(self.pool.origin)]
        names += self._extractor.files
        names += ["ubm.h5"] if self.pool.ubm else []
        names += [] if self.pool.can_be_tests else [IMPOSTOR_SPEECH]
        return [*(self.folder.path / name for name in names), self.folder["pool"]]

    @property
    def method_files(self) -> list[Path]:
        """The archives that the method's own files, and the targets' cohorts and clusters, are made from."""
        names = ["targets", "clusters"] if self.method.needs_clusters else ["targets"]
        if self.method.models_from_cohort:
            names += ["targets_from_cohorts", *(["pool_from_cohorts"] if self.method.formula.needs else [])]
        cohorts = [self.folder.cohorts(self.method)] if self.method.cohort else []
        return [*(self.folder[name] for name in names), *cohorts]

    def write_subsystem(self, path: Path) -> Subsystem:
        folder, copies = Folder(path), {path / file.name: file for file in self.enrolment_files}
        if self.folder["pool_from_cohorts"] in self.method_files:
            copies[folder["pool_from_cohorts"]] = self.folder["pool_from_cohorts"]
        for copy, original in copies.items():
            Archive(original).test_checksums()
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)

        part = Subsystem(folder, self.description, folder)
        self._check_models(part)
        if part.needs_zt_scores:
            write_scores(Output(folder["zt_scores"]), score_all(part.pool, part.impostors, part.top_c))
        if self.method.needs_clusters:
            clusters = self._clusters.of_pool()  # The targets' names stay out of the shared files.
            write_clusters(Output(folder["clusters"]), clusters)
            write_models(Output(folder["representatives"]), [representatives_of(clusters, part.pool)])
        return part

    def target_model(self, part: Subsystem, row: int, impostor_scores: Floats | None) -> SpeakerModel:
        """With the cohort and the cluster that the recipe chose."""
        target = self.targets.roster[[row]]
        choices: dict[str, Any] = {}
        if self.method.needs_clusters:
            choices["cluster"] = self._clusters.labels[self._clusters.models.locate(target, "model", "the clusters")]
        if self.method.cohort:
            (place,) = self._cohorts.claimants.locate(target, "model", self._cohorts.source)
            choices["cohort"] = pool_rows(part, self._cohorts)[place]
        if self.method.models_from_cohort:
            (place,) = self._from_cohorts.roster.locate(Roster.of(target.ids), "model", self._from_cohorts.source)
            choices["cohort_model"] = self._from_cohorts.parameters(slice(place, place + 1))[0]
        parameters, quality = self.targets.parameters(slice(row, row + 1))[0], quality_of(self.targets.roster, row)
        model = SpeakerModel(parameters, impostor_scores, quality=quality, **choices)
        is_at_hand = (self.folder.path / self._extractor.enrolment_file).exists()
        return model.keeping(self._speech_of(row)) if is_at_hand or not self.pool.can_be_tests else model

    def _method_part(self) -> Part:
        formula = self.method.formula
        if settings_of(self.calibrated_space).get("delta") == TUNED:
            raise InputError("a system needs one offset. Calibrate on scores from normalize-scores --delta.")
        settings: dict[str, Any] = {
            "top": self.top or self._recorded("top", int),
            "delta": self._recorded("delta", float),
            "cluster_percent": self._recorded("cluster-percent", float, formula.defaults.get("cluster_percent")),
            "fewest_models": self._recorded("fewest-models", int, formula.defaults.get("fewest_models")),
        }
        if self.top and "top" not in formula.options:
            raise InputError(f"--method {self.method.name} takes no --top")
        settings = {name: value for name, value in settings.items() if name in formula.options}
        if missing := [name for name in formula.needs if name in settings and settings[name] is None]:
            raise InputError(f"--method {self.method.name} needs a calibration of scores that had --{missing[0]}")
        if self.method.cohort:
            settings |= {"cohort_size": self._cohorts.size, "seed": self._cohorts.seed}
        clusters_id = id_of(self._clusters.representatives()) if self.method.needs_clusters else ""
        return Part(self.method.plain_name, settings, clusters_id)

    def _recorded(self, name: str, kind: type, default: Any = None) -> Any:
        text = settings_of(self.calibrated_space).get(name)
        return default if text is None else kind(text)

    def _check_models(self, part: Subsystem) -> None:
        """`enroll` must make models as the targets were made, or the calibration would not hold for them."""
        is_of_other_ubm = self.pool.ubm and Archive(self.folder.path / "ubm.h5").details["space"] != self.pool.ubm.id
        is_of_other_network = any(
            Archive(self.folder.path / name).details["space"] != self.pool.origin for name in self._extractor.files
        )
        if is_of_other_ubm or is_of_other_network or difference(self.targets.space, self.pool.space):
            raise self._mixed_models()
        if not self.pool.can_be_tests:
            again = part.enrol("first", part.inputs_of(self._speech_of(0)))
            if not np.allclose(again.parameters(slice(1)), self.targets.parameters(slice(1)), atol=1e-3):
                raise InputError(
                    f"{self.folder['targets']} is not what --relevance {self.used_relevance:g} makes of "
                    "feats_enroll.h5. Give the --relevance that map-adapt had."
                )

    def _mixed_models(self) -> InputError:
        return InputError(
            f"the models in {self.folder.path} do not all come from its UBM, whitening or network. Make them again."
        )

    def _speech_of(self, row: int) -> list[Extracted]:
        stored, rows_of = self._enrolment_speech
        utterances = Roster.of(self.targets.roster.enrolment[row].split("\n"))
        places = stored.locate(
            utterances, "enrolment utterance", str(self.folder.path / self._extractor.enrolment_file)
        )
        return [Extracted(rows_of(at), stored.frames[at], stored.bandwidth[at], stored.snr[at]) for at in places]

    @property
    def _extractor(self) -> type[Extractor]:
        return EXTRACTORS[self.description.extractor.kind]

    @cached_property
    def _enrolment_speech(self) -> tuple[Roster, Callable[[int], Floats]]:
        return self._extractor.stored_in(self.folder.path / self._extractor.enrolment_file)

    @cached_property
    def _cohorts(self) -> Cohorts:
        return read_cohorts(self._method_file(self.folder.cohorts(self.method), "select-cohorts"))

    @cached_property
    def _from_cohorts(self) -> Models:
        return read_models([self._method_file(self.folder["targets_from_cohorts"], "map-adapt --cohorts")])

    @cached_property
    def _clusters(self) -> Clusters:
        clusters = read_clusters(self._method_file(self.folder["clusters"], "cluster-models"))
        if (clusters.clustered != clusters.in_pool).any():
            raise InputError(
                f"{clusters.source} was made with --joint, so a score would depend on who else is enrolled. For a "
                "system, cluster the pool alone."
            )
        return clusters

    def _method_file(self, path: Path, command: str) -> Path:
        if not path.exists():
            raise InputError(f"a system with {self.method.name} needs {path}, from {command}")
        return path
