"""Writing a corpus's data directories and trials."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from svnorm.corpora.prepared import describe
from svnorm.errors import InputError
from svnorm.io.datadir import FILE_NAMES, DataDir
from svnorm.io.datadir_text import data_dir_texts
from svnorm.io.lists import format_list
from svnorm.io.overwriting import Call, check_not_input, guard_data_dir
from svnorm.io.ownership import is_in_recipe, write_files
from svnorm.tables.trials import Trials

log = logging.getLogger(__name__)


def write_corpus(
    folder: Path, corpus: Mapping[str, DataDir | Trials], inputs: Sequence[Path] = (), call: Call | None = None
) -> None:
    """Write every part, or none if one is of no use or would destroy something.

    `call` is the command, if the parts are made from other data directories and the output may be a forgotten one.
    """
    contents = check_corpus(folder, corpus, inputs, call)
    write_files(contents, call.line if call and not is_in_recipe(folder) else "")
    for name, part in corpus.items():
        log.info("%s: %s", folder / name, describe(part))


def check_corpus(
    folder: Path, corpus: Mapping[str, DataDir | Trials], inputs: Sequence[Path] = (), call: Call | None = None
) -> dict[Path, bytes | None]:
    """Refuse a corpus that cannot be written.

    Returns the content of each file, with None for the lists that must not be there.
    """
    contents: dict[Path, bytes | None] = {}
    for name, part in corpus.items():
        path = folder / name
        check_not_input(path, [given.stat() for given in inputs if given.exists()])
        if isinstance(part, DataDir):
            if not part.utt2spk:
                raise InputError(f"{path} would be empty. Is the input complete?")
            lists = _lists_of(path, part)
            guard_data_dir(path, lists, call)
            contents |= lists
        elif part.labels.all() or not part.labels.any():
            raise InputError(f"{path} would have {describe(part)}, and needs both kinds. Is the key the right one?")
        elif path.is_dir():
            raise InputError(f"the output {path} is a folder. Write to another folder.")
        else:
            contents[path] = "".join(format_list(part, None, with_labels=True)).encode()
    return contents


def _lists_of(directory: Path, data: DataDir) -> dict[Path, bytes | None]:
    absent = {directory / f"{name}{suffix}": None for name in FILE_NAMES for suffix in ("", ".gz")}
    return {**absent, **{directory / name: text.encode() for name, text in data_dir_texts(data).items()}}
