"""JSON, batches, thresholds, and the forms that Python's arguments can take."""

import io
import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
from threadpoolctl import threadpool_info, threadpool_limits

from svnorm import api
from tests.stored.experiment import TARGETS
from tests.support import MODEL, invoke, refusal, spawn, svnorm
from tests.system.scenarios import create_default_system

pytestmark = pytest.mark.usefixtures("exp")
TEST = "audio/s0-test0.wav"


@pytest.fixture
def system(exp):
    return api.System("systems/fusion")


@pytest.mark.parametrize("call", ["verify systems/gmm s0", "identify --best 1 systems/gmm"])
def test_a_bad_recording_gets_its_own_error(call):
    as_text, as_json = (invoke(call, flag, TEST, "absent.wav data/trials", TEST) for flag in ("", "--json"))
    assert as_text.exit_code == as_json.exit_code == 1
    assert as_text.stdout == 2 * svnorm(call, TEST) and "absent.wav" in as_text.stderr
    answers = list(map(json.loads, as_json.stdout.splitlines()))
    assert [bool(answer["error"]) for answer in answers] == [False, True, True, False]
    assert answers[1]["recording"] == "absent.wav" and not answers[1].get("accept")
    assert 1 < answers[0]["test_seconds"] <= 2


def test_identify_allows_for_the_number_enrolled():
    (best, *_) = json.loads(svnorm("identify --json systems/gmm", TEST))["candidates"]
    for margin, expected in ((-0.01, best["speaker"]), (0.01, None)):
        threshold = best["ratio"] - math.log(1 + (len(TARGETS) - 1) / 20) + margin
        assert json.loads(svnorm("identify --json --threshold", threshold, "systems/gmm", TEST))["speaker"] == expected
        line = svnorm("identify --unknown --threshold", threshold, "systems/gmm", TEST)
        assert line == f"{expected or 'unknown'}\t{best['ratio']:.5f}\t{TEST}\n"


def test_the_threshold_is_set_by_costs_or_by_a_rate(system):
    (ratio,) = api.verify(system, "s0", [TEST])
    for margin in (-0.01, 0.01):
        svnorm("set-threshold --threshold", ratio + margin, system.folder)
        assert api.verify_each(system, "s0", [TEST])[0].accept == (margin < 0)
    assert "threshold: 6.91" in svnorm("set-threshold --p-target 0.001 --c-miss 1", system.folder)
    svnorm("set-threshold --false-accept-rate 10%", system.folder)
    facts = json.loads(svnorm("info --json", system.folder))
    assert facts["false_accepts"]["low"] < facts["false_accepts"]["percent"] <= 10 < facts["false_accepts"]["high"]
    assert "One in a thousand is 0.001" in refusal("set-threshold --false-accept-rate 0.5", system.folder)
    assert "only one" in refusal("set-threshold --threshold 1 --c-fa 2", system.folder)
    assert "threshold: 2.29" in svnorm("set-threshold", system.folder)


def test_a_recording_takes_any_form(system):
    floats, rate = soundfile.read(TEST)
    content = Path(TEST).read_bytes()
    whole = [soundfile.read(TEST, dtype=kind) for kind in ("int16", "int32")]
    forms = [
        Path(TEST),
        content,
        io.BytesIO(content),
        (floats, rate),
        (np.column_stack([floats, floats]), rate),
        *whole,
    ]
    assert api.verify(system, "s0", forms) == pytest.approx(api.verify(system, "s0", [TEST]) * len(forms), abs=1e-4)
    np.testing.assert_array_equal(floats, soundfile.read(TEST)[0])


SAMPLES = np.ones(16000)
BAD_RECORDINGS = [None, 7, b"", b"text", "a\0b", SAMPLES, io.StringIO("text"), (SAMPLES, 0), (SAMPLES, "8000")]
BAD_RECORDINGS += [(8000, SAMPLES), (SAMPLES * np.nan, 8000), (np.ones((2, 16000)), 8000), ([], 8000), (["a"], 8000)]


@pytest.mark.parametrize(
    "call",
    [
        *(lambda system, bad=bad: api.verify(system, "s0", [TEST, bad, TEST]) for bad in BAD_RECORDINGS),
        *(lambda system, bad=bad: api.enroll(system, "new", bad) for bad in (TEST, [], None, (SAMPLES, 8000))),
        *(lambda system, bad=bad: api.enroll(system, bad, [TEST]) for bad in (None, 7, ["s0"], "")),
        lambda system: api.System(None),
        lambda system: api.verify("systems/gmm", "s0", [TEST]),
        lambda system: api.verify(system, None, [TEST]),
        lambda system: api.verify(system, "s0", [TEST], channel=0),
        lambda system: api.identify(system, [TEST], best=0),
        lambda system: api.identify_each(system, [TEST], threshold=math.nan),
        lambda system: api.remove_speaker(system, 7),
        lambda system: api.adapt_system(system, None),
        lambda system: api.calibrate_system(system, "absent"),
        lambda system: api.enroll_folder(system, "data"),
        lambda system: api.set_threshold(system, costs=api.Costs(2)),
        lambda system: api.new_system("new", model=7),
        lambda system: api.compare(TEST, TEST, "absent.onnx"),
    ],
)
def test_any_bad_argument_is_an_input_error(system, call):
    with pytest.raises(api.InputError):
        call(system)


def test_one_system_serves_many_threads_and_sees_other_processes(system):
    expected = api.identify(system, [TEST])
    with threadpool_limits(2), ThreadPoolExecutor(8) as threads:
        before = threadpool_info()
        assert list(threads.map(lambda _: api.identify(system, [TEST]), range(24))) == [expected] * 24
        assert threadpool_info() == before
    spawn("svnorm", "enroll", system.folder, "new", TEST)
    assert api.identify(system, [TEST])[0][0][0] == "new"


def test_speaker_named_unknown_differs_from_no_match():
    svnorm("enroll systems/gmm unknown", TEST)
    match, no_match = (svnorm("identify --unknown --threshold", value, "systems/gmm", TEST) for value in (-99, 99))
    assert (match.split("\t")[0], no_match.split("\t")[0]) == ('"unknown"', "unknown")


@pytest.mark.parametrize(("threshold", "error"), [(-1000, "false_accepts"), (1000, "misses")])
def test_extreme_threshold_predicts_certain_errors(shared, threshold, error):
    api.set_threshold(system := create_default_system("office"), threshold)
    assert api.info(system)[error]["percent"] == 100


@pytest.mark.parametrize(
    "costs", ["--c-miss 1e-300 --c-fa 1e300", "--c-miss 1e300 --c-fa 1e-300", "--c-miss 1e-200 --p-target 1e-200"]
)
def test_costs_without_a_finite_threshold_are_refused(system, costs):
    assert "costs" in refusal("set-threshold", costs, system.folder)
    assert api.info(system)["threshold"] == pytest.approx(2.29, abs=0.01)


def test_channel_option_applies_only_to_recordings_with_channels(shared):
    mono, call = shared / "awkward/plain.wav", shared / "saved/dual_channel_call.wav"
    decisions = [svnorm("compare --model", MODEL, "--channel", channel, mono, call).split()[1] for channel in (1, 2)]
    assert sorted(decisions) == ["accept", "reject"]
