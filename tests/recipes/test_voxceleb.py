"""On a small made-up tree of VoxCeleb's layout."""

from itertools import combinations

import numpy as np
import pytest

from tests.corpora.trees import speech, write_audio, write_lines
from tests.neural.tiny import write_tiny_model
from tests.recipes.running import assert_same_scores, recipe, results, scores
from tests.support import svnorm

VOX1, VOX2 = [f"id{10001 + number}" for number in range(12)], [f"id{number:05}" for number in range(16)]
NAMES = {
    speaker: [f"{speaker}/a-{video}_b/0000{take}.wav" for video in "xy" for take in (1, 2)] for speaker in VOX1 + VOX2
}


@pytest.fixture(autouse=True)
def lists(here):
    for file, speakers in {
        "veri_test2.txt": VOX1[:4],
        "list_test_all2.txt": VOX1,
        "list_test_hard.txt": VOX1[::2],
    }.items():
        pairs = combinations([name for speaker in speakers for name in NAMES[speaker]], 2)
        write_lines(here / "vox1" / file, [f"{first[:7] == second[:7]:d} {first} {second}" for first, second in pairs])
    rows = [f"{speaker}\tA_B\t{'mf'[number % 2]}\tNew Zealand\tdev" for number, speaker in enumerate(VOX1)]
    write_lines(here / "vox1/vox1_meta.csv", ["VoxCeleb1 ID\tVGGFace1 ID\tGender\tNationality\tSet", *rows])


def test_from_audio(here):
    for speaker, names in NAMES.items():
        for name in names:
            write_audio(here / ("vox1/wav" if speaker in VOX1 else "vox2/dev/aac") / name, speech(speaker, name, 1.2))
    call = ["voxceleb", "--lists=vox1", "--audio=vox1", "--model", write_tiny_model("tiny.onnx"), "--methods=none as"]
    assert "there is no pool" in recipe(*call, "exp", status=1).stderr
    recipe(*call, "--audio=vox2", "--by=vox1/vox1_meta.csv", "--by-column=Gender", "exp")
    rows = results(here / "exp")
    assert list(rows) == [f"{condition}/{method}" for condition in "OEH" for method in ("none", "as")]
    assert (rows["E/as"]["num_target"], rows["E/as"]["c_miss"]) == ("72", "1") and (here / "exp/groups.tsv").exists()


def test_from_a_glob_of_kaldi_arks_with_plda_and_moments_for_the_large_list(here):
    rng = np.random.default_rng(0)
    voices = {speaker: rng.normal(size=8) for speaker in NAMES}
    for number, speakers in enumerate((VOX1, VOX2)):
        names = [name.replace("/", "-")[:-4] for speaker in speakers for name in NAMES[speaker]]
        np.savez(f"{number}.npz", **{name: voices[name[:7]] + rng.normal(0, 0.7, 8) for name in names})
        svnorm(f"import-embeddings {number}.npz {number}.h5")
        svnorm(f"export-embeddings {number}.h5 xvector.{number}.ark")
    call = ["voxceleb", "--lists=vox1", "--only=O E", "--back-end=plda", "--adapt=coral", "--cohort-size=4"]
    recipe(*call, "--embeddings", "ark:xvector.*.ark", "--max-cells=2000", "exp")
    rows = results(here / "exp")
    assert {"O/cwcs", "O/smc-t", "O/tc", "E/learned"} <= rows.keys() and "E/cwcs" not in rows
    assert float(rows["E/none"]["eer_percent"]) < 25 and rows["E/learned"]["cllr"]
    recipe(*call, "--methods=learned", "--embeddings", "xvector.0.ark", "xvector.1.ark", "whole")
    assert_same_scores(scores(here / "exp/E/norm/learned.h5"), scores(here / "whole/E/norm/learned.h5"), 1e-2)
