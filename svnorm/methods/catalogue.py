"""Every named method. Commands, recipes, sweeps, figures, the manual and system folders all read this."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from svnorm.cohorts.at import at
from svnorm.cohorts.cwcs import cwcs
from svnorm.cohorts.kl import kl
from svnorm.cohorts.random import random
from svnorm.cohorts.smc import smc
from svnorm.errors import InputError
from svnorm.methods.method import CohortRule, Method
from svnorm.methods.own import load_own_method, own_method
from svnorm.norm.formulas import AD, AS, DELTA, DELTA_T, LEARNED, NONE, TC, ZT, D, S, T, Z

AT = CohortRule("at", at, needs=("z_scores", "zt_scores"))
KL = CohortRule("kl", kl, needs=("models",))
SMC = CohortRule("smc", smc, needs=("clusters", "z_scores", "zt_scores", "on_enroll", "on_self"))
CWCS = CohortRule("cwcs", cwcs, needs=("z_scores", "zt_scores", "on_enroll"))
RANDOM = CohortRule("random", random, needs=("models",))

STANDARD, PER_MODEL = "Standard methods", "A cohort for each model"
PER_TEST, CLIENT_WISE = "Clusters chosen by the test", "Client-wise cohorts"
GMM, COSINE = ("gmm",), ("cosine",)
NEURAL, ON_NEURAL = "neural", "neural-"

_DELTA = Method("delta", PER_TEST, "An offset, by the test's rank of the claimant's cluster", DELTA, delta="tuned")
_DELTA_T = Method("delta-t", PER_TEST, "That offset, then T-norm over the smc cohort", DELTA_T, SMC, delta="tuned")
_CWHS = Method("cwhs", CLIENT_WISE, "", NONE, CWCS, back_ends=GMM, models_from_cohort=True)
_OWN_CHAIN: dict[str, Any] = {"back_ends": COSINE, "in_all": False}

_ENTRIES = [
    Method("none", "", "The raw scores", NONE),
    Method("z", STANDARD, "Z-norm: the claimant's moments on impostor utterances", Z),
    Method("t", STANDARD, "T-norm: the pool's moments on the test", T),
    Method("zt", STANDARD, "Z-norm, then T-norm", ZT),
    Method("s", STANDARD, "The mean of z and t", S),
    Method("as", STANDARD, "That, over each side's highest scores", AS, sweep="top"),
    Method("at", PER_MODEL, "T-norm over the models that score most like the claimant", T, AT, sweep="size"),
    Method("kl-t", PER_MODEL, "T-norm over the nearest models by KL divergence", T, KL, sweep="size"),
    Method("smc-z", PER_MODEL, "Z-norm over a cohort from the clusters", Z, SMC, sweep="size", own_cohort_size=True),
    Method("smc-t", PER_MODEL, "T-norm over a cohort from the clusters", T, SMC, sweep="size"),
    replace(_DELTA, sweep="delta"),
    replace(_DELTA_T, sweep="size"),
    Method("tc", PER_TEST, "T-norm over the test's top clusters", TC, sweep="share"),
    Method("cwcs", CLIENT_WISE, "T-norm over a cohort that a confusion matrix picks", T, CWCS, sweep="size"),
    Method("cwcs-online", CLIENT_WISE, "The test picks half of a double cwcs cohort", T, CWCS, keeps_best_half=True),
    replace(_CWHS, summary="Models adapted from, and scored against, their cwcs cohort"),
    replace(_CWHS, name="cwhs-t", summary="That, with T-norm", formula=T),
    Method("d", STANDARD, "D-norm: the score over the claimant's distance from the UBM", D, back_ends=GMM),
    Method("ad", STANDARD, "Each embedding less the mean of its nearest in the pool", AD, back_ends=COSINE),
    Method("learned", STANDARD, "A calibration of the score, the pool's statistics and quality", LEARNED, in_all=False),
    Method("random", PER_MODEL, "T-norm over a random cohort: a control", T, RANDOM, sweep="size", in_all=False),
    replace(_DELTA, name="delta-paper", summary="delta at a paper's offset", delta="paper", in_all=False),
    replace(_DELTA_T, name="delta-t-paper", summary="delta-t at a paper's offset", delta="paper", in_all=False),
    Method("best", "", "as, on whitened supervectors", AS, folder="best", runs="as", top=75, **_OWN_CHAIN),
    Method("neural-cosine", "", "none, on neural embeddings", NONE, folder="neural-cosine", runs="none", **_OWN_CHAIN),
    Method(NEURAL, "", "learned, on compensated ones", LEARNED, folder=NEURAL, runs="learned", **_OWN_CHAIN),
]
CATALOGUE = {method.name: method for method in _ENTRIES}
CONTROL = CATALOGUE["random"]  # what a chosen cohort has to beat in a sweep


def find_method(name: str | Method | Callable[..., Any]) -> Method:
    """A method of the catalogue, or a user's own: a function, or FILE.py:FUNCTION."""
    if isinstance(name, Method):
        return name
    if isinstance(name, str) and ".py:" not in name:
        if name not in CATALOGUE and name.startswith(ON_NEURAL):
            return _on_neural(find_method(name.removeprefix(ON_NEURAL)))
        if name not in CATALOGUE:
            raise InputError(f"unknown method {name!r}. Choose from {', '.join(CATALOGUE)}, or give FILE.py:FUNCTION.")
        return CATALOGUE[name]
    method = load_own_method(name) if isinstance(name, str) else own_method(name)
    if method.name in CATALOGUE:
        raise InputError(f"svnorm has a method {method.name!r} already. Give your function another name.")
    return method


def is_neural(method: Method) -> bool:
    return method.folder.startswith(NEURAL)


def _on_neural(method: Method) -> Method:
    """As a recipe's row for the compensated neural embeddings."""
    method.check_back_end(*COSINE)
    if method.folder:
        raise InputError(f"{method.name} has embeddings of its own, so it cannot follow {ON_NEURAL}")
    return replace(
        method, name=ON_NEURAL + method.name, family="", sweep="", folder=NEURAL, runs=method.name, **_OWN_CHAIN
    )


def find_cohort_method(name: str | Method | Callable[..., Any]) -> Method:
    """A method that has a cohort. The name of a cohort rule, such as smc, stands for T-norm with that rule."""
    for method in _ENTRIES:
        if method.cohort and method.cohort.name == name and method.formula is T:
            return method
    method = find_method(name)
    if method.cohort is None:
        choices = ", ".join(entry.name for entry in _ENTRIES if entry.cohort)
        raise InputError(f"{method.name} chooses no cohort. Those that do are {choices}.")
    return method


def find_methods(names: str, back_end: str = "gmm") -> list[Method]:
    """From a list that spaces or commas divide. `all` stands for the usual ones that the back end can have."""
    found: dict[str, Method] = {}
    for name in names.replace(",", " ").split():
        for method in _methods_named(name, back_end):
            if found.setdefault(method.name, method).argument != method.argument:
                raise InputError(f"two of the methods are named {method.name!r}. Rename one of the functions.")
    return list(found.values())


def _methods_named(name: str, back_end: str) -> list[Method]:
    if name == "all":
        return [method for method in _ENTRIES if method.in_all and method.works_on(back_end)]
    if name == f"{ON_NEURAL}all":
        return list(map(_on_neural, _methods_named("all", *COSINE)))
    return [find_method(name)]


def families() -> dict[str, str]:
    """The family of each method that has one."""
    return {method.name: method.family for method in _ENTRIES if method.family}
