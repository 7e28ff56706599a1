"""Running a recipe, and reading what it leaves."""

import csv

import numpy as np

from svnorm.io.archive import Archive
from tests.support import ROOT, spawn, svnorm

SCORE_METHODS = "none z t zt s as at kl-t smc-z smc-t delta delta-t tc cwcs cwcs-online"
GMM_METHODS = f"{SCORE_METHODS} cwhs cwhs-t d"
TINY_UBM = ["--num-gauss", "8", "--num-iters", "2"]
ROLES = ["background", "cohort", "enroll", "test", "trials"]


def script(name):
    return ROOT / "recipes" / name / "run.sh"


def recipe(name, *arguments, **options):
    return spawn(script(name), *arguments, **options)


def data_options(data):
    """The custom recipe's options for a folder from prepare-data."""
    return [f"--{role}={data / role}" for role in ROLES]


def results(exp):
    """The rows of results.tsv, by method or by condition/method."""
    assert (exp / "report.html").stat().st_size
    with (exp / "results.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return {"/".join(filter(None, [row.get("condition"), row["method"]])): row for row in rows}


def scores(archive):
    lines = map(str.split, svnorm("dump", archive).splitlines())
    return {(model, test): float(score) for model, test, score, *_ in lines}


def assert_same_scores(found, expected, within=1e-4):
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[pair] for pair in expected], list(expected.values()), rtol=0, atol=within)


def content_id(archive):
    return Archive(archive).content_id


def written(exp):
    """When each archive was written."""
    return {path.relative_to(exp).as_posix(): path.stat().st_mtime_ns for path in exp.rglob("*.h5")}


def redone(exp, before):
    return {name for name, time in written(exp).items() if time != before.get(name)}


def drop_options(options, *names):
    return [option for option in options if str(option).partition("=")[0] not in names]
