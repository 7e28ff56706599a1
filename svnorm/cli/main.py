"""The `svnorm` executable. It imports only the command that is asked for."""

import gc
import importlib
import io
import os
import signal
import sys
from typing import Any, NoReturn

import click

from svnorm import __version__
from svnorm.errors import InputError

FOR_RECIPES = "For recipes"  # a section that --help leaves out

# A command `a-b` is the function `a_b` of the module `svnorm.cli.a_b`.
COMMANDS = {
    "Data": {
        "prepare-data": "Turn a corpus into data directories and trials.",
        "validate-data": "Report every problem of data directories and trials.",
        "subset-data": "Take some speakers, or one gender, of a data directory.",
        "extract-feats": "Compute features from audio.",
        "extract-embeddings": "Compute neural embeddings from audio.",
        "fetch-model": "Store a neural model, checked, as an archive.",
        "import-feats": "Read features from Kaldi arks.",
        "export-feats": "Write features as a Kaldi ark.",
        "export-embeddings": "Write embeddings as a Kaldi ark.",
        "import-embeddings": "Read embeddings from ark, scp, npz or HDF5.",
    },
    "Models and scores": {
        "train-ubm": "Train a universal background model.",
        "acc-ubm-stats": "Gather the statistics of one EM pass.",
        "update-ubm": "Finish an EM pass from its statistics.",
        "map-adapt": "Make speaker models from features.",
        "train-plda": "Train a PLDA back end on embeddings.",
        "adapt-plda": "Adapt a PLDA to unlabelled embeddings.",
        "import-plda": "Read a Kaldi PLDA back end.",
        "enroll-embeddings": "Make speaker models from embeddings.",
        "train-whitening": "Learn which supervector directions to discount.",
        "extract-supervectors": "Turn features into embeddings.",
        "score-trials": "Score models on utterances.",
    },
    "Cohorts and normalization": {
        "list-methods": "Show every method, and what it needs.",
        "cluster-models": "Group speaker models into clusters.",
        "make-representatives": "Make a model for each cluster.",
        "select-cohorts": "Choose a cohort for each target model.",
        "list-pairs": "List the cohort scores that some trials need.",
        "normalize-scores": "Normalize scores against a cohort.",
        "tune-delta": "Apply delta-norm with a cross-fitted offset.",
    },
    "Evaluation": {
        "compute-eer": "Compute EER, detection cost and Cllr.",
        "train-calibration": "Learn to turn scores into log-likelihood ratios.",
        "apply-calibration": "Calibrate or fuse scores.",
        "report": "Compare systems in a table and an HTML page.",
    },
    "Decisions": {
        "compare": "Decide whether two recordings are one speaker.",
        "new-system": "Start a system folder, with nothing to train.",
        "adapt-system": "Give a system unlabelled recordings from where it is used.",
        "make-system": "Gather trained parts into a system folder.",
        "enroll": "Add a speaker to a system.",
        "list-speakers": "Print who is enrolled in a system.",
        "remove-speaker": "Delete a speaker from a system.",
        "set-threshold": "Set a system's threshold by costs or a false-accept rate.",
        "calibrate-system": "Calibrate a system on labelled recordings of your own.",
        "verify": "Decide whether a recording is a given speaker.",
        "identify": "Find the speakers that best match a recording.",
        "cluster-speakers": "Cluster a system's speakers for faster identification.",
    },
    "Archives and jobs": {
        "info": "Show what an archive holds and how it was made.",
        "dump": "Print an archive as text.",
        "copy-list": "Convert a trial or score list.",
        "merge-archives": "Join the shards of a job.",
        "recipe": "Run a recipe.",
        "run-jobs": "Run a job array, here or on Slurm.",
        "completion": "Print a shell completion script.",
    },
    FOR_RECIPES: {
        "import-scores": "Read another system's scores, with their speakers.",
        "list-needed": "List the pairs that another system has yet to score.",
        "plan-methods": "Print the commands that some methods need.",
        "find-stale": "Say which of many commands' outputs are out of date.",
        "wait-for-outputs": "Wait until the outputs of finished jobs are visible on this host.",
        "fit-settings": "Choose a sample rate and sizes that suit the data.",
        "sweep": "Measure methods over cohort sizes and cluster shares.",
        "lock-folder": "Claim or release an experiment folder.",
        "own-files": "Record or clear a recipe's own files.",
    },
}


class Toolkit(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"svnorm.cli.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            if title == FOR_RECIPES:
                continue
            with formatter.section(title):
                formatter.write_dl(list(section.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        summaries = {name: summary for section in COMMANDS.values() for name, summary in section.items()}
        return [CompletionItem(name, help=summaries[name]) for name in summaries if name.startswith(incomplete)]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(f"out of memory. Use --shard, or a smaller input. {error}") from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from error


@click.group(cls=Toolkit, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="svnorm")
@click.option("--reuse", is_flag=True, help="Do nothing if the output archive is up to date.")
@click.option("--check", is_flag=True, help="Only exit 0 if the output archive is up to date, or else 3.")
def svnorm(reuse: bool, check: bool) -> None:
    """Speaker verification and cohort score normalization.

    Start with `svnorm compare` or `svnorm recipe demo`. `svnorm COMMAND --help` explains a command.
    """


def run() -> NoReturn:
    # svnorm's own threads divide the work, so that results do not depend on how many there are.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    # Collecting during the imports, and tearing them down at exit, would take a third of a short command.
    gc.set_threshold(200_000, 50, 100)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    status = 0
    try:
        svnorm(prog_name="svnorm")
    except SystemExit as exit_request:
        status = int(exit_request.code or 0)
    try:
        sys.stdout.flush()
    except OSError as error:
        status = status or 1
        if not isinstance(error, BrokenPipeError):
            click.echo(f"Error: cannot write to standard output: {error.strerror}", err=True)
    sys.stderr.flush()
    os._exit(status)
