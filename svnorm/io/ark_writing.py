"""Kaldi arks as output: binary or text, with an scp, or into a shell command."""

import struct
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svnorm.arrays import Floats
from svnorm.errors import InputError
from svnorm.io.arks import BINARY
from svnorm.io.atomic import Approval, is_stream, write_bytes, write_text
from svnorm.io.text import read_lines


@dataclass(frozen=True)
class ArkTarget:
    path: Path
    approve: Approval = None
    overwrite: bool = False
    as_text: bool = False
    script: Path | None = None
    command: str = ""


def write_ark(target: ArkTarget, entries: Iterable[tuple[str, Floats]]) -> None:
    _check_script(target)
    lines: list[str] = []

    def pieces() -> Iterator[bytes]:
        written = 0
        for key, values in entries:
            if len(key.split()) != 1:
                raise InputError(f"the id {key!r} holds white space, which a Kaldi ark cannot")
            head, body = f"{key} ".encode(), kaldi_text(values).encode() if target.as_text else _binary(values)
            if target.script:
                lines.append(f"{key} {target.path}:{written + len(head)}\n")
            written += len(head) + len(body)
            yield head + body

    if target.command:
        _feed(target.command, pieces())
    else:
        write_bytes(target.path, pieces(), target.approve)
    if target.script:
        write_text(target.script, lines)


def kaldi_text(values: Floats) -> str:
    """What follows an id and a space."""
    values = np.atleast_1d(values)
    if values.size == 0:
        return " [ ]\n"
    form = " ".join(["%.9g" if values.dtype.kind == "f" else "%s"] * values.shape[-1])
    rows = [form % tuple(row) for row in values.reshape(-1, values.shape[-1]).tolist()]
    if values.ndim == 1:
        return f" [ {rows[0]} ]\n"
    return " [\n  " + "\n  ".join(rows) + " ]\n"


def _binary(values: Floats) -> bytes:
    shape = b"".join(struct.pack("<bi", 4, size) for size in values.shape)
    return BINARY + (b"FV " if values.ndim == 1 else b"FM ") + shape + values.astype("<f4").tobytes()


def _check_script(target: ArkTarget) -> None:
    script = target.script
    if script is None:
        return
    if is_stream(target.path) or target.path.suffix == ".gz" or script.resolve() == target.path.resolve():
        raise InputError("an scp can point only into a plain file other than itself")
    is_there = script.is_file() and not is_stream(script) and not target.overwrite
    if is_there and not all(f" {target.path}:" in line for _, line in read_lines(script)):
        raise InputError(
            f"{script} does not point into {target.path}, and would be lost. To replace it, give --overwrite."
        )


def _feed(command: str, pieces: Iterable[bytes]) -> None:
    process = subprocess.Popen(["bash", "-o", "pipefail", "-c", command], stdin=subprocess.PIPE)
    assert process.stdin is not None
    with suppress(BrokenPipeError), process.stdin:  # Its status says whether it was right to stop reading.
        process.stdin.writelines(pieces)
    if process.wait():
        raise InputError(f"|{command} failed with status {process.returncode}")
