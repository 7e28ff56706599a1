import pytest

from tests.corpora.trees import speech, write_audio, write_lines
from tests.support import invoke, refusal, svnorm

ALL = "validate-data --cohort cohort --enroll enroll --test test --trials trials"
TRIALS = ["ann ann2 target", "ann bob2 nontarget", "bob ann2 nontarget", "bob bob2 target"]


@pytest.fixture(autouse=True)
def experiment(here):
    for role, names in {"cohort": ["cy1", "di1"], "enroll": ["ann1", "bob1"], "test": ["ann2", "bob2"]}.items():
        for name in names:
            write_audio(here / f"{name}.wav", speech(name[:-1], name, 0.2))
        write_lines(here / role / "wav.scp", [f"{name} {name}.wav" for name in names])
        write_lines(here / role / "utt2spk", [f"{name} {name[:-1]}" for name in names])
    write_lines(here / "trials", TRIALS)


def test_clean_data_passes():
    assert svnorm(ALL, "--read-audio") == ""


def test_every_problem_is_reported_at_once(here):
    write_lines(here / "cohort/wav.scp", ["cy1 gone.wav", "di1 touch ran |", "lonely"])
    write_lines(here / "cohort/utt2spk", ["cy1 ann", "di1 di"])
    write_lines(here / "trials", ["ann ann2 nontarget", "ann bob2 target", "eve ann2 nontarget", "bob bob9 target"])
    message = refusal(ALL, "--read-audio nowhere")
    for part in (
        "wav.scp, line 3",
        "nowhere is not a data directory",
        "1 of 2 audio files do not exist: 'gone.wav'",
        "--allow-commands",
        "1 speakers of enroll are also in cohort: 'ann'",
        "1 of 4 trials name a model that is absent: 'eve'. Ids there look like 'ann'",
        "1 of 4 trials name a test that is absent: 'bob9'",
        "1 target trials have different speakers",
        "1 non-target trials have one speaker",
    ):
        assert part in message
    assert not (here / "ran").exists()


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        (["ann ann2", "ann bob2"], "has no labels"),
        (["ann ann2 target"], "needs both kinds"),
        ([*TRIALS, "ann ann3 imposter"], "line 5"),
        (["ann2 ann target", "bob2 ann nontarget"], "swapped"),
    ],
)
def test_useless_trials(here, lines, problem):
    write_lines(here / "trials", lines)
    assert problem in refusal(ALL)


def test_skipping_must_leave_both_kinds_of_trial(here):
    write_lines(here / "trials", [*TRIALS, "eve ann2 nontarget"])
    svnorm(ALL, "--skip-missing")
    write_lines(here / "trials", [TRIALS[0], "eve ann2 nontarget"])
    assert "needs both kinds" in refusal(ALL, "--skip-missing")


def test_a_recording_is_recognized_under_another_name(here):
    (here / "link.wav").symlink_to("ann1.wav")
    write_lines(here / "test/wav.scp", ["ann2 link.wav", "bob2 ./cy1.wav"])
    assert "1 recordings of test are also in cohort: 'bob2'" in refusal(ALL)
    message = refusal(ALL, "--allow-shared-speakers")
    assert "also in cohort" not in message and "enrolled on, such as model 'ann' on 'ann2'" in message


@pytest.mark.parametrize(("start", "check"), [(0.1, svnorm), (0.05, refusal)])
def test_segments_of_one_recording_must_not_overlap(here, start, check):
    write_lines(here / "enroll/segments", ["ann1 ann1 0 0.1", "bob1 bob1 0 -1"])
    write_lines(here / "test/wav.scp", ["call ann1.wav", "bob2 bob2.wav"])
    write_lines(here / "test/segments", [f"ann2 call {start} -1", "bob2 bob2 0 -1"])
    check(ALL)


def test_unknown_test_speakers_contradict_nothing(here):
    (here / "test/utt2spk").unlink()
    svnorm(ALL)


def test_bad_audio_is_reported_only_on_request(here):
    (here / "ann2.wav").write_bytes((here / "ann2.wav").read_bytes()[:500])
    write_lines(here / "enroll/segments", ["ann1 ann1 5 6", "bob1 bob1 0 -1"])
    svnorm(ALL)
    message = refusal(ALL, "--read-audio")
    assert "ann2.wav is truncated" in message and "starts at 5 s" in message


def test_embeddings_need_no_wav_scp(here):
    for path in here.glob("*/wav.scp"):
        path.unlink()
    svnorm(ALL, "--no-audio")
    assert "has no wav.scp" in refusal(ALL)


def test_a_model_has_one_speaker(here):
    write_lines(here / "enroll/model2utt", ["both ann1 bob1"])
    assert "several speakers: 'both'" in refusal("validate-data enroll")


@pytest.mark.parametrize(("pool", "warns"), [(["cy m", "di m"], True), (["cy m", "di f"], False), (["cy m"], False)])
def test_a_pool_without_the_gender_of_the_trials_gets_a_warning(here, pool, warns):
    write_lines(here / "cohort/spk2gender", pool)
    write_lines(here / "enroll/spk2gender", ["ann f", "bob m"])
    result = invoke(ALL)
    assert result.exit_code == 0
    assert ("warning: the pool cohort has no female speaker, but the trials have 1: 'ann'" in result.stderr) == warns
