"""Refuse a calibration whose recordings are not sorted by speaker."""

from collections.abc import Sequence
from pathlib import Path

from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.evaluation.calibration import Calibration
from svnorm.evaluation.metrics import DEFAULT_COSTS, evaluate
from svnorm.evaluation.training import Training

# The default model is known to hold on real corpora, so it gets the stricter limits.
MAX_EER_PERCENT, MAX_SHIPPED_EER_PERCENT = 40.0, 25.0
MAX_SHIPPED_FALSE_ACCEPT_RATE = 0.5
MAX_EER_PERCENT_WITHOUT_ACCEPTS = 30.0  # Below it, a fit that accepts no target only shows a weak system.


def check_speaker_labels(
    training: Training, calibration: Calibration, raw_scores: Sequence[Floats], audio_directory: Path
) -> None:
    """Raise InputError if the scores contradict the labels, as when the directories are days or devices.

    A fit to few trials can follow wrong labels, and a normalization can hide right ones. So the EER is the lowest of
    the previous calibration's and that of each subsystem's `raw_scores`.
    """
    is_target, threshold = training.systems[0].trials.labels, DEFAULT_COSTS.bayes_threshold
    previous_llrs = training.form.apply(training.inputs)
    eer_percent = min(evaluate(scores, is_target, DEFAULT_COSTS).eer_percent for scores in (previous_llrs, *raw_scores))
    accepted_count = int((previous_llrs[~is_target] >= threshold).sum())
    target_count, nontarget_count = int(is_target.sum()), int((~is_target).sum())
    misses_all = (calibration.apply(training.inputs)[is_target] < threshold).all()
    if training.adjusts and accepted_count > MAX_SHIPPED_FALSE_ACCEPT_RATE * nontarget_count:
        evidence = f"{accepted_count} of {nontarget_count} trials between different directories match"
    elif misses_all and (training.adjusts or eer_percent > MAX_EER_PERCENT_WITHOUT_ACCEPTS):
        evidence = f"the EER is {eer_percent:.0f}%, and the fit would miss {target_count} of {target_count} targets"
    elif eer_percent > (MAX_SHIPPED_EER_PERCENT if training.adjusts else MAX_EER_PERCENT):
        evidence = f"the EER is {eer_percent:.0f}%"
    else:
        return
    raise InputError(
        f"{audio_directory} does not seem to be sorted by speaker: {evidence}. Each directory directly under it must "
        "hold one speaker, and each speaker must have one directory. Days or devices go below that, as in "
        "alice/monday/take1.wav. The calibration was not changed."
    )
