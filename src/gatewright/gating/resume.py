"""Keeps finished live trials until their gate decides, so that an interrupted gate resumes without repeating them.

They are used again only for the same agent, files, environment and cases, and for a day at most. The log is a cache:
a file in it that is stray or damaged is ignored, and costs at worst some trials that are run again.
"""

import asyncio
import os
import re
import time
from contextlib import suppress
from typing import Annotated

import msgspec

from gatewright.agents.base import Agent
from gatewright.agents.file_tracker import mark
from gatewright.errors import StoreError
from gatewright.runs import Trial, digest
from gatewright.store import Store, keys

MAX_AGE_SECONDS = 24 * 3600
SHELL_STATE = ("_", "SHLVL", "OLDPWD", "PWD", "COLUMNS", "LINES", "TERM", "SSH_", "PYTEST_", "PREFECT__", "WINDOWID")
"""The starts of the names of environment variables that differ between shells, and do not bear on an agent."""
PART_NAME = re.compile(r"/(?P<written>[0-9]+)-[0-9a-f]+\.json$")
"""The end of a part's key, which holds the time of writing."""
FREE_WRITING_SECONDS = 0.05
MAX_WRITING_SHARE = 0.02
"""Once the free seconds are spent, trials are logged one by one only while that takes under this share of the time."""
BATCH_SECONDS = 0.2


class _Part(msgspec.Struct, omit_defaults=True):
    """One file of the log."""

    files: dict[str, str]
    """The mark of each file that the agent has read, and that no earlier part of the same gate lists."""
    attempts: list[Annotated[list[Trial], msgspec.Meta(min_length=1)]]
    """The attempts of each trial that has ended since the part before."""
    rests_on: str | None = None
    """The key of the same gate's latest earlier part that lists files."""


class ResumeLog:
    """The finished trials of one agent. `circumstances` is all else that must be the same for them to be used again."""

    def __init__(self, store: Store, agent: Agent, circumstances: object) -> None:
        self._store, self._agent = store, agent
        environment = {name: value for name, value in os.environ.items() if not name.startswith(SHELL_STATE)}
        self._folder = f"{keys.PENDING_TRIALS}/{digest([agent.identity(), circumstances, environment])[:32]}"
        self._unwritten: list[list[Trial]] = []
        self._listed_files: set[str] = set()
        self._last_part_with_files: str | None = None
        self._started = time.monotonic()
        self._writing_seconds = 0.0
        self.done: dict[tuple[str, int], list[Trial]] = {}
        """The attempts of each trial that need not be run again, by case id and trial number."""
        self.files: dict[str, str] = {}
        """The files that the agent read for the trials in `done`."""

    def resume(self) -> None:
        """Fill `done` from an interrupted gate's log, unless the agent may have changed since."""
        self._delete_expired()
        parts = self._read_parts()
        marks = {(path, old_mark) for part in parts.values() for path, old_mark in part.files.items()}
        # Without a part that others rest on, a change to the files that it lists would go unseen.
        lacks_files = any(part.rests_on and part.rests_on not in parts for part in parts.values())
        if self._agent.identity() is None or lacks_files or any(mark(path) != old_mark for path, old_mark in marks):
            self.clear()
            return
        self.files = dict(marks)
        for part in parts.values():
            self.done |= {(attempts[0].case_id, attempts[0].trial): attempts for attempts in part.attempts}

    def add(self, attempts: list[Trial]) -> None:
        """Log a trial's attempts at once, or a moment later if trials end so fast that writing would slow them."""
        self._unwritten.append(attempts)
        if self._writing_seconds < FREE_WRITING_SECONDS + MAX_WRITING_SHARE * (time.monotonic() - self._started):
            self.flush()
        elif len(self._unwritten) == 1:
            asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)

    def flush(self) -> None:
        """Write the trials that have not been written, unless the agent is one whose changes could go unseen."""
        started = time.monotonic()
        unwritten, self._unwritten = self._unwritten, []
        if unwritten and self._agent.identity() is not None:
            self._write_part(unwritten)
        self._writing_seconds += time.monotonic() - started

    def clear(self) -> None:
        for key in self._list_parts(self._folder):
            self._store.delete(key)

    def _write_part(self, attempts: list[list[Trial]]) -> None:
        files = {
            path: new_mark for path, new_mark in self._agent.files_read().items() if path not in self._listed_files
        }
        key = f"{self._folder}/{int(time.time())}-{os.urandom(6).hex()}.json"
        self._store.create(key, msgspec.json.encode(_Part(files, attempts, rests_on=self._last_part_with_files)))
        if files:
            self._listed_files.update(files)
            self._last_part_with_files = key

    def _read_parts(self) -> dict[str, _Part]:
        """Return this log's parts that are fresh and can be read, by key."""
        parts = {}
        for key, age in self._list_parts(self._folder).items():
            if age <= MAX_AGE_SECONDS:
                with suppress(StoreError, ValueError, RecursionError):
                    parts[key] = msgspec.json.decode(self._store.get(key) or b"", type=_Part)
        return parts

    def _delete_expired(self) -> None:
        """Delete the old parts of every log. One that cannot be deleted is still never used."""
        for key, age in self._list_parts(keys.PENDING_TRIALS).items():
            if age > MAX_AGE_SECONDS:
                with suppress(StoreError):
                    self._store.delete(key)

    def _list_parts(self, folder: str) -> dict[str, float]:
        """Return the age in seconds of each part below a folder, by key. A file with any other name is left out."""
        try:
            matches = {key: PART_NAME.search(key) for key in self._store.list(folder)}
        except StoreError:  # One file whose name has a control character is enough to make the listing fail.
            return {}
        return {key: time.time() - int(match["written"]) for key, match in matches.items() if match}
