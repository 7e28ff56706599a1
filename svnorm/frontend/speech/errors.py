"""The error for a recording that is intact but gives no features."""

from svnorm.errors import InputError


class NoSpeechError(InputError):
    """The audio was decoded, but it is silent, too short for a frame, or has no speech."""
