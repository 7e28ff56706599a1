import shutil
from collections import Counter
from pathlib import Path

import pytest

from svnorm.corpora import folder
from svnorm.io.datadir import read_data_dir
from tests.corpora.outputs import lists_of, speakers_of, trials_of, validate
from tests.corpora.trees import folder_tree, speech, write_audio
from tests.support import invoke, refusal, svnorm


def paths_of(*directories):
    return [Path(path) for directory in directories for path in read_data_dir(directory).wav_scp.values()]


def test_thirty_speakers_are_split_by_the_seed_and_tested_on_other_subfolders(here):
    folder_tree(here / "audio", seconds=0.2)
    for seed, name in ((0, "out"), (0, "again"), (1, "other")):
        svnorm("prepare-data folder --seed", seed, "audio", name)
    validate(here / "out")
    assert lists_of(here / "out") == lists_of(here / "again") != lists_of(here / "other")
    assert len(speakers_of(here / "out/enroll")) == len(speakers_of(here / "out/cohort")) == 15
    enrolled, tested = ({path.parent for path in paths_of(here / "out" / role)} for role in ("enroll", "test"))
    assert not enrolled & tested
    assert Counter(trials_of(here / "out/trials").values()) == {True: 30, False: 420}


def test_odd_names_links_copies_and_stray_files(here):
    audio = folder_tree(here / "my audio", speakers=10, sessions=0, seconds=0.2)
    for number, name in enumerate(["Zoë Smith", "Zoë_Smith", "#1", 'a "b", c;', "007"], 1):
        (audio / f"speaker0{number}").rename(audio / name)
    write_audio(audio / "#1/take1.flac", speech("speaker03", "more", 0.2), coding="flac")
    (audio / "speaker06").rename("outside")
    (audio / "linked").symlink_to(here / "outside")
    for name, target in (("loop", audio), ("up", here), ("friend", audio / "speaker07"), ("gone.wav", here / "gone")):
        (audio / "007" / name).symlink_to(target)
    for name in (".DS_Store", "007/._take1.wav", "007/take1.txt", "loose.wav"):
        (audio / name).write_bytes(b"stray")
    (audio / "007/empty.wav").touch()
    shutil.copy(audio / "speaker08/take1.wav", audio / "speaker08/take1 copy.wav")
    svnorm("prepare-data folder", audio, "out")
    validate(here / "out")
    used = paths_of(*(here / "out" / role for role in ("background", "enroll", "test")))
    assert len(used) == len({path.read_bytes() for path in used}) == 21
    names = speakers_of(here / "out/background") | speakers_of(here / "out/enroll")
    assert len(names) == 10 and names > {"Zoë_Smith", "Zoë_Smith_2", "_1", "a__b___c_", "007", "linked", "speaker07"}


def test_single_recordings_go_to_the_background(here):
    folder_tree(here / "audio", speakers=4, seconds=0.2)
    folder_tree(here / "audio", speakers=8, sessions=0, recordings=1, seconds=0.2, prefix="single")
    svnorm("prepare-data folder audio out")
    assert speakers_of(here / "out/background") == {f"single0{number}" for number in range(1, 9)}


@pytest.mark.parametrize("coding", ["wav", "m4a"])
def test_single_recordings_are_cut_when_there_are_too_few_others(here, coding):
    folder_tree(here / "audio", speakers=10, sessions=0, recordings=1, seconds=9, coding=coding)
    assert "flatters" in invoke("prepare-data folder audio out").stderr
    validate(here / "out")
    enroll, test = (read_data_dir(here / "out" / role).segments.values() for role in ("enroll", "test"))
    assert (len(enroll), len(test)) == (4, 8)
    assert max(part.end for part in enroll) == min(part.start for part in test) == pytest.approx(4.5, abs=0.2)


def test_too_few_speakers_or_too_little_speech(here):
    folder_tree(here / "few", speakers=9, seconds=0.2)
    assert "has 9 speakers. It needs at least 10" in refusal("prepare-data folder few out")
    folder_tree(here / "short", speakers=10, sessions=0, recordings=1, seconds=0.2)
    assert "at least 4 seconds" in refusal("prepare-data folder short out")
    assert "is not a folder" in refusal("prepare-data folder absent out")


def test_with_a_background_everyone_is_a_target_and_nobody_is_in_both(here):
    folder_tree(here / "audio", speakers=5, seconds=0.2)
    others = folder_tree(here / "audio/others", speakers=8, seconds=0.2, prefix="other")
    (others / "other07").rename(others / "Speaker01")
    shutil.copy(here / "audio/speaker02/day1/take1.wav", others / "other08")
    svnorm("prepare-data folder --background audio/others audio out")
    validate(here / "out")
    assert len(speakers_of(here / "out/enroll")) == 5
    assert speakers_of(here / "out/background") == {f"other0{number}" for number in range(1, 7)}


