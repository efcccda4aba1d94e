"""A run: what an agent did once. Traces, recorded files and live calls all become this type."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from gatewright.runs.case import Case
from gatewright.runs.json_values import Json, JsonObject

Gap = Literal["query", "reply", "calls", "history", "end"]
"""A part of a run that may be missing from its record."""
HANDOFF = "handoff"
"""The `type` of a call that only passes the conversation to another agent. A clause sees it only by naming it."""


class Call(Struct, omit_defaults=True, gc=False):
    """One attempt to use a tool, whether or not the tool carried it out."""

    name: str
    args: Json = None
    """The arguments as an object. They are raw text if they could not be decoded, and None if not recorded."""
    step: int = 0
    """The step counts from 1 within a run. Calls that were made together share a step."""
    id: str | None = None
    result: Json = None
    ok: bool | None = None
    """Whether the tool carried the call out, or None if that was not recorded."""
    error: str | None = None
    type: str = "function"
    truncated: bool = False
    """The arguments or the result were cut off on their way here."""


class Message(Struct, omit_defaults=True, gc=False):
    """Something said. An assistant's message holds the calls made with it, and they hold their results."""

    role: Literal["system", "user", "assistant"]
    text: str = ""
    calls: list[Call] = []


class Usage(Struct, gc=False):
    """The tokens, money and time that a run took. A figure that was not recorded is None."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency: float | None = None
    """The run's duration, in seconds."""


class Source(Struct, omit_defaults=True, gc=False):
    """Where a run was read from."""

    path: str
    line: int = 1
    item: int = 0
    """The run's place among all the runs of `within`."""
    within: str | None = None
    """The file, folder or glob that was read."""
    digest: str | None = None
    """The digest of all the files of `within`."""


class Run(Struct, omit_defaults=True, kw_only=True, gc=False):
    """What an agent said and did once, and what else is known of it."""

    messages: list[Message] = []
    history: list[Message] = []
    """The conversation before this run."""
    missing: list[Gap] = []
    """What is known to be absent or cut off. Without `calls` here, no call in `messages` means that none was made.

    `end` marks a trace whose root span has not arrived.
    """
    unread: list[str] = []
    """The names of the parts and keys that were not understood. With any, `missing` has `calls`."""
    case_id: str | None = None
    trial: int | None = None
    trace_id: str | None = None
    conversation_id: str | None = None
    agent_name: str | None = None
    agent_version: str | None = None
    route: str | None = None
    handoffs: list[str] = []
    tool_definitions: list[JsonObject] | None = None
    scores: JsonObject = {}
    state: Json = None
    usage: Usage | None = None
    time: datetime | None = None
    error: str | None = None
    unreadable: bool = False
    """The error is the reader's own account of a record that it could not read whole."""
    metadata: JsonObject = {}
    case: Case | None = None
    """Case fields that were recorded beside the run."""
    source: Source | None = None

    def mark_unread(self, names: Iterable[str]) -> None:
        """Name things that were not understood. Any of them may hold a call, so the calls count as missing."""
        for name in names:
            if name not in self.unread:
                self.unread.append(name)
            if "calls" not in self.missing:
                self.missing.append("calls")

    @property
    def query(self) -> str | None:
        """The last user message."""
        return next((m.text for m in reversed(self.messages) if m.role == "user"), None)

    @property
    def reply(self) -> str | None:
        """The last thing that the agent said: '' if it said nothing, None if that is not known."""
        if "reply" in self.missing:
            return None
        for message in reversed(self.messages):
            if message.role == "assistant" and message.text:
                return message.text
        return ""

    @property
    def calls(self) -> list[Call] | None:
        """The run's calls in order, without handoffs. None means not recorded, which differs from calling nothing."""
        if "calls" in self.missing:
            return None
        return [call for message in self.messages for call in message.calls if call.type != HANDOFF]


def total_usage(usages: Iterable[Usage | None]) -> Usage | None:
    """Sum each figure over the usages that have it."""
    given = [usage for usage in usages if usage]
    if not given:
        return None
    total = Usage()
    for name in Usage.__struct_fields__:
        figures = [getattr(usage, name) for usage in given if getattr(usage, name) is not None]
        if figures:
            setattr(total, name, sum(figures))
    return total
