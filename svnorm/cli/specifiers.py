"""Kaldi's ways of naming an output: `ark:FILE`, `ark,t:-`, `ark,scp:A,B` and `ark:| COMMAND`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from svnorm.cli.options import OutputPath, split_specifier
from svnorm.errors import InputError

if TYPE_CHECKING:
    from svnorm.io.archive import Output
    from svnorm.io.ark_writing import ArkTarget

_OUTPUT_FLAGS = ("ark", "scp", "t", "b", "f", "nf", "p")


class ArkOutput(OutputPath):
    def __init__(self) -> None:
        from svnorm.io.overwriting import ARK

        super().__init__(ARK)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        flags, name = split_specifier(str(value))
        name, _, script = name.partition(",") if "scp" in flags else (name, "", "")
        if not set(flags) <= set(_OUTPUT_FLAGS) or {"t", "b"} <= set(flags):
            self.fail(f"{value}: the flags are {', '.join(_OUTPUT_FLAGS)}, with only one of t and b", param, ctx)
        if "scp" in flags:
            if not ("ark" in flags and name and script):
                self.fail("an scp needs its ark, as in ark,scp:vectors.ark,vectors.scp", param, ctx)
            if flags.index("scp") < flags.index("ark") or name.endswith(".scp") or script.endswith(".ark"):
                self.fail(f"{value}: the ark comes before the scp, as in ark,scp:vectors.ark,vectors.scp", param, ctx)
        command = name[1:] if flags and name.startswith("|") else ""
        if ctx:
            ctx.meta["ark"] = {"as_text": "t" in flags, "script": Path(script) if script else None, "command": command}
        return Path("-") if command else click.Path.convert(self, name, param, ctx)


def ark_target(output: "Output", allow_commands: bool) -> "ArkTarget":
    from svnorm.io.ark_writing import ArkTarget

    meta = click.get_current_context().meta
    if meta["ark"]["command"] and not allow_commands:
        raise InputError("the output is a shell command. If you mean it, give --allow-commands.")
    return ArkTarget(output.path, output.approve, meta.get("overwrite", False), **meta["ark"])