def test_a_large_tree_gets_a_sample_with_every_target_trial(here, monkeypatch):
    monkeypatch.setattr(folder, "MOST_TESTS", 20)
    monkeypatch.setattr(folder, "MOST_TRIALS", 100)
    folder_tree(here / "audio", speakers=20, sessions=3, seconds=0.2)
    svnorm("prepare-data folder audio out")
    validate(here / "out")
    assert Counter(trials_of(here / "out/trials").values()) == {True: 20, False: 80}


def roles_of(out):
    """For each file, from its speaker's folder on: its role, its speaker and its id."""
    roles = {}
    for role in ("background", "enroll", "test"):
        data = read_data_dir(out / role)
        for name, path in data.wav_scp.items():
            roles[path.partition("/audio/")[2]] = (role, data.utt2spk[name], name)
    return roles


def add_speaker(audio, name, takes=2):
    for take in range(takes):
        write_audio(audio / name / f"take{take}.wav", speech(name, take, 0.2))


def test_a_role_and_a_split_do_not_depend_on_the_other_speakers(here):
    audio = folder_tree(here / "audio", speakers=30, seconds=0.2)
    svnorm("prepare-data folder audio before")
    shutil.rmtree(audio / "speaker07")
    for name in ("aaron", "speaker10b", "zoe"):
        add_speaker(audio, name)
    svnorm("prepare-data folder audio after")
    kept = {place: role for place, role in roles_of(here / "before").items() if not place.startswith("speaker07")}
    assert kept.items() < roles_of(here / "after").items()


@pytest.mark.parametrize("seed", range(6))
def test_ten_speakers_suffice_and_a_rerun_changes_nobodys_role(here, seed):
    audio = folder_tree(here / "audio", speakers=10, sessions=0, seconds=0.2)
    svnorm("prepare-data folder --seed", seed, "audio out")
    assert len(speakers_of(here / "out/enroll")) == 4
    for name in ("ann", "bob", "cy", "di"):
        before = roles_of(here / "out")
        add_speaker(audio, name)
        svnorm("prepare-data folder --seed", seed, "audio out")
        assert before.items() < roles_of(here / "out").items()


def test_another_seed_asks_for_other_roles_unless_the_earlier_one_is_unknown(here):
    folder_tree(here / "audio", speakers=20, sessions=0, seconds=0.2)
    svnorm("prepare-data folder --seed 1 audio fresh")
    svnorm("prepare-data folder audio out")
    targets = speakers_of(here / "out/enroll")
    svnorm("prepare-data folder --seed 1 audio out")
    assert roles_of(here / "out") == roles_of(here / "fresh") and speakers_of(here / "out/enroll") != targets
    # Version 0.1.0 left only the lists.
    shutil.copytree("fresh", "lists only", ignore=shutil.ignore_patterns(".*"))
    svnorm("prepare-data folder audio 'lists only'")
    assert speakers_of(here / "lists only/enroll") == speakers_of(here / "fresh/enroll")


@pytest.mark.parametrize("names", [("Zoë Smith", "Zoë_Smith"), ("Zoë_Smith", "Zoë Smith")])
def test_ids_stay_when_a_clashing_name_is_added(here, names):
    audio = folder_tree(here / "audio", speakers=10, sessions=0, seconds=0.2)
    add_speaker(audio, names[0])
    svnorm("prepare-data folder audio out")
    before = roles_of(here / "out")
    add_speaker(audio, names[1])
    write_audio(audio / "speaker01/take1.flac", speech("speaker01", "more", 0.2), coding="flac")
    svnorm("prepare-data folder audio out")
    validate(here / "out")
    after = roles_of(here / "out")
    assert all(after[place][1:] == ids[1:] for place, ids in before.items())
    assert after[f"{names[1]}/take0.wav"][1] == "Zoë_Smith_2"


def test_kaldi_accepts_speakers_whose_names_start_alike(here):
    names = ["a", "a-2", "a-2-b", "a.b", "a!", "a!!x", "a(1)", "a0", "1", "10", "B", "é"]
    for name in names:
        add_speaker(here / "audio", name)
    folder_tree(here / "others", speakers=6, sessions=0, seconds=0.2)
    svnorm("prepare-data folder --background others audio out")
    validate(here / "out")
    roles = roles_of(here / "out")
    assert speakers_of(here / "out/enroll") == set(names)
    padded = {name for name in names if roles[f"{name}/take0.wav"][2] != f"{name}/take0"}
    assert padded == {"a", "a!", "a-2"}


def test_a_flat_background_gives_a_pool_model_for_each_different_recording(here):
    folder_tree(here / "audio", speakers=4, seconds=0.2)
    for number in range(7):
        write_audio(here / f"flat/call {number}.wav", speech(f"caller{number}", "a", 0.2))
    shutil.copy("flat/call 0.wav", "flat/copy.wav")
    assert "svnorm new-system" in refusal("prepare-data folder audio out")
    svnorm("prepare-data folder --background flat audio out")
    validate(here / "out")
    assert [len(speakers_of(here / "out" / role)) for role in ("cohort", "enroll", "speakers")] == [7, 4, 4]
