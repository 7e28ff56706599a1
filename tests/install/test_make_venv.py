"""make_venv.sh, with interpreters that only pretend to have a version and to make an environment."""

import shlex
import shutil
import sys

import pytest

from tests.support import ROOT, spawn

FAKE_PYTHON = """#!/bin/sh
case "$1 $2" in
-c*) exec {python} -S -c "import sys; sys.version_info = (3, {minor}, 0); $2" ;;
"-m venv") mkdir -p .venv/bin && cp "$0" .venv/bin/python && echo 3.{minor} >.venv/version ;;
esac
"""


def install_python(path, minor):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(FAKE_PYTHON.format(python=shlex.quote(sys.executable), minor=minor))
    path.chmod(0o755)


@pytest.fixture
def make_venv(tmp_path):
    for name in ("recipes/steps/make_venv.sh", "pyproject.toml", "requirements.lock"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "tools").mkdir()
    for tool in ("cat", "cksum", "cp", "dirname", "mkdir"):
        (tmp_path / "tools" / tool).symlink_to(shutil.which(tool))

    def run(pythons, status=0):
        for name, minor in pythons.items():
            install_python(tmp_path / name, minor)
        search_path = ":".join(str(tmp_path / folder) for folder in ("first", "second bin", "tools"))
        script = tmp_path / "recipes/steps/make_venv.sh"
        return spawn(shutil.which("bash"), script, status=status, env={"PATH": search_path})

    return run


@pytest.mark.parametrize(
    ("pythons", "chosen"),
    [
        ({"first/python3": 12, "first/python3.14": 14}, "3.12"),
        ({"first/python3": 15, "first/python3.13": 13, "first/python3.11": 11}, "3.13"),
        ({"first/python3": 15, "second bin/python3": 14}, "3.14"),
        ({"first/python3": 9, "first/python": 11}, "3.11"),
    ],
)
def test_a_python_that_has_the_locked_wheels_is_chosen(make_venv, tmp_path, pythons, chosen):
    make_venv(pythons)
    assert (tmp_path / ".venv/version").read_text().strip() == chosen


def test_without_one_the_versions_are_named(make_venv, tmp_path):
    assert "Python 3.11 to 3.14" in make_venv({"first/python3": 15, "first/python3.10": 10}, status=1).stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(("was_filled", "version"), [(False, "3.12"), (True, "3.15")])
def test_an_environment_with_too_new_a_python_is_kept_only_if_it_was_filled(make_venv, tmp_path, was_filled, version):
    install_python(tmp_path / ".venv/bin/python", 15)
    (tmp_path / ".venv/version").write_text("3.15")
    (tmp_path / ".venv/place").write_text(str(tmp_path.resolve()))
    if was_filled:
        (tmp_path / ".venv/installed").touch()
    make_venv({"first/python3": 15, "first/python3.12": 12})
    assert (tmp_path / ".venv/version").read_text().strip() == version
