"""Keeps finished live trials until their gate decides, so that an interrupted gate resumes without repeating them.

They are used again only for the same agent, files, environment and cases, and for a day at most.
"""

import asyncio
import os
import time

import msgspec

from gatewright.agents.base import Agent
from gatewright.agents.file_tracker import mark
from gatewright.runs import Trial, digest
from gatewright.store import Store, keys

MAX_AGE_SECONDS = 24 * 3600
SHELL_STATE = ("_", "SHLVL", "OLDPWD", "PWD", "COLUMNS", "LINES", "TERM", "SSH_", "PYTEST_", "PREFECT__", "WINDOWID")


class _Part(msgspec.Struct):
    files: dict[str, str]
    attempts: list[list[Trial]]


class ResumeLog:
    def __init__(self, store: Store, agent: Agent, circumstances: object) -> None:
        self._store, self._agent = store, agent
        environment = {name: value for name, value in os.environ.items() if not name.startswith(SHELL_STATE)}
        self._folder = f"{keys.PENDING_TRIALS}/{digest([agent.identity(), circumstances, environment])[:32]}"
        self._waiting: list[list[Trial]] = []
        self._written: dict[str, str] = {}
        self._opened, self._spent = time.monotonic(), 0.0
        self.done: dict[tuple[str, int], list[Trial]] = {}
        self.files: dict[str, str] = {}
        """The files that the agent read for the trials in `done`."""

    def resume(self) -> None:
        for key in self._store.list(keys.PENDING_TRIALS):
            if time.time() - int(key.rpartition("/")[2].partition("-")[0]) > MAX_AGE_SECONDS:
                self._store.delete(key)
        stored = filter(None, map(self._store.get, self._store.list(self._folder)))
        parts = [msgspec.json.decode(data, type=_Part) for data in stored]
        files = {pair for part in parts for pair in part.files.items()}
        if self._agent.identity() is None or any(mark(path) != old for path, old in files):
            self.clear()
            return
        self.files = dict(files)
        self.done = {(attempts[0].case_id, attempts[0].trial): attempts for part in parts for attempts in part.attempts}

    def add(self, attempts: list[Trial]) -> None:
        """Log a trial's attempts at once, or a moment later if trials end so fast that writing would slow them."""
        self._waiting.append(attempts)
        if self._spent < 0.05 + 0.02 * (time.monotonic() - self._opened):
            self.flush()
        elif len(self._waiting) == 1:
            asyncio.get_running_loop().call_later(0.2, self.flush)

    def flush(self) -> None:
        started = time.monotonic()
        waiting, self._waiting = self._waiting, []
        if waiting and self._agent.identity() is not None:
            files = {path: now for path, now in self._agent.files_read().items() if path not in self._written}
            key = f"{self._folder}/{int(time.time())}-{os.urandom(6).hex()}.json"
            self._store.create(key, msgspec.json.encode(_Part(files, waiting)))
            self._written |= files
        self._spent += time.monotonic() - started

    def clear(self) -> None:
        for key in self._store.list(self._folder):
            self._store.delete(key)
