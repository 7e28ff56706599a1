"""Arguments whose meaning is unclear are refused, and never resolved silently."""

from pathlib import Path

import click
import numpy as np
import pytest

from svnorm.io.ark_writing import kaldi_text
from svnorm.io.plda import read_plda
from tests.cli.command_tree import iter_commands
from tests.support import refusal, svnorm

pytestmark = pytest.mark.usefixtures("here")


def build_conflicting_arguments(option):
    name = option.opts[0]
    if option.is_flag:
        return [name, *(option.secondary_opts or [f"{name}=false"])]
    if isinstance(option.type, click.types.FloatParamType) and getattr(option.type, "max", None) == 1:
        return [name, "0.25", f"{name}=0.5"]
    return [name, "2", f"{name}=3"]


def test_every_single_valued_option_refuses_two_values():
    checked_count = 0
    for argv, command in iter_commands():
        for option in command.params:
            if isinstance(option, click.Option) and not option.multiple and option.name != "help":
                assert "conflicts with" in refusal(*argv, *build_conflicting_arguments(option), status=2), (
                    argv,
                    option,
                )
                checked_count += 1
    assert checked_count > 300


@pytest.fixture
def embeddings():
    np.savez("vectors.npz", a=[1.0, 2.0, 3.0])
    svnorm("import-embeddings vectors.npz vectors.h5")


def test_equal_values_may_be_repeated():
    svnorm("run-jobs --num-threads 1 --num-threads=01 --slurm=false --slurm=False --mem 1G --mem=1G log echo done")
    assert "\ndone\n" in Path("log").read_text()


def test_option_value_is_not_scanned_as_an_option():
    svnorm("run-jobs --mem --slurm=true log echo done")
    assert "\ndone\n" in Path("log").read_text()


def test_config_file_refuses_two_values_but_command_line_overrides_it():
    Path("options").write_text("--num-threads=1\n--num-threads=2\n")
    assert "options, line 2: --num-threads=2 conflicts with" in refusal("run-jobs --config options log true")
    Path("options").write_text("--num-threads=2\n")
    svnorm("run-jobs --config options --num-threads 1 log true")
    assert "threads=1" in Path("log").read_text()


@pytest.mark.parametrize(
    "specifier",
    ["scp,ark:a.scp,a.ark", "scp,t,ark:a,b", "ark,scp:a.scp,a.ark", "ark,scp:a.ark,", "ark,txt:a", "ark,t,b:a"],
)
def test_unclear_output_specifier_is_refused(here, embeddings, specifier):
    before = set(here.iterdir())
    assert "Invalid value" in refusal("export-embeddings vectors.h5", specifier, status=2)
    assert set(here.iterdir()) == before


def test_plda_transform_needs_the_input_dimension():
    matrix = np.arange(6.0).reshape(2, 3)
    Path("transform.mat").write_text(kaldi_text(matrix))
    Path("plda").write_text(f"<Plda> {''.join(map(kaldi_text, (np.zeros(2), np.eye(2), np.ones(2))))}</Plda> ")
    assert "--input-dim" in refusal("import-plda --transform transform.mat plda out.h5")
    assert "from 4 dimensions" in refusal("import-plda --transform transform.mat --input-dim 4 plda out.h5")
    assert "--input-dim is 3" in refusal("import-plda --input-dim 3 plda out.h5")

    for input_dim, expected_offset in ((3, [0, 0]), (2, matrix[:, 2])):
        svnorm(f"import-plda --transform transform.mat --input-dim {input_dim} plda {input_dim}.h5")
        plda = read_plda(Path(f"{input_dim}.h5"))
        np.testing.assert_array_equal(plda.projection, matrix[:, :input_dim])
        np.testing.assert_array_equal(plda.offset, expected_offset)
