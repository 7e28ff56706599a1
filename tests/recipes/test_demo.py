import os
import sys

import pytest

from svnorm import api
from tests.recipes.running import redone, results, written
from tests.support import spawn
from tests.system.test_real_speech import recordings

COMMAND = [sys.executable, "-m", "svnorm", "recipe", "demo", "--methods", "best"]
OFF_THE_PATH = {**os.environ, "PATH": os.defpath}


@pytest.fixture(scope="module")
def exp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert "warning" not in spawn(*COMMAND, env=OFF_THE_PATH, cwd=folder).stderr
    return folder / "exp/demo"


def test_the_demo_runs_with_svnorm_off_the_path_and_again_without_new_work(exp):
    assert 0 < float(results(exp)["best"]["eer_percent"]) < 20
    assert "synthetic" in (exp / "report.html").read_text(encoding="utf-8")
    assert (exp / "system").is_dir() and not (exp / "gmm").exists()

    before = written(exp)
    spawn(*COMMAND, "--stop-stage", 1, env=OFF_THE_PATH, cwd=exp.parents[1])
    assert not redone(exp, before)


def test_a_system_of_synthetic_voices_decides_nothing_on_real_speech(exp, shared):
    system = api.System(exp / "system")
    for paths in list(recordings(shared / "libritel/test_cross").values())[:12]:
        with pytest.raises(api.InputError, match="unlike all the speech"):
            api.enroll(system, "somebody", paths[:1])
        with pytest.raises(api.InputError, match="unlike all the speech"):
            api.verify(system, "target01", paths[:1])
