import sys

import numpy as np
import pytest

from tests.stored.experiment import datasets_of, scores_in, write_data
from tests.support import ENVIRONMENT, ROOT, spawn


def test_an_extractor_a_back_end_and_a_method_each_need_only_a_registry_line(here):
    write_data()
    # The commands read the registries as they load, so the additions need a process of their own.
    done = spawn(sys.executable, "-m", "tests.extending.additions", env={**ENVIRONMENT, "PYTHONPATH": str(ROOT)})
    trial = "s0", "s0-test1"
    model, test = datasets_of("new/enroll.h5")["vectors"][0], datasets_of("new/test.h5")["vectors"][1]
    assert scores_in("new/norm/length.h5")[trial] == pytest.approx(model @ test / np.linalg.norm(model), rel=1e-4)
    assert float(done.stdout.split()[-3]) == pytest.approx(scores_in("llr.h5")[trial], abs=2e-3)
    assert trial in scores_in("new/norm/smc-t.h5")
