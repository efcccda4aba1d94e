"""The errors that Gatewright raises on purpose. A command prints one and exits with 2.

GatewrightError
├── InputError   a file, option or setting is wrong
├── SetupError   something that the work needs is missing or out of reach
├── StoreError   stored state cannot be read or written
└── ToolError    raised inside an agent, by a tool that failed
"""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class GatewrightError(Exception):
    """Its message says what was found and what to do, and quotes no production text."""


class InputError(GatewrightError):
    def __init__(self, problem: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        self.problem, self.path, self.line = problem, path, line
        place = f"{path}, line {line}: " if path and line else f"{path}: " if path else ""
        super().__init__(place + problem)


class SetupError(GatewrightError):
    pass


class StoreError(GatewrightError):
    pass


class ToolError(GatewrightError):
    pass


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right name, or else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
