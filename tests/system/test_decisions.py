import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from svnorm.system.folder import System
from tests.stored.experiment import SUBSYSTEMS, TARGETS, record, scores_in
from tests.support import ENVIRONMENT, refusal, spawn, svnorm

pytestmark = pytest.mark.usefixtures("exp")
every_system = pytest.mark.parametrize("kind", SUBSYSTEMS)
TESTS = [f"{speaker}-test1" for speaker in TARGETS]
AUDIO = " ".join(f"audio/{test}.wav" for test in TESTS)


def verified(*words):
    return [float(line.split("\t")[0]) for line in svnorm("verify", *words).splitlines()]


def identified(*words):
    rows = [line.split("\t") for line in svnorm("identify", *words).splitlines()]
    return {(name, Path(path).stem): float(ratio) for name, ratio, path in rows}


@every_system
def test_scores_are_those_of_the_batch_commands(kind):
    batch, system = scores_in(f"{kind}/llr.h5"), f"systems/{kind}"
    expected = pytest.approx([batch["s2", test] for test in TESTS], abs=1e-3)
    assert verified(system, "s2", AUDIO) == expected
    found = identified(system, AUDIO)
    assert found == pytest.approx({(name, test): batch[name, test] for name in TARGETS for test in TESTS}, abs=1e-3)
    assert list(found.values())[:5] == sorted(list(found.values())[:5], reverse=True)
    svnorm("enroll", system, "twin audio/s2-enroll0.wav")
    assert verified(system, "twin", AUDIO) == expected


def test_the_threshold_decides():
    (ratio,) = verified("systems/gmm s0 audio/s0-test0.wav")
    for margin, decision in ((-0.01, "accept"), (0.01, "reject")):
        assert f"\t{decision}\t" in svnorm("verify --threshold", ratio + margin, "systems/gmm s0 audio/s0-test0.wav")


def test_a_moved_folder_needs_nothing_else_and_is_not_written_to():
    expected = identified("systems/fusion", AUDIO)
    moved = Path("systems/fusion").rename("a new é place")
    for name in ("gmm", "vectors", "fusion", "systems", "data"):
        shutil.rmtree(name)
    speaker = System(moved).current().speaker_path("s0")
    for stray in (".DS_Store", f"._{speaker.name}", f"{speaker.stem} copy.h5"):
        (moved / "speakers" / stray).write_text("stray")
    before = {path: path.stat().st_mtime_ns for path in [moved, *moved.rglob("*")]}
    assert identified(moved, AUDIO) == expected
    assert {path: path.stat().st_mtime_ns for path in [moved, *moved.rglob("*")]} == before


def test_replacing_takes_a_flag():
    before = verified("systems/gmm s0", AUDIO)
    assert "--replace" in refusal("enroll systems/gmm s0 audio/s1-enroll0.wav")
    assert verified("systems/gmm s0", AUDIO) == before
    svnorm("enroll --replace systems/gmm s0 audio/s1-enroll0.wav")
    assert verified("systems/gmm s0", AUDIO) == pytest.approx(verified("systems/gmm s1", AUDIO), abs=1e-3)


def test_enrolments_at_once_lose_nothing():
    calls = [["svnorm", "enroll", "systems/vectors", name, "audio/s0-test0.wav"] for name in ("x", "y", "y")]
    jobs = [subprocess.Popen(call, env=ENVIRONMENT, stderr=subprocess.PIPE) for call in calls]
    assert not any(b"Traceback" in job.communicate()[1] for job in jobs)
    assert [jobs[0].returncode, jobs[1].returncode + jobs[2].returncode] == [0, 1]
    assert {name for name, _ in identified("--best 9 systems/vectors", AUDIO)} == {*TARGETS, "x", "y"}


def test_odd_names_stay_apart_and_inside_the_folder():
    names = ["../../up", "a/b", "a b", "A b", "é", "007", "7", ".", "-x", "x" * 500, "recording 0", "b0"]
    for name in names:
        svnorm("enroll systems/vectors --", f"'{name}'", "audio/s0-test0.wav")
    assert {name for name, _ in identified("--best 99 systems/vectors audio/s1-test0.wav")} == {*names, *TARGETS}
    assert len(list(Path("systems/vectors/speakers").iterdir())) == len(names) + len(TARGETS)
    for command in ("enroll", "verify"):
        for name in ("", " ", "a\tb", "a\nb", "\udce9"):
            assert "printable" in refusal(command, "systems/vectors", f"'{name}'", "audio/s0-test0.wav")
    assert "It has 's0'" in refusal("verify systems/vectors S0 audio/s0-test0.wav")


