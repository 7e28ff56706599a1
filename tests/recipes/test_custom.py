"""What all recipes share, tried on the custom one. Most tests start from a copy of one finished run."""

import os
import shlex
import shutil
import signal
import subprocess

import h5py
import pytest

from tests.corpora.trees import folder_tree, write_lines
from tests.jobs.launching import wait_for
from tests.recipes.running import (
    assert_same_scores,
    data_options,
    drop_options,
    recipe,
    redone,
    results,
    scores,
    script,
    written,
)
from tests.support import ENVIRONMENT, ROOT, svnorm


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus") / "mes données"
    svnorm("prepare-data folder", folder_tree(root / "audio", speakers=14, recordings=3, seconds=1.0), root / "data")
    return root / "data"


@pytest.fixture(scope="module")
def options(data):
    return [*data_options(data), "--num-gauss=8", "--num-iters=2", "--methods=none t"]


@pytest.fixture(scope="module")
def finished(options, tmp_path_factory):
    exp = tmp_path_factory.mktemp("finished")
    recipe("custom", *options, exp)
    return exp


@pytest.fixture
def exp(finished, here):
    return shutil.copytree(finished, here / "exp")


def test_without_best_the_system_is_the_baseline_with_as_norm(finished, data):
    assert list(results(finished)) == ["none", "t"]
    recording = data.parent / "audio/speaker01/day1/take1.wav"
    assert len(svnorm("identify --best 7", finished / "system", recording).splitlines()) == 7


def test_a_rerun_redoes_nothing(options, exp, finished):
    before = written(exp)
    recipe("custom", *options, "--cmd", "false", "--nj", 2, exp)
    assert not redone(exp, before)
    assert results(exp) == results(finished)


def test_a_changed_list_and_option_redo_only_what_they_affect(options, exp, data, here):
    trials = write_lines(here / "fewer", (data / "trials").read_text().splitlines()[:60])
    before = written(exp)
    options = drop_options(options, "--trials", "--methods")
    done = recipe("custom", *options, "--trials", trials, "--methods", "z t", "--stage", 4, exp)
    assert redone(exp, before) == {"gmm/raw.h5", "gmm/norm/z.h5", "gmm/norm/t.h5", "gmm/norm/as.h5"}
    assert list(results(exp)) == ["z", "t"]
    assert not list(exp.rglob("*.old*")) and not (exp / "calibration.h5").exists()
    assert "too few trials" in done.stderr and "system is from an earlier run" in done.stderr
    assert "The system for enroll" not in done.stderr
    assert len(svnorm("list-speakers", exp / "system").splitlines()) == 7


def test_a_stale_stage_cannot_be_skipped(options, exp):
    before = written(exp)
    done = recipe("custom", *drop_options(options, "--num-gauss"), "--num-gauss", 4, "--stage", 3, exp, status=1)
    assert "ubm.h5 is missing or out of date. Run from --stage 2" in done.stderr
    assert not redone(exp, before)
    assert not (exp / "results.tsv").exists()


def test_a_sharded_run_keeps_its_folder_and_survives_a_kill(options, finished, here):
    arguments = [*options, "--nj", "3", "--shard-ubm", "--stop-stage", "6", "exp"]
    first = subprocess.Popen([script("custom"), *arguments], env=ENVIRONMENT, start_new_session=True)
    try:
        wait_for((here / "exp/gmm/feats_background.h5.shards/3/1.h5").exists)
        os.killpg(first.pid, signal.SIGSTOP)
        assert str(first.pid) in recipe("custom", *arguments, status=1).stderr
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
    recipe("custom", *arguments)
    assert len(list(here.glob("exp/log/features.*.log"))) < 12
    assert len(list(here.glob("exp/log/em2_gmm.*.log"))) == 3
    assert not [*here.rglob("*.shards"), *here.rglob("*.svnorm-partial")]
    for name in ("gmm/raw.h5", "gmm/norm/t.h5"):
        assert_same_scores(scores(here / "exp" / name), scores(finished / name))


def test_a_closed_set_with_model2utt_and_a_bad_file_under_kaldis_launcher(options, data, here):
    site = here / "Zoë's site"
    enroll, test = (shutil.copytree(data / role, site / role) for role in ("enroll", "test"))
    shutil.copy(ROOT / "tests/recipes/like_run_pl.sh", site)
    speakers = dict(map(str.split, (enroll / "utt2spk").read_text().splitlines()))
    first_takes = {speaker: name for name, speaker in speakers.items()}
    write_lines(enroll / "model2utt", [f"m-{speaker} {name}" for speaker, name in first_takes.items()])
    write_lines(site / "trials", [f"m-{line}" for line in (data / "trials").read_text().splitlines()])
    bad, *good = (test / "wav.scp").read_text(encoding="utf-8").splitlines()
    write_lines(test / "wav.scp", [f"{bad.split()[0]} {write_lines(site / 'bad.wav', ['no audio'])}", *good])

    lists = ["--enroll", "enroll", "--test", "test", "--trials", "trials"]
    switches = ["--closed-set", "--skip-bad", "--stop-stage=7", "--cmd", "./like_run_pl.sh"]
    done = recipe("custom", *drop_options(options, *lists[::2]), *lists, *switches, "JOB é $1", cwd=site)
    exp = site / "JOB é $1"
    assert "skipped 1 of 21 utterances" in done.stderr
    assert {model for model, _ in scores(exp / "gmm/raw.h5")} == {f"m-{speaker}" for speaker in first_takes}
    row = results(exp)["t"]
    assert (row["skipped_trials"], row["num_target"], row["cohort_size"]) == ("7", "20", "13")
    assert not (exp / "system").exists()


