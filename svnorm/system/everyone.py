"""All the speakers of a folder, whom the folder recipe enrols under their folders' names."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from svnorm.corpora.earlier_split import path_from_speaker
from svnorm.errors import InputError
from svnorm.io.datadir import DataDir
from svnorm.io.ownership import checksum
from svnorm.parallel import map_in_order
from svnorm.system.extracting import take_of
from svnorm.system.recordings import enrolment_speech, listen
from svnorm.system.registering import new_speaker
from svnorm.system.snapshot import Snapshot
from svnorm.system.speakers import Speaker
from svnorm.tables.roster import digest

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Everyone:
    data: DataDir  # from prepare-data folder
    channel: int | None
    threads: int

    @cached_property
    def id(self) -> str:
        listed = [(who, [checksum(str(path)) for path in paths]) for who, paths in self._recordings.items()]
        return f"{digest(repr((listed, self.channel))):016x}"

    def speakers(self, system: Snapshot) -> Iterator[Speaker]:
        """The recipe has already refused, or was told to skip, whatever cannot be used."""

        def enrolled(who: tuple[str, str]) -> Speaker | None:
            heard = []
            for path in self._recordings[who]:
                with suppress(InputError):
                    heard.append(listen(str(path), path, self.channel, system.speech_rules))
            try:
                system.speaker_path(who[0])
                takes = [take_of(system, one) for one in enrolment_speech(heard, system.speech_rules)]
                if not takes:
                    raise InputError("none of the recordings can be read")
            except InputError as error:
                log.warning("%r is not enrolled: %s", who[0], error)
                return None
            return replace(new_speaker(system, *who, takes), from_recipe=True)

        return filter(None, map_in_order(enrolled, self._recordings, self.threads))

    @cached_property
    def _recordings(self) -> dict[tuple[str, str], list[Path]]:
        """By the name of the folder, and by the speaker's id in the recipe's lists."""
        found: dict[tuple[str, str], list[Path]] = {}
        for utterance, speaker in sorted(self.data.utt2spk.items()):
            path = Path(self.data.wav_scp[utterance])
            found.setdefault((path_from_speaker(utterance, path).partition("/")[0], speaker), []).append(path)
        return found
