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

MAX_HASHED_BYTES = 5_000_000
INSTALLED_FOLDERS = (sys.prefix, sys.base_prefix, str(Path(__file__).parent.parent), "/etc/", "/usr/")
NEW_PROCESS_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"}

_current_tracker: ContextVar["FileTracker | None"] = ContextVar("current_tracker", default=None)


class FileTracker:
    """The files that code opens while it is being watched."""

    def __init__(self, *, blind: bool = False) -> None:
        self.blind = blind
        """Whether the agent may read files unseen, as when it starts another program."""
        self._read: dict[str, str] = {}
        self._written: set[str] = set()

    def files_read(self) -> dict[str, str]:
        """Return the files that were read and not written, each with its mark. A log is no input."""
        return {path: content for path, content in list(self._read.items()) if path not in self._written}

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Note the files that are opened in this context, and in the threads and tasks that inherit it."""
        if not self.blind:
            _install_audit_hook()
        token = _current_tracker.set(self)
        try:
            yield
        finally:
            _current_tracker.reset(token)

    def note_open(self, path: str, flags: int) -> None:
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
        elif path not in self._read and not path.startswith(("/proc/", "/sys/", "/dev/")):
            self._read[path] = ""  # Marking the file opens it, and comes here again.
            self._read[path] = mark(path)


def mark(path: str) -> str:
    """Return text that changes when the file does: its SHA-256, or the size and time of an installed or large one."""
    file = Path(path)
    try:
        status = file.stat()
        if path.startswith(INSTALLED_FOLDERS) or status.st_size > MAX_HASHED_BYTES or not file.is_file():
            return f"stat {status.st_size} {status.st_mtime_ns}"
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError:
        return "stat absent"


@functools.cache
def _install_audit_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, details: tuple[Any, ...]) -> None:
    if event == "open":
        tracker = _current_tracker.get()
        if tracker and not isinstance(details[0], int):  # The details are the path, the mode and the flags.
            tracker.note_open(str(Path(os.fsdecode(details[0])).absolute()), flags=details[2])
    elif event in NEW_PROCESS_EVENTS:
        tracker = _current_tracker.get()
        if tracker:
            tracker.blind = True
