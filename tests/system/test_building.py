import shutil
import subprocess
from pathlib import Path

import pytest

from svnorm import api
from svnorm.system.folder import System
from tests.io.damage import flip_bit
from tests.stored.experiment import GMM, SUPERVECTORS, datasets_of, record_people, scores_in
from tests.support import ENVIRONMENT, ROOT, invoke, refusal, svnorm
from tests.system.scenarios import build_rebuild_command

pytestmark = pytest.mark.usefixtures("exp")
MAKE = "make-system --calibration gmm/calibration.h5 --top 5"


def ratio(system, name):
    return float(svnorm("verify", system, name, "audio/s0-test0.wav").split()[0])


def recalibrate(part, method="as --top 5"):
    sides = f"--t-scores {part}/t.h5 --z-scores {part}/z.h5"
    svnorm("normalize-scores --method", method, sides, f"{part}/raw.h5 norm.h5")
    svnorm(f"train-calibration --duration norm.h5 {part}/calibration.h5")
    svnorm(f"apply-calibration {part}/calibration.h5 norm.h5 llr.h5")
    return pytest.approx(scores_in("llr.h5")["s0", "s0-test0"], abs=1e-3)


@pytest.mark.parametrize("method", ["z", "t", "s", "t --top 4"])
def test_a_rebuild_keeps_speakers_who_were_enrolled_by_hand(method):
    svnorm("enroll systems/gmm twin audio/s0-enroll0.wav")
    svnorm("enroll --replace systems/gmm s1 audio/s0-enroll0.wav")
    expected = recalibrate("gmm", method)
    svnorm("make-system --calibration gmm/calibration.h5 --method", method, "gmm systems/gmm")
    assert [ratio("systems/gmm", name) for name in ("s0", "s1", "twin")] == [expected] * 3
    assert sorted(path.name for path in Path("systems").iterdir()) == ["fusion", "gmm", "vectors"]


def change_the_extractor():
    for command in filter(None, GMM.replace("--num-ceps 6", "--num-ceps 7").splitlines()[:11]):
        svnorm(command.replace(" ", " --overwrite ", 1))
    recalibrate("gmm")


def test_another_back_end_or_pool_needs_nobody_to_enrol_again():
    svnorm("enroll systems/vectors twin audio/s0-enroll0.wav")
    svnorm(MAKE, "gmm systems/vectors")
    assert ratio("systems/vectors", "twin") == pytest.approx(ratio("systems/gmm", "s0"), abs=1e-3)
    Path("model2utt").write_text("".join(f"b{number} b{number}-cohort0\n" for number in range(7)))
    svnorm("map-adapt --overwrite --model2utt model2utt gmm/ubm.h5 gmm/feats_cohort.h5 gmm/pool.h5")
    svnorm("score-trials gmm/pool.h5 gmm/feats_test.h5 gmm/t.h5")
    expected = recalibrate("gmm")
    svnorm(MAKE, "gmm systems/vectors")
    assert ratio("systems/vectors", "twin") == expected
    assert not Path("systems/vectors.old1").exists()


def test_speakers_of_another_extractor_stay_in_the_old_folder():
    svnorm("enroll systems/vectors new audio/s0-enroll0.wav")
    before = ratio("systems/vectors", "new")
    change_the_extractor()
    assert "1 speakers must be enrolled again" in invoke(MAKE, "gmm systems/vectors").stderr
    assert ratio("systems/vectors.old1", "new") == before


def test_a_rebuild_keeps_the_threshold_and_sets_an_adapted_system_aside():
    record_people("heap", takes=1)
    svnorm("adapt-system systems/gmm heap")
    svnorm("set-threshold --threshold 5 systems/gmm")
    svnorm(MAKE, "gmm systems/gmm")
    assert "an adapted pool" in svnorm("info systems/gmm")
    recalibrate("gmm")
    assert "since it was adapted" in invoke(MAKE, "gmm systems/gmm").stderr
    assert "threshold: 5.00" in svnorm("info systems/gmm")


def test_a_rebuild_keeps_a_users_own_and_damaged_files():
    Path("systems/gmm/notes.txt").write_text("mine")
    System("systems/gmm").current().speaker_path("lost").write_text("damaged")
    recalibrate("gmm")
    assert "notes.txt" in invoke(MAKE, "gmm systems/gmm").stderr
    assert Path("systems/gmm.old1/notes.txt").read_text() == "mine"
    assert System("systems/gmm.old1").current().speaker_path("lost").read_text() == "damaged"


