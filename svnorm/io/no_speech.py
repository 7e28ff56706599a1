"""The optional roster `no_speech` of features, embeddings and models: the ids that have no data for lack of speech."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from svnorm.errors import InputError, some
from svnorm.io.archive import Archive, ArchiveWriter, kind_of
from svnorm.tables.roster import Roster

NO_SPEECH = "no_speech"
# A shard sees only part of a data directory, so it records the whole directory's limit under this key of its details.
LIMIT_KEY = "no_speech_limit"
MAX_NO_SPEECH_PERCENT = 10  # More suggests a wrong channel or the wrong files.


def compute_no_speech_limit(utterance_count: int) -> int:
    """Return how many utterances may lack speech. One always may, unless it is the only one."""
    return min(max(utterance_count * MAX_NO_SPEECH_PERCENT // 100, 1), utterance_count - 1)


def check_no_speech_limit(ids: Sequence[str], limit: int, listing: str = "") -> None:
    if len(ids) > limit:
        raise InputError(
            f"{len(ids)} utterances hold no speech, and the limit for their data directory is {limit} "
            f"({MAX_NO_SPEECH_PERCENT}%, or one):{listing or ' ' + some(ids, 20) + '.'}\n"
            "Check the files and --channel, or give --skip-bad to go on. Their trials then count as rejections."
        )


def put_no_speech(roster: Roster, writer: ArchiveWriter) -> None:
    if len(roster):
        writer.put_roster(NO_SPEECH, roster)


def read_no_speech(paths: Iterable[Path]) -> Roster:
    """Return the union of the files' rosters. A file that is no archive has none."""
    return collect_no_speech([Archive(path) for path in paths if kind_of(path)])


def collect_no_speech(archives: Iterable[Archive]) -> Roster:
    """Return the union of the archives' rosters. Raises `InputError` if the shards of a job exceed its limit."""
    rosters = [Roster.of([])]
    ids_by_job: dict[str, list[str]] = {}
    for archive in archives:
        if NO_SPEECH not in archive.file:  # Asking the archive itself would read all its ids a second time.
            continue
        rosters.append(archive.roster(NO_SPEECH))
        if LIMIT_KEY in archive.details:
            ids = ids_by_job.setdefault(archive.attributes["job_id"], [])
            ids.extend(rosters[-1].ids)
            check_no_speech_limit(ids, archive.details[LIMIT_KEY])
    return Roster.union(rosters, "utterance").sorted()
