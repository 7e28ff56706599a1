import os
import shutil
from pathlib import Path

import pytest

from svnorm.io.features import read_features
from tests.cli.calls import WRITERS
from tests.io.damage import flip_bit
from tests.stored.experiment import record
from tests.support import invoke, svnorm

pytestmark = pytest.mark.usefixtures("exp")


def is_fresh(call):
    return {0: True, 3: False}[invoke("--check", call, "out.h5").exit_code]


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "export"])
def test_a_result_is_made_once_and_again_if_damaged(name):
    assert not is_fresh(WRITERS[name])
    assert not Path("out.h5").exists()
    svnorm("--reuse", WRITERS[name], "out.h5")
    first = Path("out.h5").stat().st_ino
    svnorm("--reuse", WRITERS[name], "out.h5")
    assert Path("out.h5").stat().st_ino == first
    os.truncate("out.h5", 2000)
    assert not is_fresh(WRITERS[name])


def test_a_rerun_repairs_a_flipped_bit():
    svnorm(WRITERS["features"], "out.h5")
    content, frames = Path("out.h5").read_bytes(), read_features([Path("out.h5")]).frames[:]
    flip_bit("out.h5", content.index(frames[5].tobytes()))
    assert not is_fresh(WRITERS["features"])
    svnorm("--reuse", WRITERS["features"], "out.h5")
    assert is_fresh(WRITERS["features"])
    assert frames.tobytes() == read_features([Path("out.h5")]).frames[:].tobytes()


def test_only_what_changes_the_result_makes_it_stale():
    call = WRITERS["listed"]
    svnorm(call, "out.h5")
    Path("gmm/targets.h5").rename("moved.h5")
    call = call.replace("gmm/targets.h5", "moved.h5")
    assert is_fresh(f"{call} --num-threads 3")
    assert not is_fresh(f"{call} --top-c 2")
    assert not is_fresh(f"{call} --shard 1/2")
    Path("options").write_text("--top-c=2\n")
    assert not is_fresh(f"{call} --config options")
    svnorm("map-adapt --relevance 3 gmm/ubm.h5 gmm/feats_enroll.h5 moved.h5")
    assert not is_fresh(call)


@pytest.mark.parametrize(
    "change",
    [
        lambda: record("audio/s0-enroll0.wav", "s0", "another take"),
        lambda: Path("data/enroll/spk2gender").write_text("s0 f\n"),
        lambda: Path("data/enroll/utt2spk").unlink(),
    ],
)
def test_changed_audio_or_lists_make_features_stale(change):
    svnorm(WRITERS["features"], "out.h5")
    assert is_fresh(WRITERS["features"])
    change()
    assert not is_fresh(WRITERS["features"])


def level_times(folder):
    for path in Path(folder).rglob("*"):
        os.utime(path, (1e9, 1e9))


def swap(first, second, move=os.rename):
    for source, target in ((first, "spare"), (second, first), ("spare", second)):
        move(source, target)


@pytest.mark.parametrize(
    "change",
    [
        lambda: swap("clips/a/take.wav", "clips/b/take.wav"),
        lambda: swap("clips/a/take.wav", "clips/b/take.wav", shutil.copy2),
        lambda: swap("clips/a", "clips/b"),
    ],
)
@pytest.mark.parametrize("entry", ["clips/{}/take.wav", "cat 'clips/{}/take.wav' |"])
def test_swapped_clips_of_one_size_and_time_make_features_stale(change, entry):
    for name, speaker in zip("ab", ("s0", "s1"), strict=True):
        record(f"clips/{name}/take.wav", speaker, "take")
    Path("clips/wav.scp").write_text("".join(f"{name} {entry.format(name)}\n" for name in "ab"))
    level_times("clips")
    call = "extract-feats --allow-commands clips"
    svnorm(call, "out.h5")
    assert is_fresh(call)
    change()
    assert not is_fresh(call)


@pytest.mark.parametrize("shards", [1, 2])
def test_a_copy_of_the_audio_counts_by_its_contents(shards):
    level_times("audio")
    for node in range(1, shards + 2):
        shutil.copytree("audio", f"node{node}/audio")
    for node in range(1, shards + 1):
        svnorm(WRITERS["features"], f"--audio-root node{node} --shard {node}/{shards} {node}.h5")
    svnorm("merge-archives", *Path().glob("?.h5"), "out.h5")
    last = f"node{shards + 1}"
    assert is_fresh(f"{WRITERS['features']} --audio-root {last}")
    swap(f"{last}/audio/s3-enroll0.wav", f"{last}/audio/s4-enroll0.wav")
    assert not is_fresh(f"{WRITERS['features']} --audio-root {last}")


def test_a_check_reads_no_audio_that_is_still_the_same_file(monkeypatch):
    svnorm(WRITERS["features"], "out.h5")
    monkeypatch.delattr("svnorm.io.staleness.checksum")
    assert is_fresh(WRITERS["features"])


def test_swapped_arks_make_their_import_stale():
    Path("arks").mkdir()
    for name, value in zip("ab", "12", strict=True):
        Path(f"arks/{name}.ark").write_text(f"{name} [ {value} 5 ]\n")
    level_times("arks")
    Path("vectors.scp").write_text("a arks/a.ark:2\nb arks/b.ark:2\n")
    svnorm("import-embeddings vectors.scp out.h5")
    assert is_fresh("import-embeddings vectors.scp")
    swap("arks/a.ark", "arks/b.ark")
    assert not is_fresh("import-embeddings vectors.scp")
