"""The commands that one back end's folder needs. Asking for a file adds its command, and those of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from svnorm import limits
from svnorm.backends.registry import BACK_ENDS
from svnorm.io.archive import Archive
from svnorm.methods.layout import Folder
from svnorm.methods.method import Method
from svnorm.norm.formulas import half_of
from svnorm.planning.back_ends import describe_models
from svnorm.planning.settings import Settings, option, required

# Each step is one job array, whose commands need only the results of earlier steps.
STEPS = ("scores", "cohorts", "cohort_models", "cohort_scores", "normalization")

_SCORE_OPTIONS = {
    "z_scores": "--z-scores",
    "zt_scores": "--zt-scores",
    "on_enroll": "--enroll-scores",
    "on_self": "--enroll-scores",
}

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Job:
    step: str
    words: list[str]


def count_in(archive: Path, roster: str) -> int:
    return Archive(archive).dataset(f"{roster}/ids").shape[0]


class Jobs:
    def __init__(self, folder: Folder, trials: Path, back_end: str, settings: Settings, by_moments: bool) -> None:
        """`by_moments` keeps only each cohort's mean and deviation, where its matrix would be too large."""
        self.folder, self.trials, self.settings, self.by_moments = folder, trials, settings, by_moments
        self.by_output: dict[Path, Job] = {}
        self.targets, self.pool = folder["targets"], folder["pool"]
        self.has_embeddings = back_end not in BACK_ENDS or BACK_ENDS[back_end].can_be_tests
        self.is_symmetric = back_end in BACK_ENDS and BACK_ENDS[back_end].is_symmetric
        if self.has_embeddings:
            self.tests = folder.path / "test.h5"
            self.impostors: Words = ["--test-models", self.pool]
            self.enrolment: Words = ["--test-models", self.targets]
        else:
            self.tests = folder.path / "feats_test.h5"
            self.impostors, self.enrolment = [folder.path / "feats_cohort.h5"], [folder.path / "feats_enroll.h5"]

    def add(self, step: str, command: str, words: Words, output: Path) -> Path:
        self.by_output[output] = Job(step, ["svnorm", command, *map(str, words), str(output)])
        return output

    @property
    def can_sweep(self) -> bool:
        return not self.by_moments and not self.is_huge

    @cached_property
    def is_huge(self) -> bool:
        """Whether the pool's scores on itself cannot be held, so that choosing cohorts computes those that it needs."""
        if not self.has_embeddings or not self.pool.exists():
            return False
        pool = count_in(self.pool, "models")
        return pool * (pool + count_in(self.targets, "models")) > limits.CELLS_IN_MEMORY

    def describe_back_end(self) -> str:
        return describe_models(self.folder)

    def lacks(self, method: Method) -> str:
        """What the method would need that cannot be made here, in words."""
        return ""

    def final_scores(self, method: Method, top: int | None) -> Path:
        raw = self.raw_scores(method)
        if not method.formula.name:
            return raw
        words = self.normalization_options(method, top)
        if method.delta == "tuned":
            words = [*words, "--z-scores", self.need("z_scores")]
            return self.add("normalization", "tune-delta", [*words, raw], self.folder.scores(method))
        delta = option("delta", self.settings.paper_delta if method.delta else None)
        return self.add("normalization", "normalize-scores", [*words, *delta, raw], self.folder.scores(method))

    def normalization_options(self, method: Method, top: int | None) -> Words:
        """All but the offset."""
        if "top" in method.formula.needs:
            top = required(top, "top", method.name)
        else:  # Stored moments must be taken over what the formula would choose by itself.
            top = half_of(count_in(self.pool, "models")) if self.by_moments and method.is_calibration else None
        words = ["--method", method.argument, *self.formula_inputs(method, top)]
        if method.normalizes_by_cohort:
            words += ["--cohorts", self.cohorts(method)]
        if "fewest_models" in method.formula.options:
            words += option("fewest-models", self.settings.fewest_models)
        return [*words, *option("top", self.settings.size_of(method) if method.keeps_best_half else top)]

    def formula_inputs(self, method: Method, top: int | None) -> Words:
        words: list[str | Path] = []
        for name in method.formula.needs:
            if name not in ("top", "delta"):
                words += [f"--{name.replace('_', '-')}", self._formula_input(method, name, top)]
        return words

    def need(self, name: str) -> Path:
        """A file of `layout.Folder` that several methods may share."""
        output = self.folder[name]
        matrices: dict[str, Words] = {
            "t_scores": [self.pool, self.tests],
            "z_scores": [self.targets, *self.impostors],
            "zt_scores": [self.pool, *self.impostors],
            "on_enroll": [self.pool, *self.enrolment],
            "on_self": [self.targets, *self.enrolment],
        }
        if name == "targets":
            return output
        if name in matrices:
            return self.add("scores", "score-trials", matrices[name], output)
        if name == "clusters":
            return self.add("cohorts", "cluster-models", self._clustering_options(), output)
        if name == "representatives":
            return self.add(
                "cohort_models", "make-representatives", [self.need("clusters"), self.pool, self.targets], output
            )
        assert name == "cluster_scores"
        return self.add("cohort_scores", "score-trials", [self.need("representatives"), self.tests], output)

    def cohorts(self, method: Method) -> Path:
        assert method.cohort is not None
        needs, words = method.cohort.needs, list(self._selection_options(method))
        if "models" in needs or self.is_huge:
            words += ["--targets", self.targets, "--pool", self.pool]
        if "clusters" in needs:
            words += ["--clusters", self.need("clusters")]
        for name, flag in _SCORE_OPTIONS.items():
            if name in needs and not self.is_huge:
                words += [flag, self.need(name)]
        step = "cohort_models" if "clusters" in needs else "cohorts"
        return self.add(step, "select-cohorts", words, self.folder.cohorts(method))

    def _selection_options(self, method: Method) -> Words:
        """Methods that share a file of cohorts must give the same command, so it names their rule."""
        assert method.cohort is not None
        name = method.argument if method.source or method.keeps_best_half else method.cohort.name
        size = str(self.settings.size_of(method))
        return ["--method", name, "--size", size, *option("same-gender", self.settings.same_gender)]

    def _clustering_options(self) -> Words:
        words: list[str | Path] = [
            "--num-clusters",
            str(required(self.settings.num_clusters, "num-clusters", "clustering")),
        ]
        words += ["--joint", "--representative", "nearest"] if self.settings.paper_clusters else []
        words += ["--targets", self.targets, "--pool", self.pool]
        if not self.is_huge:
            for name in _SCORE_OPTIONS:
                words += ["--enroll-scores", self.need(name)]
        return words

    def raw_scores(self, method: Method) -> Path:
        trials = [*option("skip-missing", self.settings.skip_missing), "--trials", str(self.trials)]
        plain = self.add("scores", "score-trials", [*trials, self.targets, self.tests], self.folder["raw"])
        if not method.models_from_cohort:
            return plain
        models = self._adapted(self.cohorts(method), self.enrolment, self.folder["targets_from_cohorts"])
        # The plain scores stand for the trial list, since they also record the models that have no speech.
        words: Words = ["--trials", plain, models, self.tests]
        return self.add("cohort_scores", "score-trials", words, self.folder["raw_from_cohorts"])

    def _formula_input(self, method: Method, name: str, top: int | None) -> Path:
        if self.by_moments:
            return self._moments(name, top)
        if not method.models_from_cohort:
            return self.need(name)
        # The pool's models are built as the targets' are, each from a cohort of its own.
        on_pool = ["--z-scores", str(self.need("zt_scores")), "--zt-scores", str(self.need("zt_scores"))]
        selection = [*self._selection_options(method), "--at-most", *on_pool]
        cohorts = self.add("cohorts", "select-cohorts", selection, self.folder.cohorts(method, of_pool=True))
        pool = self._adapted(cohorts, [], self.folder["pool_from_cohorts"])
        return self.add("cohort_scores", "score-trials", [pool, self.tests], self.folder["t_scores_from_cohorts"])

    def _adapted(self, cohorts: Path, own_speech: Words, output: Path) -> Path:
        words = ["--cohorts", cohorts, self.folder.path / "ubm.h5", *self.impostors, *own_speech]
        return self.add("cohort_models", "map-adapt", words, output)

    def _moments(self, name: str, top: int | None) -> Path:
        """Where the models are the tests, and a score is the same both ways, the two sides share their moments."""
        if name == "t_scores" or (self.settings.per_utterance and self.is_symmetric):
            side, words = "t", ["--moments", "test", str(self.pool), str(self.tests)]
        else:
            side, words = "z", ["--moments", "model", str(self.targets), *map(str, self.impostors)]
        output = self.folder.path / "moments" / f"{side}_{f'top{top}' if top else 'all'}.h5"
        return self.add("scores", "score-trials", [*option("top", top), *words], output)
