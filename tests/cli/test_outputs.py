"""Whatever goes wrong, no file is lost and no output looks whole that is not."""

import fcntl
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from svnorm.io.datadir import read_data_dir
from tests.cli.calls import WRITERS
from tests.corpora.outputs import lists_of
from tests.stored.experiment import SMALL
from tests.support import ENVIRONMENT, invoke, refusal, spawn, svnorm

pytestmark = pytest.mark.usefixtures("exp")


@contextmanager
def room_for(size):
    """To a writer, a limit on the size of a file is a disk that fills up."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def partial_files():
    return list(Path().rglob("*.svnorm-partial"))


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_the_earlier_file(name):
    svnorm(WRITERS[name], "out.h5")
    earlier = Path("out.h5").read_bytes()
    for size in (0, len(earlier) // 2, len(earlier) * 3 // 4):
        with room_for(size):
            message = refusal(WRITERS[name], "out.h5")
        assert "cannot write out.h5: File too large" in message
        assert Path("out.h5").read_bytes() == earlier
        assert not partial_files()


def test_a_full_disk_ends_the_process_in_one_line():
    done = spawn("bash", "-c", f"ulimit -f 4; svnorm {WRITERS['enrolment']} out.h5", status=1)
    assert done.stderr == "Error: cannot write out.h5: File too large. Any earlier file there is intact.\n"


@pytest.mark.parametrize("output", ["out.txt", "out.gz"])
def test_a_full_disk_leaves_no_half_list(output):
    with room_for(100):
        message = refusal(WRITERS["listed"], output)
    assert f"cannot write {output}" in message
    assert not Path(output).exists()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_job_that_is_killed_midway_leaves_the_earlier_file(number):
    Path("stuck").mkdir()
    Path("stuck/wav.scp").write_text("a touch started; sleep 30 |\n")
    earlier = Path("gmm/feats_test.h5").read_bytes()
    call = ["svnorm", "extract-feats", "--allow-commands", "stuck", "gmm/feats_test.h5"]
    with subprocess.Popen(
        call,
        env=ENVIRONMENT,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        while job.poll() is None and not Path("started").exists():
            time.sleep(0.02)
        os.killpg(job.pid, number)
        assert b"Traceback" not in job.stderr.read()
    assert job.returncode != 0
    assert Path("gmm/feats_test.h5").read_bytes() == earlier
    assert len(partial_files()) == (number == signal.SIGKILL)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "features"])
def test_each_command_guards_its_last_input(name):
    *call, last = WRITERS[name].split()
    content = Path(last).read_bytes()
    Path("link.h5").symlink_to(last)
    assert "is also an input" in refusal(*call, last, last)
    assert "is also an input" in refusal(*call, last, "link.h5")
    assert invoke(*call, last).exit_code in (1, 2)
    assert Path(last).read_bytes() == content

    assert refusal(*call, "gmm/clusters.h5 out.h5").count("gmm/clusters.h5")
    assert "absent.h5 does not exist" in refusal(*call, "absent.h5 out.h5")
    half = len(content) // 2
    for damaged in (content[:half], content[:half].ljust(len(content), b"\0"), b""):
        Path("half.h5").write_bytes(damaged)
        assert "half.h5" in refusal(*call, "half.h5 out.h5")
    assert not Path("out.h5").exists()


@pytest.mark.parametrize("victim", ["data/test/utt2spk", "audio/s0-test0.wav", "options"])
def test_lists_audio_and_option_files_are_inputs_too(victim):
    Path("options").write_text("--no-vad\n")
    assert "is also an input" in refusal("extract-feats --config options data/test", victim)


@pytest.mark.parametrize(
    "call",
    [
        "import-embeddings a.npz b.npz",
        "import-feats a.ark b.ark",
        "train-calibration --trials data/trials a.txt b.txt",
        "train-ubm gmm/feats_cohort.h5 gmm/feats_test.h5",
        "export-feats gmm/feats_cohort.h5 gmm/feats_test.h5",
        "score-trials gmm/targets.h5 gmm/feats_cohort.h5 gmm/feats_test.h5",
        "score-trials gmm/targets.h5 gmm/feats_test.h5 data/trials",
        "make-representatives gmm/clusters.h5 gmm/pool.h5 gmm/targets.h5",
        "normalize-scores --method t --t-scores gmm/t.h5 gmm/raw.h5 gmm/z.h5",
        "normalize-scores --method t --t-scores gmm/t.h5 a.txt b.txt",
        "normalize-scores --method t --t-scores gmm/t.h5 gmm/raw.h5 theirs.txt",
        "apply-calibration gmm/calibration.h5 a.txt theirs.txt",
        "score-trials --trials data/trials gmm/targets.h5 gmm/feats_test.h5 key",
        "score-trials gmm/targets.h5 gmm/feats_test.h5 gmm/t.h5",
        "copy-list a.txt data/trials",
        "copy-list a.txt key",
        "copy-list --trials gmm/raw.h5 key",
        "copy-list gmm/raw.h5 data/test/utt2spk",
        "export-feats gmm/feats_test.h5 audio/s0-test0.wav",
        "export-feats gmm/feats_test.h5 b.ark",
        "map-adapt gmm/ubm.h5 gmm/feats_enroll.h5 gmm/pool.h5",
        "train-ubm --num-gauss 2 gmm/feats_enroll.h5 notes.h5",
    ],
)
def test_a_forgotten_output_destroys_no_input(call):
    for stem in "ab":
        np.savez(f"{stem}.npz", **{stem: np.ones(3)})
        svnorm(f"export-feats gmm/feats_enroll.h5 {stem}.ark")
    svnorm("copy-list gmm/as.h5 a.txt")
    svnorm("copy-list vectors/as.h5 b.txt")
    Path("theirs.txt").write_text(svnorm("dump vectors/raw.h5"))
    Path("key").write_text(Path("data/trials").read_text().replace("nontarget", "0").replace("target", "1"))
    Path("notes.h5").write_text("mine")
    last = Path(call.split()[-1])
    content = last.read_bytes()
    message = refusal(call)
    assert "Is the output missing from the command? If not, give --overwrite" in message and "warning" not in message
    assert last.read_bytes() == content
    assert not partial_files()


@pytest.mark.parametrize("last", ["data/enroll", "copy", "earlier"])
def test_a_forgotten_output_destroys_no_data_directory(last):
    shutil.copytree("data/test", "copy")
    Path("copy/wav.scp").write_text(Path("copy/wav.scp").read_text().replace("audio/", "noisy/"))
    svnorm("subset-data copy earlier")
    before = lists_of(Path(last))
    assert "give --overwrite" in refusal("subset-data data/test", last)
    assert lists_of(Path(last)) == before
    svnorm("subset-data --overwrite data/test", last)
    assert read_data_dir(Path(last)) == read_data_dir(Path("data/test"))


def test_overwrite_replaces_anything_but_an_input():
    svnorm("copy-list --overwrite gmm/raw.h5 data/trials")
    assert Path("data/trials").read_text() == svnorm("copy-list gmm/raw.h5 -")
    assert "is also an input" in refusal("copy-list --overwrite gmm/raw.h5 gmm/raw.h5")


def test_a_script_runs_again_after_its_data_has_changed():
    script = [
        "subset-data data/test mine/test",
        f"extract-feats {SMALL} mine/test mine/test.h5",
        "export-feats mine/test.h5 mine/test.ark",
        "score-trials --skip-missing --trials data/trials gmm/targets.h5 mine/test.h5 mine/raw.txt",
        "normalize-scores --method z --z-scores gmm/z.h5 mine/raw.txt mine/z.txt.gz",
        "copy-list mine/z.txt.gz mine/copy.txt",
    ]
    for count in (20, 12):
        for name in (Path("data/test/wav.scp"), Path("data/test/utt2spk")):
            name.write_text("".join(name.read_text().splitlines(keepends=True)[:count]))
        for call in script:
            svnorm(call)
        assert len(Path("mine/copy.txt").read_text().splitlines()) == 5 * count
    assert not list(Path().rglob("*.old*"))


@pytest.mark.parametrize("output", ["out.h5", "out.txt"])
def test_the_same_result_is_replaced_from_other_inputs_or_with_other_options(output):
    svnorm(WRITERS["listed"], output)
    svnorm("score-trials --trials data/trials vectors/targets.h5 vectors/test.h5", output)
    assert svnorm("copy-list", output, "-").split()[:3] == svnorm("dump vectors/raw.h5").split()[:3]
    svnorm("normalize-scores --method t --t-scores gmm/t.h5 gmm/raw.h5", f"norm-{output}")
    svnorm("normalize-scores --method z --z-scores gmm/z.h5 gmm/raw.h5", f"norm-{output}")


def test_a_list_without_a_record_may_be_written_again_as_it_is():
    Path("out.txt").write_text(svnorm("copy-list gmm/raw.h5 -"))
    svnorm("copy-list gmm/raw.h5 out.txt")
    assert Path("out.txt").read_text() == svnorm("copy-list gmm/raw.h5 -")


def test_an_earlier_or_damaged_result_is_replaced():
    Path("half.h5").write_bytes(Path("gmm/raw.h5").read_bytes()[:3000])
    for output in ("half.h5", "out.txt", "out.txt", "new/folder/out.gz", "new/folder/out.gz"):
        svnorm(WRITERS["listed"], output)
    assert svnorm("dump half.h5") == Path("out.txt").read_text()


def test_outputs_that_cannot_be():
    assert "is a folder" in refusal(WRITERS["models"], "gmm")
    assert "cannot go to a pipe" in refusal(WRITERS["models"], "-")
    assert "cannot write data/trials/out.h5" in refusal(WRITERS["models"], "data/trials/out.h5")
    assert "pipe" in refusal("info -")


def test_commands_join_in_a_pipeline():
    pipeline = (
        "svnorm score-trials --trials - vectors/targets.h5 vectors/test.h5 - < data/trials"
        " | svnorm apply-calibration vectors/calibration.h5 - /dev/stdout"
    )
    svnorm("score-trials --trials data/trials vectors/targets.h5 vectors/test.h5 raw.txt")
    expected = svnorm("apply-calibration vectors/calibration.h5 raw.txt -")
    assert spawn("bash", "-o", "pipefail", "-c", pipeline).stdout == expected != ""


@pytest.mark.parametrize("call", ["dump gmm/feats_test.h5", "export-feats gmm/feats_test.h5 -", "info gmm/ubm.h5"])
def test_a_closed_pipe_ends_a_command_quietly(call):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(["svnorm", *call.split()], stdout=writer, stderr=subprocess.PIPE, env=ENVIRONMENT)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_four_readers_share_an_archive_that_someone_has_locked():
    with open("gmm/raw.h5", "rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        call = ["svnorm", "dump", "gmm/raw.h5"]
        readers = [subprocess.Popen(call, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) for _ in range(4)]
        assert {reader.communicate()[0] for reader in readers} == {svnorm("dump gmm/raw.h5")}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore ulimit -v")
def test_limits_refuse_before_memory_runs_out():
    ids = np.arange(110_000).astype(str)
    np.savez("many.npz", ids=ids, vectors=np.ones((len(ids), 2), np.float32))
    svnorm("import-embeddings many.npz many.h5")
    svnorm("enroll-embeddings --per-utterance many.h5 models.h5")
    for call, reason in {
        "svnorm score-trials models.h5 many.h5 out.h5": "over the limit of 10,000,000,000 cells",
        "tr '\\0' x < /dev/zero | svnorm train-calibration - out.h5": "over the limit of 1,000,000 characters",
    }.items():
        assert reason in spawn("bash", "-c", f"ulimit -v 1000000; {call}", status=1).stderr
