"""Archives of cohort moments."""

from dataclasses import fields
from pathlib import Path

from svnorm.io.archive import Archive, Output, create_archive
from svnorm.norm.moments import Moments, StoredMoments


def read_moments(path: Path) -> StoredMoments:
    archive = Archive(path, "moments")
    moments = Moments(*(archive.read(field.name) for field in fields(Moments)))
    per, top, space = (archive.details[name] for name in ("per", "top", "space"))
    return StoredMoments(per, archive.roster("subjects"), archive.roster("cohort"), moments, top, space, str(path))


def write_moments(output: Output, stored: StoredMoments) -> None:
    with create_archive(output, "moments") as writer:
        writer.put_roster("subjects", stored.subjects, split_by_shards=True)
        writer.put_roster("cohort", stored.candidates)
        for name, column in vars(stored.moments).items():
            writer.append(name, column)
        writer.details.update(per=stored.per, top=stored.top, space=stored.space)
