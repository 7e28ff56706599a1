"""The options of Kaldi's compute-mfcc-feats, so that extract-feats reads a Kaldi mfcc.conf with Kaldi's meanings."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from svnorm.cli.assignments import Assignment, DialectOption, find_option
from svnorm.errors import InputError

KALDI, SVNORM = "kaldi", "svnorm"
DIALECT_OPTION = "--config-dialect"

# Each option that svnorm lacks, the values that say what svnorm does anyway, and what it does.
_LACKING: dict[str, tuple[tuple[bool | float | str, ...], str]] = {
    "snip_edges": ((True,), "frames lie wholly inside the recording"),
    "dither": ((0,), "there is no dither"),
    "window_type": (("hamming",), "the window is Hamming's"),
    "blackman_coeff": ((), "the window is Hamming's"),
    "remove_dc_offset": ((False,), "pre-emphasis and the mel bank deal with any offset"),
    "raw_energy": ((False,), "the energy is that of the windowed frame"),
    "energy_floor": ((0,), "the energy's floor is fixed"),
    "round_to_power_of_two": ((True,), "the FFT's size is a power of two"),
    "htk_compat": ((False,), "the order of the coefficients is fixed"),
    "subtract_mean": ((), "--norm-means decides that"),
    "allow_downsample": ((True,), "audio is always resampled"),
    "allow_upsample": ((), "audio is resampled unless it lacks part of the mel bank"),
    "min_duration": ((0,), "a recording needs only some speech"),
    "output_format": (("kaldi",), "the output is an archive, which export-feats converts to an ark"),
    "write_utt2dur": ((), "no durations are written"),
    "vtln_warp": ((1,), "there is no VTLN"),
    **dict.fromkeys(["vtln_low", "vtln_high", "vtln_map", "utt2spk"], ((), "there is no VTLN")),
}
# These affect only Kaldi's logging and memory use.
_IGNORED = ("debug_mel", "max_feature_vectors", "print_args", "verbose")
_KALDI_ONLY = {*_LACKING, *_IGNORED}

# The options that both programs have. The first have the same meaning and default in both.
_EQUIVALENT = {"--frame-length", "--frame-shift", "--preemphasis-coefficient", "--cepstral-lifter", "--use-energy"}
_KALDI_DEFAULTS = {
    "--sample-frequency": "16000",
    "--num-mel-bins": "23",
    "--low-freq": "20",
    "--high-freq": "0",
    "--num-ceps": "13",
}
# What to add to Kaldi's value: its channels count from 0, and its cepstra include c0.
_OFFSETS = {"--channel": 1, "--num-ceps": -1}
_SHARED = {*_EQUIVALENT, *_KALDI_DEFAULTS, *_OFFSETS}
# Kaldi's defaults that svnorm cannot follow. Assigning them produces their warnings.
_UNSUPPORTED_DEFAULTS = {
    "--window-type": "povey",
    "--dither": "1",
    "--remove-dc-offset": "true",
    "--raw-energy": "true",
}
_KALDI_FILE_NAMES = ("mfcc.conf", "mfcc_hires.conf")  # as in Kaldi's recipes
_KALDI_BOOLEANS = {"": True, "true": True, "t": True, "false": False, "f": False}

log = logging.getLogger(__name__)


def kaldi_options(command: Callable[..., None]) -> Callable[..., None]:
    for name in (*_LACKING, *_IGNORED):
        command = click.option(f"--{name.replace('_', '-')}", hidden=True)(command)
    return click.option(
        DIALECT_OPTION,
        cls=DialectOption,
        translate=_translate_config,
        type=click.Choice([KALDI, SVNORM]),
        help="Whose meanings and defaults the --config file has. It can be a line of that file. [default: detected]",
    )(command)


def without_kaldi_options(chosen: dict[str, Any]) -> dict[str, Any]:
    for message in click.get_current_context().meta.get("dialect_warnings", ()):
        log.warning("%s", message)
    for name, (honoured, instead) in _LACKING.items():
        if chosen[name] is not None and _parse_kaldi_value(chosen[name]) not in honoured:
            log.warning("--%s=%s is not honoured: %s", name.replace("_", "-"), chosen[name], instead)
    settings = {name: value for name, value in chosen.items() if name not in _KALDI_ONLY}
    bins = settings["num_mel_bins"]
    if settings["num_ceps"] == bins:
        log.warning("--num-ceps=%d counts c0, as Kaldi does. svnorm keeps c1 to c%d, and any energy.", bins, bins - 1)
        settings["num_ceps"] -= 1
    return settings


def _parse_kaldi_value(text: str) -> bool | float | str:
    with suppress(ValueError):
        return float(text)
    return _KALDI_BOOLEANS.get(text.lower(), text.lower())


def _translate_config(
    ctx: click.Context, path: Path, assignments: Sequence[Assignment], command_line: Sequence[Assignment]
) -> list[Assignment]:
    """Return the assignments of the file `path` in svnorm's dialect. The command line is always in that dialect."""
    declarations = [entry for entry in (*assignments, *command_line) if entry.name == DIALECT_OPTION]
    warnings: list[str] = ctx.meta.setdefault("dialect_warnings", [])
    if declarations:
        dialect = declarations[-1].convert_text(ctx)
    else:
        dialect = _detect_dialect(path, assignments, command_line, warnings)
    if dialect == SVNORM:
        return list(assignments)
    warnings.append(
        f"{path} is read in Kaldi's dialect, with its defaults: --channel counts from 0, and --num-ceps counts c0. "
        "svnorm never keeps c0, so with --use-energy=false there is one coefficient fewer."
    )
    return _translate_from_kaldi(ctx, path, assignments)