def test_the_users_own_files_survive_a_failed_run_and_a_good_one(options, exp, data, here):
    in_the_way = ["results.tsv", "report.html", "figures/bars.pdf", "log/scores.1.log", "log/scores.sh", "gmm/z.h5"]
    beside = ["figures/det-mine.pdf", "sweeps.tsv", "log/scores.mine.log", "gmm/raw.h5.shards/2/mine.h5"]
    for name in in_the_way + beside:
        write_lines(exp / name, [f"my own {name}"])
    svnorm("copy-list --overwrite", exp / "gmm/norm/t.h5", exp / "gmm/raw.h5")
    mine = {name: (exp / name).read_bytes() for name in [*in_the_way, *beside, "gmm/raw.h5"]}

    recipe("custom", *options, "--cmd", "false", exp, status=1)
    assert not (exp / "results.tsv").exists()
    done = recipe("custom", *options, "--nj", 2, "--stop-stage", 7, exp)
    assert "gmm/raw.h5.old1" in done.stderr
    assert list(results(exp)) == ["none", "t"]
    for name, content in mine.items():
        assert (exp / (name if name in beside else f"{name}.old1")).read_bytes() == content
    assert len(list(exp.rglob("*.old*"))) == len(mine) - len(beside)


def test_a_folder_without_records_is_run_again_and_keeps_its_earlier_results(options, exp):
    for path in exp.rglob(".svnorm-files"):
        path.unlink()
    for path in exp.glob("gmm/**/*.h5"):
        with h5py.File(path, "r+") as file:
            del file.attrs["by_recipe"], file.attrs["sources"]
    earlier = (exp / "results.tsv").read_bytes()
    recipe("custom", *drop_options(options, "--methods"), "--methods", "z", "--stop-stage", 7, exp)
    assert list(results(exp)) == ["z"]
    assert (exp / "results.tsv.old1").read_bytes() == earlier
    assert not list(exp.rglob("*.h5.old*"))


@pytest.mark.parametrize("name", ["me@site", "my exp", "JOB"])
def test_kaldis_launcher_finds_its_configuration_in_the_working_directory(options, here, name):
    write_lines(here / "conf/slurm.conf", ["command sbatch --account mine"])
    launcher = f'cat "$2" >>used && exec bash {shlex.quote(str(ROOT / "tests/recipes/like_run_pl.sh"))} "${{@:3}}"'
    write_lines(here / "slurm.sh", [launcher])
    recipe("custom", *options, "--cmd", "bash slurm.sh --config conf/slurm.conf", "--stop-stage", 1, name)
    assert "--account mine" in (here / "used").read_text()
    assert "utterances" in (here / name / "log/features.1.log").read_text()
    assert {path.name for path in here.iterdir()} == {"conf", "slurm.sh", "used", name}


def test_a_failed_job_shows_its_log(options, here):
    done = recipe("custom", *options, "--feats-config", write_lines(here / "conf", ["--colour=red"]), "exp", status=1)
    assert "'--colour=red' is not a --name=value option" in done.stderr
    assert "exp/log/features." in done.stderr


def test_a_folder_with_too_few_speakers_is_told_how_many_it_needs(here):
    done = recipe("folder", folder_tree(here / "audio", speakers=3, seconds=0.3), "exp", status=1)
    assert "10" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--colour", "red", "exp"], "no option --colour"),
        (["exp", "--nj"], "--nj needs a value"),
        (["--nj", "0", "exp"], "--nj takes a whole number from 1"),
        (["--top=many", "exp"], "--top takes a whole number"),
        (["--stage", "5", "--stop_stage", "4", "exp"], "comes after"),
        (["--methods", "t,tnorm", "exp"], "unknown method 'tnorm'"),
        (["--methods=", "exp"], "--methods is empty"),
        (["exp", "other"], "expected EXP"),
    ],
)
def test_a_wrong_call_touches_nothing(here, arguments, message):
    assert message in recipe("demo", *arguments, status=2).stderr
    assert not list(here.iterdir())


@pytest.mark.parametrize("name", sorted(path.parent.name for path in ROOT.glob("recipes/*/run.sh")))
def test_help_gives_the_usage(name):
    assert "Usage: run.sh" in recipe(name, "--help").stdout
