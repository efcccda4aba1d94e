"""Scores of live runs, as Parquet by day. They hold no text of a conversation, and also say what has been scored."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from gatewright.monitoring.state import FileRange
from gatewright.runs import Finding, Status
from gatewright.store import Store
from gatewright.store.parquet import from_parquet, to_parquet

DAY = 86400
SAME_TRACE = 3600
"""Seconds by which the spans of one trace may start apart."""


class Score(Struct, kw_only=True, gc=False):
    trace_id: str
    time: float
    agent_version: str | None = None
    intent: str | None = None
    errored: bool = False
    incomplete: bool = False
    statuses: dict[str, Status] = {}
    findings: list[Finding] = []
    """Those that say more than their status."""
    conversation: str | None = None
    """A keyed hash of its id."""
    places: list[FileRange] = []


class _Key(Struct, gc=False):
    trace_id: str
    conversation: str | None


class _Turn(_Key):
    places: list[FileRange]


class Scores:
    def __init__(self, store: Store, folder: str) -> None:
        self._store, self._folder = store, f"{folder}/scores"
        self._listed: dict[str, list[str]] = {}
        self._hashes: dict[str, dict[str, Any]] = {}

    def parts(self, scores: Iterable[Score]) -> Iterator[tuple[str, bytes]]:
        """A file's name holds the times of its first and last run, so that most files need not be opened."""
        by_day = defaultdict(list)
        for score in scores:
            by_day[int(score.time // DAY)].append(score)
        for day, rows in by_day.items():
            first, last = (int(pick(row.time for row in rows)) for pick in (min, max))
            yield (
                f"{self._folder}/day={day_of(day * DAY)}/{first}-{last}-{os.urandom(6).hex()}.parquet",
                to_parquet(rows, Score),
            )

    def already(self, ids: Sequence[str], times: Sequence[float]) -> list[bool]:
        """Which of the traces have a score. Only scores from about the same time are read."""
        found = self._look_up("trace_id", ids, self._around(times, SAME_TRACE))
        return [any(hits) for hits in zip(*found.values(), strict=True)] if found else [False] * len(ids)

    def earlier_turns(self, conversations: set[str], times: Sequence[float]) -> dict[str, dict[str, list[FileRange]]]:
        """For each conversation, its traces that were scored within a day."""
        turns: dict[str, dict[str, list[FileRange]]] = defaultdict(dict)
        for key, hits in self._look_up("conversation", list(conversations), self._around(times, DAY)).items():
            for row in self._read(key, _Turn) if any(hits) else ():
                if row.conversation in conversations:
                    turns[row.conversation][row.trace_id] = row.places
        return turns

    def since(self, start: float) -> Iterator[Score]:
        for key in self._store.list(self._folder):
            if _span(key)[1] >= start:
                yield from (score for score in self._read(key, Score) if score.time >= start)

    def _look_up(self, column: str, values: Sequence[str], keys: list[str]) -> dict[str, list[bool]]:
        """For each file, which of the values its column has. Only the hashes of the files last asked for are kept."""
        import numpy as np

        known = self._hashes.get(column, {})
        for key in set(keys) - known.keys():
            known[key] = np.sort(np.array([hash(getattr(row, column)) for row in self._read(key, _Key)], np.int64))
        self._hashes[column] = known = {key: known[key] for key in keys}
        sought = np.array([hash(value) for value in values], np.int64)
        return {
            key: (have[np.searchsorted(have, sought) % len(have)] == sought).tolist() for key, have in known.items()
        }

    def _around(self, times: Sequence[float], margin: int) -> list[str]:
        slots = {int(time // margin) for time in times}
        days = {day_of((slot + side) * margin) for slot in slots for side in (-1, 0, 1)}
        for day in days - self._listed.keys():
            self._listed[day] = self._store.list(f"{self._folder}/day={day}")
        spans = ((key, *_span(key)) for day in sorted(days) for key in self._listed[day])
        return [
            key for key, first, last in spans if not slots.isdisjoint(range(first // margin - 1, last // margin + 2))
        ]

    def _read(self, key: str, kind: Any) -> list[Any]:
        return from_parquet(self._store.get(key) or b"", kind, self._store.locate(key))


def day_of(time: float) -> str:
    return f"{datetime.fromtimestamp(max(time, 0), UTC):%F}"


def _span(key: str) -> tuple[int, int]:
    first, last, _ = key.rpartition("/")[2].split("-")
    return int(first), int(last)


class Rates:
    """Counts of each status, by clause, agent version and intent."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[Any, ...]] = Counter()

    def add(self, score: Score) -> None:
        self._counts[score.agent_version, score.intent, *score.statuses.items()] += 1

    def rows(self) -> list[dict[str, Any]]:
        groups: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
        for (version, intent, *statuses), number in self._counts.items():
            for clause, status in statuses:
                groups[clause, version, intent][status] += number
        return [_row(key[0], key[1], key[2], groups[key]) for key in sorted(groups, key=str)]


def _row(clause: str, version: str | None, intent: str | None, counts: Counter[str]) -> dict[str, Any]:
    applied = counts.total() - counts["not_applicable"]
    rate = {"pass_rate": counts["pass"] / applied if applied else None, "applied": applied}
    return {"clause": clause, "agent_version": version, "intent": intent} | rate | dict(counts)