def _detect_dialect(
    path: Path, entries: Sequence[Assignment], command_line: Sequence[Assignment], warnings: list[str]
) -> str:
    """Raise `InputError` if the file may be in either dialect, and the features depend on which."""
    names = {entry.name for entry in entries}
    has_kaldi_syntax = _has_kaldi_syntax(entries)
    has_svnorm_syntax = any(entry.name not in _SHARED and entry.parameter not in _KALDI_ONLY for entry in entries)
    if has_kaldi_syntax != has_svnorm_syntax:
        return KALDI if has_kaldi_syntax else SVNORM
    if not has_svnorm_syntax and path.name in _KALDI_FILE_NAMES:
        return KALDI
    differing = (_KALDI_DEFAULTS.keys() - names) | (_OFFSETS.keys() & names)
    differing -= {entry.name for entry in command_line}
    if not differing:
        return SVNORM
    problem = f"the meaning or default of {', '.join(sorted(differing))} differs between Kaldi's dialect and svnorm's"
    remedy = f"Add the line {DIALECT_OPTION}={KALDI} or {DIALECT_OPTION}={SVNORM}."
    has_kaldi_name = any(word in path.name.lower() for word in ("mfcc", KALDI))
    if has_kaldi_syntax or has_kaldi_name or "--channel" in differing:
        raise InputError(f"the dialect of {path} is ambiguous, and {problem}. {remedy}")
    warnings.append(f"{path} is read in svnorm's dialect, and {problem}. {remedy}")
    return SVNORM


def _has_kaldi_syntax(entries: Sequence[Assignment]) -> bool:
    """Whether there is an option that only Kaldi has, or a value that is in range only for Kaldi."""
    texts = {entry.name: entry.text for entry in entries}
    return (
        any(entry.parameter in _KALDI_ONLY for entry in entries)
        or texts.get("--channel") in ("-1", "0")
        or ("--num-ceps" in texts and texts["--num-ceps"] == texts.get("--num-mel-bins"))
    )


def _translate_from_kaldi(ctx: click.Context, path: Path, entries: Sequence[Assignment]) -> list[Assignment]:
    names = {entry.name for entry in entries}
    defaults = [
        Assignment(option, name, text, f"{path}, by Kaldi's default")
        for name, text in (_KALDI_DEFAULTS | _UNSUPPORTED_DEFAULTS).items()
        if name not in names and (option := find_option(ctx, name))
    ]
    translated = []
    for entry in (*defaults, *entries):
        text = entry.text.partition("#")[0]  # Kaldi needs no space before a comment.
        value = _parse_kaldi_value(text)
        if entry.name == "--channel" and value == -1:  # No channel is selected.
            continue
        if entry.name in (*_OFFSETS, "--sample-frequency") and isinstance(value, float) and value.is_integer():
            text = str(int(value) + _OFFSETS.get(entry.name, 0))
        translated.append(replace(entry, text=text))
    return translated
