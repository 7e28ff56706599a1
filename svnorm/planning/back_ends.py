"""Describe the back end of an experiment's directory, for the rows of its report."""

from svnorm.evaluation.descriptions import describe_back_end
from svnorm.io.archive import Archive
from svnorm.methods.layout import Folder


def describe_models(directory: Folder) -> str:
    """Return the scoring of the directory's targets and, for embeddings, what extracted them."""
    details = Archive(directory["targets"]).details
    scoring = describe_back_end(details["back_end"])
    if "origin" not in details:
        return scoring
    if not details["origin"]:
        return f"{scoring} on imported embeddings"
    if details["origin"].startswith("whitening"):
        return f"{scoring} on GMM supervectors"
    return f"{scoring} on {'compensated ' if 'compensation' in details else ''}neural embeddings"
