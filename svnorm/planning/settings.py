"""What a recipe's options say about its methods. Each field is an option of plan-methods."""

from dataclasses import dataclass

from svnorm.errors import InputError
from svnorm.methods.method import Method


@dataclass(frozen=True)
class Settings:
    back_end: str
    cohort_size: int | None
    z_cohort_size: int | None
    num_clusters: int | None
    top: int | None
    embedding_top: int | None
    paper_delta: float | None
    fewest_models: int | None
    paper_clusters: bool
    same_gender: bool
    skip_missing: bool
    sweep: bool
    sweep_sizes: str
    max_cells: int | None
    per_utterance: bool
    conditions: bool
    neural: bool
    speakers: str | None
    channel: int | None

    def size_of(self, method: Method) -> int:
        size = (method.own_cohort_size and self.z_cohort_size) or self.cohort_size
        return required(size, "cohort-size", method.name)


def required(value: int | None, option: str, user: str) -> int:
    if value is None:
        raise InputError(f"{user} needs --{option}")
    return value


def option(name: str, value: object) -> list[str]:
    """As words of a command: none for None or False, and a lone switch for True."""
    if value is None or value is False:
        return []
    return [f"--{name}"] if value is True else [f"--{name}", str(value)]
