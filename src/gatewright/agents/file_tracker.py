"""Notes which files a Python agent reads, so that an edited prompt makes it another agent."""

import functools
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

LARGEST_HASHED = 5_000_000
INSTALLED = (sys.prefix, sys.base_prefix, str(Path(__file__).parent.parent), "/etc/", "/usr/")
UNSEEN = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"}

_watcher: ContextVar["FileTracker | None"] = ContextVar("watcher", default=None)


class FileTracker:
    def __init__(self, *, blind: bool = False) -> None:
        self.blind = blind
        """What the agent reads cannot be seen, as when it starts another program."""
        self._read: dict[str, str] = {}
        self._written: set[str] = set()

    def files(self) -> dict[str, str]:
        """Those that it read and did not write: a log is no input."""
        return {path: mark for path, mark in list(self._read.items()) if path not in self._written}

    @contextmanager
    def watching(self) -> Iterator[None]:
        if not self.blind:
            _install()
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    def opened(self, path: str, flags: int) -> None:
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
        elif path not in self._read and not path.startswith(("/proc/", "/sys/", "/dev/")):
            self._read[path] = ""  # Marking the file opens it, and comes here again.
            self._read[path] = mark(path)


def mark(path: str) -> str:
    """A digest of the file's content; of an installed or large file, its size and time after `stat`."""
    file = Path(path)
    try:
        status = file.stat()
        if path.startswith(INSTALLED) or status.st_size > LARGEST_HASHED or not file.is_file():
            return f"stat {status.st_size} {status.st_mtime_ns}"
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError:
        return "stat absent"


@functools.cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, details: tuple[Any, ...]) -> None:
    if event == "open" and (inputs := _watcher.get()) and not isinstance(details[0], int):
        inputs.opened(str(Path(os.fsdecode(details[0])).absolute()), details[2])
    elif event in UNSEEN and (inputs := _watcher.get()):
        inputs.blind = True
