"""The options that name the inputs of the cohort and normalization commands."""

from collections.abc import Callable
from typing import Any

import click

from svnorm.cli import options

_SEVERAL = {
    "targets": "The target models: an archive, or a list of ids.",
    "pool": "The cohort pool's models: an archive, or a list of ids.",
    "t-scores": "Cohort models on the test utterances.",
    "z-scores": "Target models on impostor utterances.",
    "zt-scores": "Cohort models on impostor utterances.",
    "enroll-scores": "Models on enrolment utterances, for the distances between models.",
    "cluster-scores": "Cluster representatives on the test utterances. [default: from the members' scores]",
}
_SINGLE = {
    "cohorts": "A cohort for each claimant: from select-cohorts, or lines of 'claimant member member ...'.",
    "clusters": "Speaker model clusters, from cluster-models.",
    "calibration": "For learned, from train-calibration. [default: cross-fitted on the labels of SCORES]",
    "model2spk": "Lines of 'model speaker', for text scores.",
    "utt2spk": "Lines of 'utterance speaker', for text scores.",
    "spk2gender": "Lines of 'speaker m|f', for models that carry no gender.",
    "utt2condition": "Lines of 'utterance label': Z moments per handset or channel.",
}


def input_options(*names: str) -> Callable[[Any], Any]:
    """Add these options to a command, which hands their values to `MethodFiles`."""

    def decorate(command: Any) -> Any:
        for name in reversed([*names, "model2spk", "utt2spk"]):
            description = f"{_SEVERAL[name]} Can be repeated." if name in _SEVERAL else _SINGLE[name]
            add = click.option(f"--{name}", type=options.INPUT, multiple=name in _SEVERAL, help=description)
            command = add(command)
        return command

    return decorate
