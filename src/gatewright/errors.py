"""The errors that Gatewright raises on purpose. A command prints one and exits with 2.

GatewrightError
├── InputError      a file, option or setting is wrong
├── SetupError      something that the work needs is missing or out of reach
├── StoreError      stored state cannot be read or written
├── UserCodeError   a user's module, hook or plugin raised an exception
└── ToolError       a tool failed; it is raised inside an agent

A message may be shown to the user as it is. Whatever it takes from a case, a trace, a service's answer or a user's
exception goes through `quoted`, so that `shareable_message` can keep it from Prefect and from alerts.
"""

import os
import re
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike

QUOTATION = re.compile("“[^”]*”?")
WITHHELD = "[text withheld]"


class GatewrightError(Exception):
    """The base of Gatewright's errors. The message says what was found and what to do."""


class InputError(GatewrightError):
    """A file, option or setting is wrong."""

    def __init__(self, problem: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        self.problem, self.path, self.line = problem, path, line
        super().__init__(located(problem, path, line))


class SetupError(GatewrightError):
    """Something that the work needs, such as an endpoint or a credential, is missing or out of reach."""


class StoreError(GatewrightError):
    """Stored state cannot be read or written."""


class UserCodeError(GatewrightError):
    """A user's module, hook or plugin raised an exception."""


class ToolError(GatewrightError):
    """A tool failed. `turn.call` raises it inside the agent, and a real tool may raise it to refuse a call."""


def located(problem: str, path: str | PathLike[str] | None, line: int | None) -> str:
    """Put the file and the line, where they are known, before a problem."""
    if path and line:
        return f"{path}, line {line}: {problem}"
    return f"{path}: {problem}" if path else problem


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest right name, or else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."


def quoted(text: object) -> str:
    """Mark a part of a message that may hold production text, by putting it in curly quotes."""
    return "“" + str(text).replace("”", '"') + "”"


def quoted_exception(error: BaseException) -> str:
    """Describe a user's exception by its type and its quoted text."""
    return f"{type(error).__name__}: {quoted(error)}" if str(error) else type(error).__name__


def without_quotations(message: str) -> str:
    """Withhold the parts of a message that `quoted` marked."""
    return QUOTATION.sub(WITHHELD, message)


def shareable_message(error: BaseException) -> str:
    """Describe an error for Prefect or an alert. Only Gatewright's own words are kept; other errors show their type."""
    if isinstance(error, GatewrightError) and _was_raised_by_gatewright(error):
        return without_quotations(str(error))
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f"{type(error).__name__}: {os.strerror(error.errno)}."
    return f"Unexpected {type(error).__name__}. Its text is withheld: run the command with `--debug` to see it."


def _was_raised_by_gatewright(error: BaseException) -> bool:
    """Users' code may raise Gatewright's error types too, with any text in them."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    return bool(modules) and modules[-1].startswith("gatewright.")
