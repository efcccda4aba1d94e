"""A dataset's review queue: a numbered log of changes, in which a case's last entry says how it stands.

A change is created only under the next number, so one that was made on a stale view loses, and is made again.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gatewright.datasets.versions import checked_name
from gatewright.errors import InputError, suggest
from gatewright.runs import Case
from gatewright.runs.replay import Observed
from gatewright.store import Store, keys
from gatewright.store.parquet import from_parquet, to_parquet

QueueStatus = Literal["waiting", "accepted", "rejected", "promoted"]
OPEN: tuple[QueueStatus, ...] = ("waiting", "accepted")


class Entry(Struct, kw_only=True, gc=False):
    case: Case
    observed: Observed | None = None
    """What the agent did, for the curator to read. It is never taken as what is expected."""
    state: QueueStatus = "waiting"
    reviewer: str | None = None
    reason: str | None = None
    restores: int | None = None
    """The revision that an undo went back to."""
    revision: int = 0
    """The number of the change that wrote it."""


class Queue:
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.folder = store, f"{keys.QUEUES}/{checked_name(name)}"
        self.log: list[Entry] = []
        self._changes = 0

    def entries(self, *states: QueueStatus) -> dict[str, Entry]:
        """Each case as it stands now, by id."""
        while (data := self.store.get(key := self._key(self._changes + 1))) is not None:
            self.log += from_parquet(data, Entry, self.store.locate(key))
            self._changes += 1
        latest = {entry.case.id: entry for entry in self.log}
        return {case_id: entry for case_id, entry in latest.items() if not states or entry.state in states}

    def change(self, make: Callable[[dict[str, Entry]], Iterable[Entry]]) -> list[Entry]:
        """Add the entries that `make` gives for the queue as it stands."""
        while True:
            made = list(make(self.entries()))
            made = [replace(entry, revision=self._changes + 1) for entry in made]
            metadata = {"time": datetime.now(UTC)}
            if not made or self.store.create(self._key(self._changes + 1), to_parquet(made, Entry, metadata)):
                return made

    def choose(self, ids: Iterable[str] | None) -> list[Entry]:
        """The open entries with those ids, or all of them."""
        entries = self.entries(*OPEN)
        wanted = list(entries if ids is None else dict.fromkeys(ids))
        for case_id in wanted:
            if case_id not in entries:
                raise InputError(f"No case `{case_id}` is waiting. {suggest(case_id, list(entries)[:20])}")
        return [entries[case_id] for case_id in wanted]

    def mark(
        self, chosen: Iterable[Entry], state: QueueStatus, reviewer: str | None, reason: str | None
    ) -> list[Entry]:
        """Give the entries a state. One that has been edited since it was read is left as it is."""
        return self.change(
            lambda now: [
                replace(entry, state=state, reviewer=reviewer, reason=reason)
                for entry in chosen
                if entry.case.id in now and now[entry.case.id].revision == entry.revision
            ]
        )

    def location(self) -> str:
        return self.store.locate(self._key(self._changes) if self._changes else self.folder)

    def _key(self, number: int) -> str:
        return f"{self.folder}/{number:06}.parquet"
