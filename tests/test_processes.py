import os
import subprocess
import sys

import pytest

from svnorm.errors import InputError
from svnorm.processes import map_in_processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_results_come_in_order_from_other_processes():
    items, workers = zip(*map_in_processes(lambda item: (item, os.getpid()), range(99), 2), strict=True)
    assert items == tuple(range(99)) and os.getpid() not in workers[1:]


def refuse(item):
    raise InputError(f"bad {item}")


@pytest.mark.parametrize(("fail", "error", "text"), [(refuse, InputError, "bad 50"), (os._exit, OSError, "killed")])
def test_a_failure_reaches_the_caller(fail, error, text):
    with pytest.raises(error, match=text):
        list(map_in_processes(lambda item: fail(item) if item == 50 else item, range(99), 2))


def test_no_worker_outlives_a_killed_command():
    script = """
import os
from svnorm.processes import map_in_processes
for item in map_in_processes(abs, range(99), 3):
    if item == 50:
        os.kill(os.getpid(), 9)
"""
    # The output ends only when every process that holds it has.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).returncode == -9
