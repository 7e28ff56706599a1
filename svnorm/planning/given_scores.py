"""A folder of another system's scores. Nothing can be scored there, so a method runs only if its scores are given."""

from functools import cached_property
from pathlib import Path

from svnorm import limits
from svnorm.errors import InputError
from svnorm.io.archive import Archive
from svnorm.io.scores import read_trials
from svnorm.methods.layout import Folder
from svnorm.methods.method import Method
from svnorm.planning.jobs import Jobs, count_in
from svnorm.tables.roster import Roster
from svnorm.tables.trials import Trials

GIVEN = "scores"  # in the place of a back end's name
_OPTIONS = {
    "t_scores": "--t-scores (the pool on the tests)",
    "z_scores": "--z-scores (the targets on impostor utterances)",
    "zt_scores": "--zt-scores (the pool on impostor utterances)",
    "on_enroll": "--enroll-scores (the pool on the targets' enrolment speech)",
}


class GivenScores(Jobs):
    def need(self, name: str) -> Path:
        return self.folder[name]

    def raw_scores(self, method: Method) -> Path:
        return self.folder["raw"]

    @property
    def can_sweep(self) -> bool:
        """A sweep's random cohorts are drawn from the pool's models, and applied to the scores on the tests."""
        return all(self.folder[name].exists() for name in _OPTIONS)

    def describe_back_end(self) -> str:
        return "imported scores"

    def lacks(self, method: Method) -> str:
        needs = {*method.formula.needs, *(method.cohort.needs if method.cohort else ())} - {"top", "delta"}
        if needs - set(_OPTIONS) or method.models_from_cohort:
            return "the models themselves, as in the embeddings recipe"
        absent = [option for name, option in _OPTIONS.items() if name in needs and not self.folder[name].exists()]
        if "zt_scores" in needs and self.folder["zt_scores"].exists() and not self._knows_impostors:
            absent.append("--utt2spk (the speakers of the impostor utterances)")
        return " and ".join(absent)

    @cached_property
    def _knows_impostors(self) -> bool:
        return bool((Archive(self.folder["zt_scores"]).roster("tests").speakers != "").all())


def given_pool_size(folder: Folder) -> int | None:
    """Where only the impostors are known, they stand for the pool."""
    for name, side in (("t_scores", "models"), ("zt_scores", "models"), ("z_scores", "tests")):
        if folder[name].exists():
            return count_in(folder[name], side)
    return None


def absent_pairs(folder: Folder, pool: Roster | None, impostors: Roster | None) -> dict[str, Trials]:
    """By the name of the option that would take their scores."""

    def side(name: str, *files: str) -> Roster | None:
        return next((Archive(folder[file]).roster(name) for file in files if folder[file].exists()), None)

    pool = pool or side("models", "t_scores", "zt_scores", "on_enroll")
    if pool is None:
        raise InputError("no scores name the pool's models, so give their ids as --pool")
    impostors = impostors or side("tests", "z_scores", "zt_scores") or pool
    trials = read_trials(folder["raw"]).compact()
    sides = [(pool, trials.tests), (trials.models, impostors), (pool, impostors), (pool, trials.models)]
    absent = [
        (option, own) for (name, option), own in zip(_OPTIONS.items(), sides, strict=True) if not folder[name].exists()
    ]
    for _, (models, tests) in absent:
        limits.check_matrix_size(len(models), len(tests), limits.CELLS_IN_MEMORY // 8, "Give a smaller --pool.")
    return {option.split()[0].removeprefix("--"): Trials.all_pairs(*own) for option, own in absent}
