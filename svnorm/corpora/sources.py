"""The audio behind a data directory's recordings."""

from dataclasses import dataclass
from pathlib import Path

from svnorm.io.audio import Audio, audio_path, is_command, read_source
from svnorm.io.datadir import DataDir


@dataclass(frozen=True)
class Sources:
    """How the user said wav.scp is to be read."""

    root: Path | None = None
    channel: int | None = None
    allow_commands: bool = False

    def file(self, data: DataDir, recording: str) -> Path | None:
        """None for a shell command. Recordings given as `wav.ark:offset` share one file."""
        source = data.wav_scp[recording]
        return None if is_command(source) else audio_path(source, self.root)

    def read(self, data: DataDir, recording: str, channel: int | None = None) -> Audio:
        """A whole recording. Give a segment's own channel, if it has one, as `channel`."""
        channel = channel or data.reco2channel.get(recording, self.channel)
        return read_source(data.wav_scp[recording], self.root, channel, self.allow_commands)
