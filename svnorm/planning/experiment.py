"""A whole experiment's plan: the folders, commands, rows and system that its methods need."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from svnorm.corpora.settings import cohort_sizes
from svnorm.errors import InputError
from svnorm.evaluation.calibration import check_enough_trials
from svnorm.evaluation.shipped import has_shipped_calibration
from svnorm.io.archive import Archive
from svnorm.io.scores import read_trials
from svnorm.methods.catalogue import CATALOGUE, CONTROL, find_method, find_methods, is_neural
from svnorm.methods.layout import Folder
from svnorm.methods.method import Method
from svnorm.planning.given_scores import GIVEN, GivenScores, given_pool_size
from svnorm.planning.jobs import Jobs, count_in
from svnorm.planning.no_speech import describe_no_speech
from svnorm.planning.settings import Settings, option

# The first of these that is among the methods becomes the system, or else the last.
DEFAULT_SYSTEMS = ("neural", "best", "as")
AUTOMATIC = "auto"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Plan:
    exp: Path
    trials: Mapping[str, Path]  # of each folder that the recipe can fill
    method_names: str
    system_name: str | None
    settings: Settings

    def needed_folders(self) -> list[str]:
        """This also checks the methods, before there are any files."""
        for method in self._with_system(self._named):
            if not self._folders_of(method) or (method.delta == "paper" and self.settings.paper_delta is None):
                raise InputError(f"this recipe does not have the method {method.name}")
            if not method.folder and self.settings.back_end != GIVEN:
                method.check_back_end(self.settings.back_end)
        wanted = {name for method in self._with_system(self._named) for name in self._folders_of(method)}
        return [name for name in self.trials if name in wanted]

    def commands(self, step: str) -> list[list[str]]:
        for note in self._notes if step == "scores" else ():
            log.info("%s", note)
        for name, jobs in self._jobs.items():
            for method in self._with_system(self._reported[name]):
                if name in self._folders_of(method):
                    jobs.final_scores(method, self._top_of(method, jobs))
        commands = [job.words for jobs in self._jobs.values() for job in jobs.by_output.values() if job.step == step]
        return [self._sweep_command(), *commands] if step == "normalization" and self._swept else commands

    def report_arguments(self) -> list[str]:
        """A row that comes from several folders pools their scores, unless the folders are conditions."""
        arguments = [f"--note={note}" for note in self._notes]
        arguments += [f"--sweep={self.exp / 'sweep.h5'}"] if self._swept else []
        systems = []
        for name, methods in self._reported.items():
            condition = f"{name}/" if self.settings.conditions else ""
            back_end = self._jobs[name].describe_back_end() if methods else ""
            arguments += [f"--back-end={condition}{method.name}={back_end}" for method in methods]
            systems += [f"{condition}{method.name}={Folder(self.exp / name).scores(method)}" for method in methods]
        return [*arguments, *systems]

    def system_commands(self) -> list[list[str]]:
        method, calibration, system = self._system, str(self.exp / "calibration.h5"), str(self.exp / "system")
        assert method is not None
        (name,) = self._folders_of(method)
        jobs, commands = self._jobs[name], []
        scores = jobs.folder.scores(method)
        try:
            # The shipped calibration is only adjusted, which any number of trials can do.
            if not (method.is_calibration and has_shipped_calibration(Archive(scores).details["space"])):
                check_enough_trials(read_trials(scores).labels)
        except InputError as error:
            log.warning("this run makes no system folder: %s", error)
            if Path(system).exists():  # It may be in use, and may hold speakers who were enrolled since.
                log.warning(
                    "%s is from an earlier run and is unchanged. This run's report does not describe it.", system
                )
            return [["svnorm", "own-files", "clear", calibration]]
        if method.delta == "tuned":  # The report's row has an offset for each half of the speakers. This is their mean.
            delta = option("delta", Archive(scores).details["notes"]["delta"])
            scores = scores.with_stem(f"{scores.stem}-fixed")
            words = [*jobs.normalization_options(method, None), *delta, jobs.folder["raw"], scores]
            commands.append(["svnorm", "--reuse", "normalize-scores", *map(str, words)])
        inputs = [*jobs.formula_inputs(method, None), jobs.folder["raw"]] if method.is_calibration else [scores]
        commands.append(["svnorm", "--reuse", "train-calibration", *map(str, inputs), calibration])
        options = ["--calibration", calibration, "--method", method.name]
        if self.settings.speakers:
            options += option("speakers", self.settings.speakers) + option("channel", self.settings.channel)
        return [*commands, ["svnorm", "make-system", *options, str(jobs.folder.path), system]]

    @cached_property
    def _named(self) -> list[Method]:
        methods = find_methods(self.method_names, self.settings.back_end)
        if not methods:
            raise InputError("--methods is empty")
        if self.settings.neural:
            return methods
        # The best that needs no network stands in for the rows that do.
        offline = [CATALOGUE["best"] if is_neural(method) else method for method in methods]
        return list({method.name: method for method in offline}.values())

    @cached_property
    def _system(self) -> Method | None:
        if self.system_name == AUTOMATIC:
            named = [method.name for method in self._named]
            return CATALOGUE[next((name for name in DEFAULT_SYSTEMS if name in named), DEFAULT_SYSTEMS[-1])]
        method = find_method(self.system_name) if self.system_name else None
        if method and method.source:
            raise InputError(f"a system folder runs no code of its own, so --system cannot be {method.source}")
        if method and is_neural(method) and not self.settings.neural:
            raise InputError(f"--system {method.name} needs the neural model")
        return method

    def _with_system(self, methods: list[Method]) -> list[Method]:
        return [*methods, self._system] if self._system else methods

    def _folders_of(self, method: Method) -> list[str]:
        if method.folder:
            return [name for name in self.trials if name == method.folder]
        return [name for name in self.trials if all(name != other.folder for other in CATALOGUE.values())]

    @cached_property
    def _jobs(self) -> dict[str, Jobs]:
        back_ends = {method.folder: method.back_ends[0] for method in CATALOGUE.values() if method.folder}
        jobs: dict[str, Jobs] = {}
        for name, trials in self.trials.items():
            folder, back_end = Folder(self.exp / name), back_ends.get(name, self.settings.back_end)
            if back_end == GIVEN:
                jobs[name] = GivenScores(folder, trials, back_end, _fitted(self.settings, folder), False)
            else:
                by_moments = bool(self._large_sizes(name)) and all(map(_is_cheap, self._affordable(name)))
                jobs[name] = Jobs(folder, trials, back_end, self.settings, by_moments)
        return jobs

    def _top_of(self, method: Method, jobs: Jobs) -> int | None:
        if method.top is None:
            return (jobs.has_embeddings and jobs.settings.embedding_top) or jobs.settings.top
        return min(method.top, count_in(jobs.pool, "models"))

    def _large_sizes(self, name: str) -> tuple[int, int, int] | None:
        """The numbers of targets, tests and pool models, if a cohort matrix would pass --max-cells."""
        if self.settings.max_cells is None:
            return None
        folder = Folder(self.exp / name)
        targets, pool = (count_in(folder[models], "models") for models in ("targets", "pool"))
        tests = count_in(folder.path / "test.h5", "utterances")
        return (targets, tests, pool) if max((targets + pool) ** 2, pool * tests) > self.settings.max_cells else None

    def _affordable(self, name: str) -> list[Method]:
        """A costly method runs on a large list only if it is asked for by name."""
        own = [method for method in self._named if name in self._folders_of(method)]
        if not self._large_sizes(name):
            return own
        return [one for one in own if _is_cheap(one) or one.argument in self.method_names.replace(",", " ").split()]

    @cached_property
    def _reported(self) -> dict[str, list[Method]]:
        jobs = self._jobs
        return {name: [method for method in self._affordable(name) if not jobs[name].lacks(method)] for name in jobs}

    @cached_property
    def _notes(self) -> list[str]:
        notes = describe_no_speech([self.exp / name for name in self.needed_folders()])
        for name, jobs in self._jobs.items():
            affordable = self._affordable(name)
            costly = [method.name for method in self._named if method not in affordable]
            if costly and (sizes := self._large_sizes(name)):
                where = "With {} targets, {} tests and a pool of {}".format(*sizes)
                notes.append(
                    f"{where}, these costly methods were left out: {' '.join(costly)}. "
                    f"Name them in --methods to run them."
                )
            for lack in filter(None, dict.fromkeys(map(jobs.lacks, affordable))):
                names = [method.name for method in affordable if jobs.lacks(method) == lack]
                notes.append(f"Left out, for want of {lack}: {' '.join(names)}.")
        return notes

    @cached_property
    def _swept(self) -> list[Method]:
        if (
            not self.settings.sweep
            or self.settings.conditions
            or not all(jobs.can_sweep for jobs in self._jobs.values())
        ):
            return []
        swept = [one for one in self._named if one.sweep and any(one in own for own in self._reported.values())]
        has_chosen_cohort = any(method.cohort and method.formula is CONTROL.formula for method in swept)
        return [*swept, CONTROL] if has_chosen_cohort and CONTROL not in swept else swept

    def _sweep_command(self) -> list[str]:
        settings = self.settings
        options = ["--methods", " ".join(method.argument for method in self._swept), "--sizes", settings.sweep_sizes]
        options += option("same-gender", settings.same_gender) + option("fewest-models", settings.fewest_models)
        folders = [str(self.exp / name) for name in self._folders_of(self._swept[0])]
        return ["svnorm", "sweep", *options, *folders, str(self.exp / "sweep.h5")]


def _is_cheap(method: Method) -> bool:
    return method.formula.takes_moments and method.cohort is None


def _fitted(settings: Settings, folder: Folder) -> Settings:
    """Given scores come without a data directory for fit-settings."""
    pool = given_pool_size(folder)
    sizes = cohort_sizes(pool) if pool else {}
    top = settings.top or sizes.get("embedding_top")
    return replace(settings, cohort_size=settings.cohort_size or sizes.get("cohort_size"), embedding_top=top)
