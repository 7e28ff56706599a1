"""Read back what prepare-data wrote."""

from svnorm.io.datadir import read_data_dir
from tests.corpora.kaldi_rules import assert_kaldi_accepts
from tests.support import svnorm


def speakers_of(directory):
    return set(read_data_dir(directory).utt2spk.values())


def trials_of(path):
    return {(model, test): label == "target" for model, test, label in map(str.split, path.read_text().splitlines())}


def by_segment(trials):
    """NIST's tests without the speaker that their ids start with."""
    return {(model, test.rpartition("-")[2]): label for (model, test), label in trials.items()}


def lists_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def validate(folder, *options, background=None):
    for directory in (background or folder / "background", folder / "cohort", folder / "enroll", folder / "test"):
        assert_kaldi_accepts(directory)
    parts = [word for role in ("cohort", "enroll", "test", "trials") for word in (f"--{role}", folder / role)]
    svnorm("validate-data --read-audio", *options, "--background", background or folder / "background", *parts)
