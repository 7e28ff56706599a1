"""Archives of models that record which models could not be enrolled."""

from collections.abc import Iterable

from svnorm.backends.base import Models
from svnorm.io.archive import Output, create_archive
from svnorm.io.models import put_models
from svnorm.io.no_speech import put_no_speech
from svnorm.tables.roster import Roster


def write_enrolled_models(output: Output, batches: Iterable[Models], no_speech: Roster) -> None:
    """Write models, with the roster of those that could not be made."""
    with create_archive(output, "models") as writer:
        put_models(writer, batches)
        put_no_speech(no_speech, writer)
