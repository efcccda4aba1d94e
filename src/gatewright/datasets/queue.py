"""A dataset's review queue: a numbered log of changes, in which a case's last entry says how it stands.

A change is created only under the next number, so one that was made on a stale view loses, and is made again.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gatewright.datasets.versions import checked_name
from gatewright.errors import InputError, quoted, suggest
from gatewright.runs import Case
from gatewright.runs.replay import Observed
from gatewright.store import Store, keys
from gatewright.store.parquet import from_parquet, to_parquet

QueueStatus = Literal["waiting", "accepted", "rejected", "promoted"]
OPEN: tuple[QueueStatus, ...] = ("waiting", "accepted")
"""The states of a case that can still be promoted or rejected."""
MAX_IDS_TO_SUGGEST = 20


class Entry(Struct, kw_only=True, gc=False):
    """A queued case, as one change left it."""

    case: Case
    observed: Observed | None = None
    """What the agent did, for the curator to read. It is never taken as what is expected."""
    state: QueueStatus = "waiting"
    reviewer: str | None = None
    reason: str | None = None
    restores: int | None = None
    """The revision that an undo went back to."""
    revision: int = 0
    """The number of the change that wrote the entry."""


class Queue:
    """The cases that wait to enter one dataset, and the record of what was decided about each."""

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.folder = f"{keys.QUEUES}/{checked_name(name)}"
        self.log: list[Entry] = []
        """Every entry that has been read so far, oldest first."""
        self._revision = 0

    def entries(self, *states: QueueStatus) -> dict[str, Entry]:
        """Return each case as it stands now, by id. If states are given, only cases in one of them are returned."""
        self._read_new_changes()
        latest = {entry.case.id: entry for entry in self.log}
        return {case_id: entry for case_id, entry in latest.items() if not states or entry.state in states}

    def change(self, make: Callable[[dict[str, Entry]], Iterable[Entry]]) -> list[Entry]:
        """Add the entries that `make` gives for the queue as it stands. If another writer wins, it is asked again."""
        while True:
            entries = list(make(self.entries()))
            if not entries:
                return []
            revision = self._revision + 1
            entries = [replace(entry, revision=revision) for entry in entries]
            if self.store.create(self._key(revision), to_parquet(entries, Entry, {"time": datetime.now(UTC)})):
                return entries

    def choose(self, ids: Iterable[str] | None) -> list[Entry]:
        """Return the open entries with those ids, or all open entries if `ids` is None."""
        entries = self.entries(*OPEN)
        wanted = list(entries if ids is None else dict.fromkeys(ids))
        for case_id in wanted:
            if case_id not in entries:
                raise InputError(f"No case {quoted(case_id)} is waiting. {_suggest_id(case_id, list(entries))}")
        return [entries[case_id] for case_id in wanted]

    def mark(
        self, chosen: Iterable[Entry], state: QueueStatus, reviewer: str | None, reason: str | None
    ) -> list[Entry]:
        """Give the entries a state. One that has been edited since it was read is left as it is."""
        return self.change(
            lambda current: [
                replace(entry, state=state, reviewer=reviewer, reason=reason)
                for entry in chosen
                if entry.case.id in current and current[entry.case.id].revision == entry.revision
            ]
        )

    def location(self) -> str:
        """Return where the last change that was read is stored, or the queue's folder if there is none."""
        return self.store.locate(self._key(self._revision) if self._revision else self.folder)

    def _read_new_changes(self) -> None:
        while True:
            key = self._key(self._revision + 1)
            data = self.store.get(key)
            if data is None:
                return
            self.log += from_parquet(data, Entry, self.store.locate(key))
            self._revision += 1

    def _key(self, revision: int) -> str:
        return f"{self.folder}/{revision:06}.parquet"


def _suggest_id(case_id: str, ids: list[str]) -> str:
    """Offer the nearest id, or else list some. Ids come from cases, so they are quoted."""
    ids = ids[:MAX_IDS_TO_SUGGEST]
    if nearest := get_close_matches(case_id, ids, n=1):
        return f"Did you mean {quoted(nearest[0])}?"
    return suggest("", map(quoted, ids))  # No id is near the empty name, so all are listed.