@pytest.mark.parametrize("call", ["enroll systems/fusion new", "verify systems/fusion s0", "identify systems/fusion"])
def test_audio_that_cannot_be_judged_gets_no_decision(call):
    record("brief.wav", "s0", "brief", seconds=0.4)
    soundfile.write("silence.wav", np.zeros(16000), 8000)
    soundfile.write("hiss.wav", np.random.default_rng(0).normal(0, 0.01, 24000), 8000)
    for name in ("brief.wav", "silence.wav", "hiss.wav"):
        assert f"{name} has too little" in refusal(call, name)
    sides = [soundfile.read(f"audio/{test}.wav")[0] for test in TESTS[:2]]
    soundfile.write("call.wav", np.column_stack(sides), 8000)
    assert "--channel" in refusal(call, "call.wav")
    assert "absent.wav" in refusal(call, "absent.wav")
    assert "data" in refusal(call, "data")
    assert len(System("systems/fusion").current().speaker_paths()) == len(TARGETS)
    svnorm(call, "--channel 2 call.wav")


def test_verify_reads_a_pipe_and_imports_little():
    with open("audio/s0-test0.wav", "rb") as audio:
        done = spawn(
            sys.executable, "-X", "importtime", "-m", "svnorm", "verify", "systems/fusion", "s0", "-", stdin=audio
        )
    assert [float(done.stdout.split()[0])] == verified("systems/fusion s0 audio/s0-test0.wav")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"matplotlib", "scipy.stats", "scipy.signal", "kaldi_native_io", "jinja2"}


@every_system
def test_top_clusters_change_no_score_and_miss_no_newcomer(kind):
    system = f"systems/{kind}"
    assert "cluster-speakers" in refusal("identify --top-clusters 1", system, AUDIO)
    assert "9" in refusal("cluster-speakers --num-clusters 9", system)
    svnorm("cluster-speakers --num-clusters 3", system)
    everyone, some = identified(system, AUDIO), identified("--top-clusters 1", system, AUDIO)
    assert identified("--top-clusters 9", system, AUDIO) == everyone
    assert len(TESTS) <= len(some) < len(everyone)
    assert some == pytest.approx({pair: everyone[pair] for pair in some}, abs=1e-3)
    shutil.copytree(system, "copy", copy_function=shutil.copyfile)
    assert identified("--top-clusters 1 copy", AUDIO) == some

    svnorm("enroll", system, "new audio/s0-test0.wav")
    svnorm("enroll --replace", system, "s0 audio/s3-test0.wav")
    svnorm("remove-speaker", system, "s1")
    found = identified("--best 9 --top-clusters 1", system, AUDIO)
    assert {(name, test) for name in ("new", "s0") for test in TESTS} <= set(found)
    assert "s1" not in {name for name, _ in found}


def test_a_system_of_one_speaker_or_none():
    for name in TARGETS:
        svnorm("remove-speaker systems/gmm", name)
    assert "no speakers" in refusal("identify systems/gmm", AUDIO)
    assert "no speakers" in refusal("cluster-speakers systems/gmm")
    svnorm("enroll systems/gmm only audio/s0-test0.wav audio/s0-test2.wav")
    svnorm("cluster-speakers systems/gmm")
    assert len(identified("--top-clusters 1 systems/gmm", AUDIO)) == len(TESTS)


def test_damage_names_the_file():
    folder = Path("systems/fusion")
    for path in [
        *folder.glob("*.h5"),
        folder / "system.json",
        *folder.glob("subsystem*/*"),
        System(folder).current().speaker_path("s0"),
    ]:
        content = path.read_bytes()
        path.unlink()  # HDF5 would know a file that this process has open, however it changed
        path.write_bytes(content[: len(content) // 2])
        assert str(path) in refusal("verify systems/fusion s0 audio/s0-test0.wav")
        path.write_bytes(content)
    assert "not a system folder" in refusal("verify gmm s0 audio/s0-test0.wav")
    shutil.copy(System("systems/gmm").current().speaker_path("s0"), "systems/fusion/speakers")
    assert "another system" in refusal("identify systems/fusion", AUDIO)
