"""The scores of live runs, as Parquet by day. They hold no text of a conversation, and show what has been scored."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from gatewright.runs import Finding, Status
from gatewright.store import Store
from gatewright.store.parquet import from_parquet, to_parquet, to_table
from gatewright.traces.sources.base import FileRange

if TYPE_CHECKING:
    import pyarrow as pa

DAY = 86400
SAME_TRACE = 3600
"""The seconds by which the spans of one trace may start apart."""


class Score(Struct, kw_only=True, gc=False):
    trace_id: str
    time: float
    agent_version: str | None = None
    intent: str | None = None
    errored: bool = False
    incomplete: bool = False
    statuses: dict[str, Status] = {}
    findings: list[Finding] = []
    """The findings that say more than their status."""
    conversation: str | None = None
    """A keyed hash of the conversation's id."""
    places: list[FileRange] = []
    run_key: str | None = None
    """What tells the run from others with the same trace id, where the trace id does not."""


class _Identity(Struct, gc=False):
    """The columns of a score that say which run it is of."""

    trace_id: str
    conversation: str | None
    run_key: str | None = None


class _Turn(_Identity):
    places: list[FileRange] = []


class _Text(Struct, gc=False):
    text: str | None


class Scores:
    def __init__(self, store: Store, folder: str) -> None:
        self._store, self._folder = store, f"{folder}/scores"
        self._files_by_day: dict[str, list[str]] = {}
        self._columns: dict[str, dict[str, pa.ChunkedArray]] = defaultdict(dict)
        """The run keys and the conversations of the files that were last searched for each."""

    def as_files(self, scores: Iterable[Score]) -> Iterator[tuple[str, bytes]]:
        """Yield a key and a file for each day. The key holds its time range, so that few files need opening."""
        by_day = defaultdict(list)
        for score in scores:
            by_day[int(score.time // DAY)].append(score)
        for day, rows in by_day.items():
            first, last = int(min(row.time for row in rows)), int(max(row.time for row in rows))
            name = f"{first}-{last}-{os.urandom(6).hex()}.parquet"
            yield f"{self._folder}/day={day_of(day * DAY)}/{name}", to_parquet(rows, Score)

    def already_scored(self, run_keys: Collection[str], times: Sequence[float]) -> set[str]:
        """Return those of the keys that have a score. Only scores from about the same times are read."""
        hits = self._search("run", run_keys, self._files_around(times, SAME_TRACE))
        return {run_key for in_file in hits.values() for run_key in in_file}

    def earlier_turns(
        self, conversations: Collection[str], times: Sequence[float]
    ) -> dict[str, dict[str, list[FileRange]]]:
        """Say where each conversation's runs that were scored within a day are, by run key."""
        turns: dict[str, dict[str, list[FileRange]]] = defaultdict(dict)
        for key, hits in self._search("conversation", conversations, self._files_around(times, DAY)).items():
            for row in from_parquet(self._read(key), _Turn, self._store.locate(key)) if hits else ():
                if row.conversation and row.conversation in conversations:
                    turns[row.conversation][row.run_key or row.trace_id] = row.places
        return turns

    def since(self, start: float) -> Iterator[Score]:
        for key in self._store.list(self._folder):
            if _time_range(key)[1] >= start:
                scores = from_parquet(self._read(key), Score, self._store.locate(key))
                yield from (score for score in scores if score.time >= start)

    def _search(self, column: str, values: Collection[str], keys: list[str]) -> dict[str, list[str]]:
        """List the values that each file's column has."""
        if not keys:
            return {}
        import pyarrow.compute as pc

        kept, sought = self._columns[column], _as_column(values)
        self._columns[column] = {key: kept[key] if key in kept else self._read_column(key, column) for key in keys}
        return {
            key: stored.filter(pc.is_in(stored, sought)).to_pylist() for key, stored in self._columns[column].items()
        }

    def _read_column(self, key: str, column: str) -> "pa.ChunkedArray":
        rows = from_parquet(self._read(key), _Identity, self._store.locate(key))
        return _as_column(row.conversation if column == "conversation" else row.run_key or row.trace_id for row in rows)

    def _files_around(self, times: Sequence[float], margin: int) -> list[str]:
        slots = {int(time // margin) for time in times}
        days = {day_of((slot + side) * margin) for slot in slots for side in (-1, 0, 1)}
        for day in days - self._files_by_day.keys():
            self._files_by_day[day] = self._store.list(f"{self._folder}/day={day}")
        ranges = ((key, *_time_range(key)) for day in sorted(days) for key in self._files_by_day[day])
        return [
            key for key, first, last in ranges if not slots.isdisjoint(range(first // margin - 1, last // margin + 2))
        ]

    def _read(self, key: str) -> bytes:
        return self._store.get(key) or b""


def day_of(time: float) -> str:
    return f"{datetime.fromtimestamp(max(time, 0), UTC):%F}"


def _time_range(key: str) -> tuple[int, int]:
    first, last, _ = key.rpartition("/")[2].split("-")
    return int(first), int(last)


def _as_column(values: Iterable[str | None]) -> "pa.ChunkedArray":
    """`pyarrow.array` would do the same, but it imports pandas, which takes longer than most passes."""
    return to_table([_Text(value) for value in values], _Text)["text"]