def test_an_unchanged_system_is_left_alone_and_a_broken_one_is_mended():
    before, expected = Path("systems/gmm/system.json").stat().st_ino, ratio("systems/gmm", "s0")
    svnorm(MAKE, "gmm systems/gmm")
    assert Path("systems/gmm/system.json").stat().st_ino == before
    Path("systems/gmm/subsystem1/pool.h5").unlink()
    svnorm(MAKE, "gmm systems/gmm")
    assert ratio("systems/gmm", "s0") == expected


def test_centred_supervectors_enrol_as_the_targets_did():
    for command in SUPERVECTORS.splitlines()[5:]:
        svnorm(command.replace("enroll-embeddings", "enroll-embeddings --center vectors/test.h5"))
    expected = recalibrate("vectors")
    svnorm("make-system --calibration vectors/calibration.h5 --top 5 vectors centred")
    svnorm("enroll centred twin audio/s0-enroll0.wav")
    assert ratio("centred", "twin") == expected


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("vectors new", "must be trained on these subsystems"),
        ("--method t gmm new", "must be trained on these subsystems"),
        ("--relevance 4 gmm new", "--relevance"),
        ("data new", "does not exist"),
        ("gmm vectors", "not a system folder"),
    ],
)
def test_parts_that_do_not_fit_are_refused(words, reason):
    before = sorted(Path().rglob("*"))
    assert reason in refusal(MAKE, words)
    assert sorted(Path().rglob("*")) == before


def test_models_of_another_ubm_are_refused():
    shutil.copy("gmm/ubm.h5", "first.h5")
    svnorm("train-ubm --init first.h5 --num-iters 1 gmm/feats_cohort.h5 gmm/ubm.h5")
    assert "do not all come from its UBM" in refusal(MAKE, "gmm new")


def test_a_top_above_the_pool_does_not_warn_at_every_decision():
    expected = recalibrate("vectors", "as --top 75")
    svnorm("make-system --calibration vectors/calibration.h5 --top 75 vectors new")
    assert invoke("verify new s0 audio/s0-test0.wav").stderr == ""
    assert ratio("new", "s0") == expected


def enrolled(system):
    return sorted(svnorm("identify --best 99", system, "audio/s0-test0.wav").split()[::3])


def test_a_removed_speaker_stays_removed():
    System("systems/gmm").current().speaker_path("s1").unlink()
    recalibrate("gmm")
    assert "'s1'" in invoke(MAKE, "gmm systems/gmm").stderr
    assert enrolled("systems/gmm") == ["s0", "s2", "s3", "s4"]
    svnorm("make-system --calibration vectors/calibration.h5 --top 5 vectors systems/gmm")
    assert enrolled("systems/gmm") == ["s0", "s2", "s3", "s4"]
    svnorm("enroll systems/gmm s1 audio/s1-enroll0.wav")
    recalibrate("vectors")
    svnorm("make-system --calibration vectors/calibration.h5 --top 5 vectors systems/gmm")
    assert enrolled("systems/gmm") == ["s0", "s1", "s2", "s3", "s4"]


def test_a_speaker_who_was_removed_from_a_version_1_system_stays_removed():
    shutil.copytree(ROOT / "tests/stored/v1/system", "stored")
    svnorm(MAKE, "gmm stored")
    assert enrolled("stored") == ["newcomer", "s0", "s1"]


def test_a_removal_outlasts_a_system_that_was_set_aside():
    System("systems/gmm").current().speaker_path("s1").unlink()
    Path("systems/gmm").rename("systems/gmm.old1")
    svnorm(MAKE, "gmm systems/gmm")
    assert "s1" not in enrolled("systems/gmm")


def test_a_name_that_was_given_to_another_voice_does_not_go_back():
    svnorm("enroll --replace systems/vectors s1 audio/s0-enroll0.wav")
    change_the_extractor()
    svnorm(MAKE, "gmm systems/vectors")
    assert "s1" not in enrolled("systems/vectors")
    assert "s1" in enrolled("systems/vectors.old1")


def test_a_target_who_is_gone_from_the_data_is_named_and_kept_aside():
    Path("model2utt").write_text("".join(f"s{number} s{number}-enroll0\n" for number in range(4)))
    svnorm("map-adapt --overwrite --model2utt model2utt gmm/ubm.h5 gmm/feats_enroll.h5 gmm/targets.h5")
    assert "'s4'" in invoke(MAKE, "gmm systems/gmm").stderr
    assert "s4" in enrolled("systems/gmm.old1")


