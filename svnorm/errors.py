"""The one error that users are meant to see."""

from collections.abc import Sequence


class InputError(ValueError):
    """Bad input. The message names the file, the line or id, and the fix."""


def some(names: Sequence[str], most: int = 3) -> str:
    """The first few names, quoted, for a message."""
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
