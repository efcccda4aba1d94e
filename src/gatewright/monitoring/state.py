"""What watch has done, as a chain of numbered states. Creating the next one is what makes a pass count.

A pass stages its parts, creates its state, and only then moves the parts into place. One that is killed before that
leaves nothing that counts, one that is killed after it is finished by the next, and of two at once one starts again.
"""

import os
import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatewright.errors import StoreError
from gatewright.store import Store
from gatewright.traces.sources.base import ReadPosition

FORMAT = 1
ABANDONED_SECONDS = 24 * 3600
"""A staged part of this age is from a pass that was killed, and is deleted."""


class Hour(Struct):
    """What the passes of one hour scored: for each clause, the runs that it applied to and those that failed."""

    start: float
    runs: int = 0
    clauses: dict[str, tuple[int, int]] = {}


class Incident(Struct):
    """A problem that has been alerted, and has not yet had its all-clear."""

    opened: float
    last: float
    """When the problem was last seen."""
    normal: tuple[int, int] | None = None
    """The clause's counts from before the incident, if the incident is a drop."""


class WatchState(ReadPosition, kw_only=True):
    """All that one pass hands on to the next."""

    format: int = FORMAT
    number: int = 0
    writer: str = ""
    """A random mark that tells apart two passes that came to the same state."""
    hours: list[Hour] = []
    """The recent hours that had traffic, oldest first."""
    last_traffic: float | None = None
    incidents: dict[str, Incident] = {}
    parts: dict[str, str] = {}
    """The key of each staged part, and the key where it belongs."""


class Ledger:
    """The chain of states in one contract's folder, and the parts that the current pass has staged."""

    def __init__(self, store: Store, folder: str) -> None:
        self.store, self.folder = store, folder
        self._staged: dict[str, str] = {}

    def latest(self) -> WatchState:
        """Return the latest state, after finishing or clearing away whatever a killed pass left."""
        keys = self.store.list(f"{self.folder}/states")
        if not keys:
            return WatchState()
        state = self._read_state(keys[-1])
        self._move_into_place(state)
        self._delete_abandoned()
        return state

    def stage(self, key: str, data: bytes) -> None:
        """Store a part that is to appear under `key` once the pass is committed."""
        staged_key = f"{self.folder}/staged/{int(time.time())}-{os.urandom(8).hex()}"
        self.store.create(staged_key, data)
        self._staged[staged_key] = key

    def commit(self, before: WatchState, state: WatchState) -> bool:
        """Store `state` as the one after `before`. If another pass came first, keep nothing and return False."""
        if not self._staged and replace(state, number=before.number, parts=before.parts) == before:
            return True  # The pass changed nothing.
        state.number = before.number + 1
        state.writer = os.urandom(8).hex()
        state.parts = self._staged
        self._staged = {}  # From here on the state may name the parts, so `discard` must leave them.
        if self.store.create(f"{self.folder}/states/{state.number:09}.json", msgspec.json.encode(state)):
            self._move_into_place(state)
            return True
        for staged_key in state.parts:
            self.store.delete(staged_key)
        return False

    def discard(self) -> None:
        """Delete the parts that have been staged since the last commit."""
        while self._staged:
            staged_key, _ = self._staged.popitem()
            self.store.delete(staged_key)

    def _read_state(self, key: str) -> WatchState:
        try:
            state = msgspec.json.decode(self.store.get(key) or b"", type=WatchState)
        except ValueError:
            raise StoreError(f"{self.store.locate(key)} is damaged. Restore it from a backup.") from None
        if state.format > FORMAT:
            raise StoreError(f"{self.store.locate(key)} is from a later Gatewright. Upgrade to read it.")
        return state

    def _move_into_place(self, state: WatchState) -> None:
        for staged_key, key in state.parts.items():
            if (data := self.store.get(staged_key)) is not None:
                self.store.create(key, data)
                self.store.delete(staged_key)

    def _delete_abandoned(self) -> None:
        for key in self.store.list(f"{self.folder}/staged"):
            staged_at = int(key.rpartition("/")[2].partition("-")[0])
            if staged_at < time.time() - ABANDONED_SECONDS:
                self.store.delete(key)
