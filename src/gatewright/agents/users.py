"""The user's side of a conversation with an agent."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from gatewright.runs import Message


class User(Protocol):
    """The source of the user's turns in one conversation."""

    async def next(self, messages: Sequence[Message]) -> str | None:
        """Return what the user says after the conversation so far, or None to end it."""


class ScriptedUser:
    """A user who says fixed things in order, whatever the agent replies."""

    def __init__(self, queries: Iterable[str]) -> None:
        self._queries = iter(queries)

    async def next(self, messages: Sequence[Message]) -> str | None:
        return next(self._queries, None)
