"""Record which speaker files exist, so that a deleted or truncated one is noticed.

A writer adds an entry after writing the file, and drops it before deleting the file. So at every instant each entry
has its file. A file without an entry is still an enrolled speaker, and the next change of speakers records it.
"""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Register:
    """Both mappings are by file name."""

    names: dict[str, str]
    sizes: dict[str, int]


def read_register(path: Path) -> Register:
    """Read the register. One that is absent or damaged is empty, since the speaker files are the record."""
    try:
        columns = json.loads(path.read_bytes())
        names, sizes = (dict(zip(columns["files"], columns[key], strict=True)) for key in ("names", "sizes"))
    except FileNotFoundError:
        return Register({}, {})
    except (ValueError, LookupError, TypeError):
        log.warning("%s is damaged, so a deleted speaker file goes unnoticed. The next enrollment repairs it.", path)
        return Register({}, {})
    return Register(names, sizes)


def write_register(path: Path, register: Register) -> None:
    files = list(register.names)
    columns = {
        "files": files,
        "names": list(register.names.values()),
        "sizes": [register.sizes[file] for file in files],
    }
    path.write_text(json.dumps(columns) + "\n", encoding="ascii")
