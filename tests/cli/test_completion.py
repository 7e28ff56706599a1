"""Shell completion and --help neither download, run user code, nor write."""

from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete

from svnorm.cli.main import svnorm as toolkit
from svnorm.io import hub
from tests.cli.command_tree import iter_commands
from tests.support import ROOT, spawn, svnorm

VALUES = {"--model": "hf://owner/models/tiny.onnx", "--method": "mine.py:rank", "--methods": "mine.py:rank"}


@pytest.fixture(autouse=True)
def assert_no_side_effects(here, monkeypatch):
    resolved_models = []
    monkeypatch.setattr(hub, "local_file", resolved_models.append)
    Path("mine.py").write_text("open('executed', 'w').close()\ndef rank(scores): return scores\n")
    Path("options").touch()

    def check():
        assert resolved_models == []
        assert {path.name for path in here.iterdir()} == {"mine.py", "options"}

    return check


def iter_command_lines():
    """Yield each command with the options whose conversion does work, on the command line and in a --config file."""
    for argv, command in iter_commands():
        names = {name for option in command.params if isinstance(option, click.Option) for name in option.opts}
        if "--config" in names:
            arguments = [f"{name}={value}" for name, value in VALUES.items() if name in names]
            Path("options").write_text("\n".join(arguments))
            yield from (list(argv), [*argv, *arguments], [*argv, "--config", "options"])


def test_completion_has_no_side_effects(assert_no_side_effects):
    completer = ShellComplete(toolkit, {}, "svnorm", "_SVNORM_COMPLETE")
    for argv in iter_command_lines():
        assert "--help" in [item.value for item in completer.get_completions(argv, "--h")]
    assert [item.value for item in completer.get_completions(["compare"], "--th")] == ["--threshold"]
    assert_no_side_effects()


def test_help_has_no_side_effects(assert_no_side_effects):
    for argv in iter_command_lines():
        assert svnorm(*argv, "--help").startswith("Usage: svnorm")
    assert_no_side_effects()


def test_make_venv_help_installs_nothing(here):
    script = here / "recipes/steps/make_venv.sh"
    script.parent.mkdir(parents=True)
    script.write_bytes((ROOT / "recipes/steps/make_venv.sh").read_bytes())
    assert "Usage: make_venv.sh" in spawn("bash", script, "--help").stdout
    assert not (here / ".venv").exists()
