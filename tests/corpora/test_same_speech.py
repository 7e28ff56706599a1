"""The rule for the same speech, as validate-data and the folder reader apply it."""

import os
import shutil

import numpy as np
import pytest
import soundfile
import soxr

from svnorm.io.datadir import read_data_dir
from tests.corpora.trees import folder_tree, speech, write_audio, write_lines
from tests.recipes.running import recipe
from tests.support import invoke, refusal, svnorm

ALL = "validate-data --cohort cohort --enroll enroll --test test --trials trials"
OWN_SPEECH = "1 trials test on speech that the model is enrolled on, such as model 'ann' on 'ann2'"


def recoded(source, name, change=lambda samples: samples, rate=8000, **coding):
    samples = soxr.resample(change(soundfile.read(source)[0]), 8000, rate)
    soundfile.write(source.with_name(name), samples, rate, **coding)
    return source.with_name(name)


COPIES = {
    "bytes": lambda path: shutil.copy(path, path.with_name("copy.wav")),
    "flac": lambda path: recoded(path, "copy.flac"),
    "gain": lambda path: recoded(path, "copy.wav", lambda samples: -0.2 * samples),
    "rate": lambda path: recoded(path, "copy.wav", rate=44100),
    "mp3": lambda path: recoded(path, "copy.mp3", rate=16000),
    "opus": lambda path: recoded(path, "copy.ogg", rate=16000, subtype="OPUS"),
    "trimmed": lambda path: recoded(path, "copy.flac", lambda samples: samples[4321:-3000]),
    "padded": lambda path: recoded(path, "copy.flac", lambda samples: np.pad(samples, 20000)),
    "stereo": lambda path: recoded(path, "copy.flac", lambda samples: np.column_stack([samples, samples])),
}


@pytest.fixture
def experiment(here):
    for role, names in {"cohort": ["cy1", "di1"], "enroll": ["ann1", "bob1"], "test": ["ann2", "bob2"]}.items():
        for name in names:
            write_audio(here / f"{name}.wav", speech(name[:-1], name, 3))
        write_lines(here / role / "wav.scp", [f"{name} {name}.wav" for name in names])
        write_lines(here / role / "utt2spk", [f"{name} {name[:-1]}" for name in names])
    write_lines(here / "trials", ["ann ann2 target", "ann bob2 nontarget", "bob ann2 nontarget", "bob bob2 target"])
    return here


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_of_the_enrolment_is_refused_as_a_test(experiment, kind):
    write_lines(experiment / "test/wav.scp", [f"ann2 {COPIES[kind](experiment / 'ann1.wav')}", "bob2 bob2.wav"])
    assert OWN_SPEECH in refusal(ALL)
    assert "1 utterances of test are the same speech" in refusal("validate-data --enroll enroll --test test")


def test_a_copy_in_the_pool_or_under_two_speakers_is_refused(experiment):
    write_lines(experiment / "cohort/wav.scp", [f"cy1 {COPIES['mp3'](experiment / 'ann2.wav')}", "di1 di1.wav"])
    assert "1 recordings of test are also in cohort: 'ann2'" in refusal(ALL)
    write_lines(experiment / "cohort/wav.scp", [f"cy1 {COPIES['flac'](experiment / 'di1.wav')}", "di1 di1.wav"])
    message = refusal("validate-data cohort")
    assert "under two speakers" in message and "(speaker 'cy')" in message and "(speaker 'di')" in message


@pytest.mark.parametrize("skip_bad", ["false", "true"])
def test_the_custom_recipe_refuses_a_copy_even_when_it_skips_bad_files(experiment, skip_bad):
    shutil.copy("ann1.wav", "ann2.wav")
    (experiment / "di1.wav").write_bytes(b"no audio")
    lists = ["--background=cohort", "--enroll=enroll", "--test=test", "--trials=trials"]
    message = recipe("custom", *lists, "--skip-bad", skip_bad, "--stop-stage=0", "exp", status=1).stderr
    assert "found 1 problem" in message and OWN_SPEECH in message