def flip_a_bit(path, dataset):
    flip_bit(path, path.read_bytes().index(datasets_of(path)[dataset].tobytes()[:64]) + 2)


def copy_over(source, target):
    Path(target).unlink()
    shutil.copy(source, target)


def flip_a_setting(path):
    path.write_text(path.read_text().replace('"top": 5', '"top": 4'))


@pytest.mark.parametrize(
    ("harm", "name"),
    [
        (lambda system: copy_over(system.speaker_path("s1"), system.speaker_path("s0")), "speakers/s0-"),
        (lambda system: flip_a_bit(system.speaker_path("s0"), "model1"), "speakers/s0-"),
        (lambda system: flip_a_bit(system.folder / "calibration.h5", "offset"), "calibration.h5"),
        (lambda system: flip_a_bit(system.folder / "subsystem1/pool.h5", "offsets"), "pool.h5"),
        (lambda system: copy_over("gmm/targets.h5", system.folder / "subsystem1/pool.h5"), "pool.h5"),
        (lambda system: copy_over("vectors/calibration.h5", system.folder / "calibration.h5"), "calibration.h5"),
        (lambda system: flip_a_setting(system.folder / "system.json"), "system.json"),
    ],
)
def test_a_changed_file_is_refused_by_name_and_a_rebuild_repairs_it(harm, name):
    svnorm("enroll systems/gmm twin audio/s0-enroll0.wav")
    expected = ratio("systems/gmm", "s0")
    harm(System("systems/gmm").current())
    assert name in refusal("verify systems/gmm s0 audio/s0-test0.wav")
    svnorm(MAKE, "gmm systems/gmm")
    assert [ratio("systems/gmm", speaker) for speaker in ("s0", "twin")] == pytest.approx([expected] * 2, abs=1e-3)


def test_a_rebuild_keeps_a_users_file_in_a_subsystem():
    Path("systems/gmm/subsystem1/notes.txt").write_text("mine")
    recalibrate("gmm")
    svnorm(MAKE, "gmm systems/gmm")
    assert Path("systems/gmm.old1/subsystem1/notes.txt").read_text() == "mine"


def test_rebuild_takes_speakers_and_threshold_from_a_system_that_was_set_aside():
    svnorm("enroll systems/gmm twin audio/s0-enroll0.wav")
    svnorm("set-threshold --threshold 9 systems/gmm")
    Path("systems/gmm").rename("systems/gmm.old1")
    assert "gmm.old1" in invoke(MAKE, "gmm systems/gmm").stderr
    assert "twin" in enrolled("systems/gmm") and "threshold: 9.00" in svnorm("info systems/gmm")


def test_rebuild_names_a_lost_threshold_and_a_deleted_speaker():
    svnorm("enroll systems/gmm twin audio/s0-enroll0.wav")
    System("systems/gmm").current().speaker_path("twin").unlink()
    flip_a_setting(Path("systems/gmm/system.json"))
    warnings = invoke(MAKE, "gmm systems/gmm").stderr
    assert "set-threshold" in warnings and "'twin'" in warnings


def test_readers_find_a_whole_system_during_rebuilds():
    svnorm("enroll systems/gmm twin audio/s0-enroll0.wav")
    commands = [build_rebuild_command("systems/gmm"), f"{MAKE} gmm systems/gmm"]
    system, expected = api.System("systems/gmm"), enrolled("systems/gmm")
    script = " && ".join(f"svnorm {command}" for command in commands)
    with subprocess.Popen(["bash", "-c", script], env=ENVIRONMENT) as writer:
        while writer.poll() is None:
            assert api.list_speakers(system) == expected
    assert writer.returncode == 0


def test_backup_that_was_put_into_use_is_no_longer_superseded():
    Path("systems/gmm/notes.txt").write_text("mine")
    svnorm(build_rebuild_command("systems/gmm"))
    shutil.rmtree("systems/gmm")
    Path("systems/gmm.old1").rename("systems/gmm")
    svnorm("enroll systems/gmm twin audio/s0-enroll0.wav")
    Path("systems/gmm").rename("systems/gmm.old1")
    assert "'twin'" in invoke(MAKE, "gmm systems/gmm").stderr
    assert "twin" in enrolled("systems/gmm")


def test_unchanged_rebuild_names_a_deleted_speaker():
    System("systems/gmm").current().speaker_path("s1").unlink()
    assert "'s1'" in invoke(MAKE, "gmm systems/gmm").stderr
