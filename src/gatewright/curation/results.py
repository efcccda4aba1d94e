"""What harvest, curate and promote return."""

from typing import Literal

from msgspec import Struct

from gatewright.runs.result import Result

Whereabouts = Literal["dataset", "queue", "rejected", "input"]


class HarvestResult(Result):
    read: int
    kept: int
    dropped: dict[str, int]
    """How many runs were left out, for each reason."""
    path: str | None
    """Where the candidate rows are, if any were kept."""
    unreadable: int
    """How many lines could not be read."""
    problems: list[str]


class Duplicate(Struct):
    """A case that was not queued, because it repeats another."""

    id: str
    of: str
    where: Whereabouts
    """Where the case that it repeats is."""


class CurateResult(Result):
    queued: int
    duplicates: int
    path: str
    """Where the queue's latest change is."""
    dropped: list[Duplicate]


class PromoteResult(Result):
    version: int | None
    added: int
    changed: int
    rows: int
    """How many cases the version has in all."""
    path: str
    warnings: list[str] = []
