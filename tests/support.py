"""Ways to call svnorm from a test."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from svnorm.cli.main import svnorm as toolkit

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"
MODEL = ROOT.parent / "shared" / "models" / "campplus.onnx"
os.environ["SVNORM_MODEL"] = "none"  # No test goes to the network for the default model.
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def invoke(*words):
    """Strings are split as a shell would split them; paths and numbers are single arguments."""
    arguments = [part for word in words for part in (shlex.split(word) if isinstance(word, str) else [str(word)])]
    return CliRunner().invoke(toolkit, arguments, catch_exceptions=False, prog_name="svnorm")


def svnorm(*words):
    """Run a command in this process, expect success, and return its standard output."""
    result = invoke(*words)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def refusal(*words, status=1):
    """Run a command in this process, expect it to be refused, and return its message."""
    result = invoke(*words)
    assert result.exit_code == status, result.output
    return result.stderr


def spawn(*arguments, status=0, **options):
    """Run a program, such as a recipe, with this environment's svnorm on the PATH."""
    options.setdefault("env", ENVIRONMENT)
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done
