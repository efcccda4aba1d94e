"""What harvest and watch need of a source of traces, and how a position in one is kept."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from gatewright.runs import Run
from gatewright.traces.reader import Trace, TraceBatch
from gatewright.traces.sources.files import OnProblem

FileRange = tuple[str, int, int | None, int]
"""Where a trace's spans are: a file's fingerprint, the first and last byte, and the line."""


class Mark(Struct):
    """How far a file has been read."""

    offset: int
    line: int
    tail: str
    """A digest of the bytes before the offset, which shows whether the file was written again."""
    stamp: str
    """The file's stamp when it was read to its end. It is empty while some of the file is unread."""


class Waiting(Struct):
    """A trace that is not yet whole, and so is read again by the next pass."""

    since: float
    """When the trace began to wait, in seconds since 1970."""
    places: list[FileRange]


class ReadPosition(Struct, kw_only=True):
    """How far a source has been read."""

    files: dict[str, Mark] = {}
    """The mark in each file, by the file's fingerprint."""
    ingested_until: float | None = None
    """The ingestion time up to which Application Insights has been read."""
    waiting: dict[str, Waiting] = {}
    """The traces to read again, by id."""


class TraceSource(Protocol):
    """A place that traces arrive in: files, or a service."""

    has_backlog: bool
    """The last `read_new` left some of what is new unread, so that memory stays flat."""

    def read_all(self, on_problem: OnProblem, *, since: datetime | None, last_read: datetime | None) -> Iterator[Run]:
        """Yield every run. A service is read back to `since`, or else far enough to leave no gap after `last_read`."""

    def read_new(self, position: ReadPosition, now: float) -> Iterator[TraceBatch]:
        """Yield the traces that are new or waiting, and move the position. A recorded run is a trace of its own."""

    def ranges_of(self, trace: Trace) -> list[FileRange]:
        """Say where a trace that was just read can be found again."""

    def read_again(self, wanted: Mapping[str, list[FileRange]], now: float) -> list[Trace]:
        """Read traces that were read before, by id, as far as they are still there."""

    def check(self) -> str:
        """Show, for `gatewright doctor`, that the source can be read."""
