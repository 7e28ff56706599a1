"""The files of one back end's folder in an experiment, which recipes write and sweeps and systems read."""

from dataclasses import dataclass
from pathlib import Path

from svnorm.methods.method import Method

_FILES = {
    "targets": "targets.h5",
    "pool": "pool.h5",
    "raw": "raw.h5",  # the targets on their trials
    "t_scores": "t.h5",  # the pool on the tests
    "z_scores": "z.h5",  # the targets on the impostor utterances
    "zt_scores": "zt.h5",  # the pool on the impostor utterances
    "on_enroll": "on_enroll.h5",  # the pool on the targets' speech
    "on_self": "on_self.h5",  # the targets on the targets' speech
    "clusters": "clusters.h5",
    "representatives": "representatives.h5",
    "cluster_scores": "by_cluster.h5",  # the representatives on the tests
    "targets_from_cohorts": "cwhs/targets.h5",
    "pool_from_cohorts": "cwhs/pool.h5",
    "t_scores_from_cohorts": "cwhs/t.h5",
    "raw_from_cohorts": "norm/cwhs.h5",
}


@dataclass(frozen=True)
class Folder:
    path: Path

    def __getitem__(self, name: str) -> Path:
        return self.path / _FILES[name]

    def cohorts(self, method: Method, of_pool: bool = False) -> Path:
        """Methods with the same rule and size share a file."""
        assert method.cohort is not None
        name = method.plain_name if method.own_cohort_size or method.keeps_best_half else method.cohort.name
        return self.path / "cohorts" / f"{name}{'-pool' if of_pool else ''}.h5"

    def scores(self, method: Method) -> Path:
        """The method's final scores."""
        if not method.formula.name:
            return self["raw_from_cohorts" if method.models_from_cohort else "raw"]
        return self.path / "norm" / f"{method.plain_name}.h5"