def test_a_shared_jingle_or_silence_is_not_the_same_speech(experiment):
    jingle = speech("announcer", "welcome", 30)
    for name in ("ann1", "ann2", "bob1", "bob2"):
        write_audio(experiment / f"{name}.wav", np.concatenate([jingle, speech(name[:-1], name, 2)]))
    for name in ("cy1", "di1"):
        write_audio(experiment / f"{name}.wav", np.zeros(8000))
    svnorm(ALL)


@pytest.mark.parametrize(("end", "check"), [(0.54, svnorm), (1, refusal)])
def test_segments_are_compared_where_a_trimmed_copy_lies(experiment, end, check):
    write_lines(experiment / "enroll/segments", [f"ann1 ann1 0 {end}", "bob1 bob1 0 -1"])
    write_lines(experiment / "test/wav.scp", [f"ann2 {COPIES['trimmed'](experiment / 'ann1.wav')}", "bob2 bob2.wav"])
    check(ALL)


def test_the_sides_of_a_call_are_different_speech(experiment):
    write_audio(experiment / "call.wav", np.column_stack([speech("ann", "ann1", 3), speech("bob", "call", 3)]))
    write_lines(experiment / "enroll/wav.scp", ["call call.wav"])
    write_lines(experiment / "enroll/segments", ["ann1 call 0 3 0", "bob1 call 0 3 1"])
    svnorm(ALL)
    shutil.copy("ann1.wav", "ann2.wav")
    assert OWN_SPEECH in refusal(ALL)


def test_two_people_may_speak_at_once_in_one_recording(experiment):
    write_lines(experiment / "cohort/wav.scp", ["meeting cy1.wav"])
    write_lines(experiment / "cohort/segments", ["cy1 meeting 0 3", "di1 meeting 1 2"])
    svnorm(ALL)
    write_lines(experiment / "cohort/segments", ["cy1 meeting 1 2", "di1 meeting 1 2"])
    assert "under two speakers" in refusal(ALL)


def test_the_cache_spares_decoding_but_sees_a_file_of_equal_size_and_time(experiment):
    cached = f"{ALL} --cache-dir cache"
    assert "decoding 6 of 6" in invoke(cached).stderr
    assert "decoding" not in invoke(cached).stderr
    before = os.stat("ann2.wav")
    shutil.copyfile("ann1.wav", "ann2.wav")
    os.utime("ann2.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    message = refusal(cached)
    assert "decoding 1 of 6" in message and OWN_SPEECH in message
    (cache,) = (experiment / "cache").iterdir()
    cache.write_bytes(cache.read_bytes()[:-100])
    assert "decoding 6 of 6" in refusal(cached)
    assert OWN_SPEECH in refusal(ALL, "--cache-dir trials/cannot-be-made")


def test_the_cache_sees_the_files_that_a_command_reads(experiment):
    shutil.copy("ann2.wav", "my call.wav")
    write_lines(experiment / "test/wav.scp", ["ann2 cat 'my call.wav'|cat |", "bob2 bob2.wav"])
    svnorm(ALL, "--allow-commands --cache-dir cache")
    shutil.copy("ann1.wav", "my call.wav")
    assert OWN_SPEECH in refusal(ALL, "--allow-commands --cache-dir cache")


@pytest.mark.parametrize("kind", ["flac", "mp3", "trimmed"])
def test_a_folder_keeps_one_copy_and_refuses_one_under_two_speakers(here, kind):
    audio = folder_tree(here / "audio", speakers=10, sessions=0, seconds=2.5)
    copy = COPIES[kind](audio / "speaker01/take1.wav")
    assert f"left out 1 copies of other files: '{copy} (like" in invoke("prepare-data folder audio out").stderr
    used = [
        path
        for role in ("background", "enroll", "test")
        for path in read_data_dir(here / "out" / role).wav_scp.values()
    ]
    assert len(used) == 20 and str(copy) not in used
    copy.rename(audio / "speaker02" / copy.name)
    message = refusal("prepare-data folder audio out")
    assert "under two speakers" in message and "speaker01/take1.wav and" in message and "speaker02/copy" in message


def test_people_reading_the_same_sentences_are_not_confused(shared):
    corpus = shared / "learners"
    result = invoke("validate-data --audio-root", corpus, corpus / "cohort", corpus / "enroll")
    assert result.exit_code == 0 and "decoding 425 of 425" in result.stderr
