"""The values of Kaldi's wav.scp: a path, `wav.ark:offset`, or a shell command that ends in `|`."""

import io
import os
import signal
import subprocess
from pathlib import Path

from svnorm.errors import InputError
from svnorm.io.audio.reading import Audio, decode_audio, read_audio, unreadable
from svnorm.io.audio.sound import read_at, size_of
from svnorm.io.text import ark_and_offset

_KILLED_BY_SIGPIPE = 128 + signal.SIGPIPE
_STATUS_MARK = "\nstatuses of the stages: "


def is_command(source: str) -> bool:
    return source.endswith("|")


def audio_path(source: str, root: Path | None) -> Path:
    """The file that a wav.scp value names."""
    return audio_place(source, root)[0]


def audio_place(source: str, root: Path | None) -> tuple[Path, int | None]:
    """The file that a wav.scp value names, and the offset if it has Kaldi's form `wav.ark:offset`."""
    unquoted = source[1:-1] if len(source) > 2 and source[0] == source[-1] == '"' else source
    path = (root or Path()) / unquoted
    ark, offset = ark_and_offset(unquoted)
    if offset is not None and not os.path.exists(path):
        return (root or Path()) / ark, offset
    return path, None


def read_source(source: str, root: Path | None, channel: int | None, allow_commands: bool) -> Audio:
    """Read a wav.scp value. Relative paths start at `root`, and commands run there."""
    if is_command(source):
        if not allow_commands:
            raise InputError(f"{source!r} is a shell command. If you trust this list, give --allow-commands.")
        return decode_audio(io.BytesIO(_output_of(source, root)), channel, source)
    path, offset = audio_place(source, root)
    if offset is None:
        return read_audio(path, channel)
    return decode_audio(io.BytesIO(_ark_entry(path, offset)), channel, f"{path}:{offset}")


def _ark_entry(path: Path, offset: int) -> bytes:
    """Read the audio file at `offset`: Kaldi's bare WAV, or kaldiio's entry of any format, as ESPnet writes."""
    try:
        with path.open("rb") as stream:
            available = size_of(stream) - offset
            head = read_at(stream, offset, 16) if available > 0 else b""
            if head[:4] in (b"RIFF", b"RIFX"):
                size = 8 + int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
                return read_at(stream, offset, min(size, available))
            if head.startswith(b"AUDIO") and len(head) > 5:
                header_length = 6 + head[5]  # A byte gives the width of the size field that follows it.
                size = int.from_bytes(head[6:header_length], "little")
                if header_length + size <= available:
                    return read_at(stream, offset + header_length, size)
    except OSError as error:
        raise unreadable(path, error) from None
    raise InputError(
        f"{path} has no WAV file at byte {offset}, nor a whole AUDIO entry: it is truncated, or the offset is wrong. "
        "Write the ark and its wav.scp again."
    )


def _output_of(source: str, directory: Path | None) -> bytes:
    # Bash itself gives the status of only one stage, and a SIGPIPE there would hide a failure before it.
    script = f'{source[:-1]}\nprintf %s "{_STATUS_MARK}${{PIPESTATUS[*]}}" >&2'
    command = ["bash", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, cwd=directory)
    messages, _, listed = done.stderr.decode(errors="replace").partition(_STATUS_MARK)
    statuses = [int(status) for status in listed.partition("\n")[0].split() if status.isdecimal()] or [done.returncode]
    failures = [status for status in statuses if status not in (0, _KILLED_BY_SIGPIPE)]
    # Python and ffmpeg ignore SIGPIPE, and fail with a message when the next stage stops reading.
    if failures and statuses[-1] == 0 and "Broken pipe" in messages:
        failures.pop()
    if failures:
        last_message = messages.strip().rpartition("\n")[2]
        raise InputError(f"{source} failed with status {failures[0]}: {last_message}")
    return done.stdout
