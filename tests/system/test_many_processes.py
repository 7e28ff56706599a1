"""Enrolments, removals, adaptations and queries from several processes at once, which are killed at random."""

import json
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from svnorm import api
from tests.stored.experiment import TARGETS, record_people
from tests.system.worker import TEST


def whole_answers(system):
    """Every ratio that a whole system gives: each worker enrols s1's recording, under either heap."""
    ratios = []
    for heap in ("heap0", "heap1"):
        api.adapt_system(system, heap)
        ratios += [api.verify(system, name, [TEST])[0] for name in TARGETS]
    return np.array(ratios)


def lives_of(folder, own):
    """The events of a worker that is killed, and started again, several times."""
    rng, lives = random.Random(own), []
    for life in range(3):
        call = [sys.executable, Path(__file__).with_name("worker.py"), folder, own, f"{own}{life}"]
        with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as worker:
            lines = [worker.stdout.readline() for _ in range(rng.randrange(10, 30))]
            time.sleep(rng.uniform(0, 0.05))
            worker.kill()
            lines += worker.stdout.readlines()
        assert worker.returncode == -signal.SIGKILL
        lives.append(
            ([json.loads(line) for line in lines if line.endswith("\n")], api.list_speakers(api.System(folder)))
        )
    return lives


@pytest.mark.parametrize("kind", ["vectors", "fusion"])
def test_nobody_is_lost_nobody_comes_back_and_every_answer_is_whole(exp, kind):
    record_people("heap0", takes=1)
    record_people("heap1", takes=1, prefix="q")
    system = api.System(f"systems/{kind}")
    whole = whole_answers(system)
    with ThreadPoolExecutor(3) as threads:
        histories = dict(zip("xyz", threads.map(lambda own: lives_of(system.folder, own), "xyz"), strict=True))

    at_the_end, ratios = set(api.list_speakers(system)), []
    for own, lives in histories.items():
        enrolled = set()
        for events, found in lives:
            unsure = set()
            for event, value in events:
                if event == "ratios":
                    ratios += value
                elif event == "changing":
                    unsure = {value}
                else:
                    enrolled, unsure = (enrolled | {value} if event == "enrolled" else enrolled - {value}), set()
            found = {name for name in found if name.startswith(own)}
            assert found - unsure == enrolled - unsure
            enrolled = found
        assert enrolled == {name for name in at_the_end if name.startswith(own)}
    assert at_the_end >= set(TARGETS)
    assert len(ratios) > 50 and np.abs(np.array(ratios)[:, None] - whole).min(axis=1).max() < 1e-3
    np.testing.assert_allclose(whole_answers(system), whole, atol=1e-3)
    assert len(list(system.folder.glob("heap-*"))) == 1 and not list(system.folder.rglob(".*"))
