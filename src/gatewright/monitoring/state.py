"""What watch has done, as a chain of numbered states. Creating the next one is what makes a pass count.

A pass stages its parts, creates its state, and only then moves the parts into place. One that is killed before that
leaves nothing that counts, one that is killed after it is finished by the next, and of two at once one starts again.
"""

import os
import time

import msgspec
from msgspec import Struct

from gatewright.errors import StoreError
from gatewright.store import Store
from gatewright.traces.sources.base import ReadPosition

FORMAT = 1
ABANDONED = 24 * 3600


class Hour(Struct):
    """What the passes of one hour scored: for each clause, the runs that it applied to and those that failed."""

    start: float
    runs: int = 0
    clauses: dict[str, tuple[int, int]] = {}


class Incident(Struct):
    opened: float
    last: float
    normal: tuple[int, int] | None = None
    """For a drop, the counts from before it."""


class WatchState(ReadPosition, kw_only=True):
    format: int = FORMAT
    number: int = 0
    writer: str = ""
    """Tells two passes apart that came to the same state."""
    hours: list[Hour] = []
    last_traffic: float | None = None
    incidents: dict[str, Incident] = {}
    parts: dict[str, str] = {}
    """Each staged part, and where it belongs."""


class Ledger:
    def __init__(self, store: Store, folder: str) -> None:
        self.store, self.folder = store, folder
        self._staged: dict[str, str] = {}

    def latest(self) -> WatchState:
        keys = self.store.list(f"{self.folder}/states")
        if not keys:
            return WatchState()
        try:
            state = msgspec.json.decode(self.store.get(keys[-1]) or b"", type=WatchState)
        except ValueError:
            raise StoreError(f"{self.store.locate(keys[-1])} is damaged. Restore it from a backup.") from None
        if state.format > FORMAT:
            raise StoreError(f"{self.store.locate(keys[-1])} is from a later Gatewright. Upgrade to read it.")
        self._settle(state)
        for key in self.store.list(f"{self.folder}/staged"):
            if int(key.rpartition("/")[2].partition("-")[0]) < time.time() - ABANDONED:
                self.store.delete(key)
        return state

    def stage(self, key: str, data: bytes) -> None:
        staged = f"{self.folder}/staged/{int(time.time())}-{os.urandom(8).hex()}"
        self.store.create(staged, data)
        self._staged[staged] = key

    def commit(self, before: WatchState, state: WatchState) -> bool:
        """False if another pass came first. Nothing of this one is then kept."""
        state.number, state.parts = before.number, before.parts
        if state == before and not self._staged:
            return True
        state.number, state.parts, self._staged = before.number + 1, self._staged, {}
        state.writer = os.urandom(8).hex()
        if won := self.store.create(f"{self.folder}/states/{state.number:09}.json", msgspec.json.encode(state)):
            self._settle(state)
        for staged in () if won else state.parts:
            self.store.delete(staged)
        return won

    def discard(self) -> None:
        while self._staged:
            self.store.delete(self._staged.popitem()[0])

    def _settle(self, state: WatchState) -> None:
        for staged, key in state.parts.items():
            if (data := self.store.get(staged)) is not None:
                self.store.create(key, data)
                self.store.delete(staged)
