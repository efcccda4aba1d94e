"""A run: what an agent did once. Traces, recorded files and live calls all become this type."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from gatewright.runs.case import Case

Gap = Literal["query", "reply", "calls", "history", "end"]


class Call(Struct, omit_defaults=True, gc=False):
    """One attempt to use a tool, whether or not the tool carried it out."""

    name: str
    args: Any = None
    """An object; raw text if that could not be decoded; None if they were not recorded."""
    step: int = 0
    """Counts from 1 within a run. Calls that were made together share a step."""
    id: str | None = None
    result: Any = None
    ok: bool | None = None
    """None if the outcome was not recorded."""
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
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency: float | None = None
    """Seconds."""


class Source(Struct, omit_defaults=True, gc=False):
    """Where a run was read from."""

    path: str
    line: int = 1
    item: int = 0
    """Its place among all the runs of `within`."""
    within: str | None = None
    """The file, folder or glob that was read."""
    digest: str | None = None
    """Of all the files of `within`."""


class Run(Struct, omit_defaults=True, kw_only=True, gc=False):
    messages: list[Message] = []
    history: list[Message] = []
    """The conversation before this run."""
    missing: list[Gap] = []
    """What is known to be absent or cut off. Without `calls` here, no call in `messages` means that none was made.

    `end` marks a trace whose root span has not arrived.
    """
    case_id: str | None = None
    trial: int | None = None
    trace_id: str | None = None
    conversation_id: str | None = None
    agent_name: str | None = None
    agent_version: str | None = None
    route: str | None = None
    handoffs: list[str] = []
    tool_definitions: list[dict[str, Any]] | None = None
    scores: dict[str, Any] = {}
    state: Any = None
    usage: Usage | None = None
    time: datetime | None = None
    error: str | None = None
    unreadable: bool = False
    """The error is the reader's own account of a record that it could not read whole."""
    metadata: dict[str, Any] = {}
    case: Case | None = None
    """Case fields that were recorded beside the run."""
    source: Source | None = None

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
        """None without tool evidence, which differs from having called nothing."""
        if "calls" in self.missing:
            return None
        return [call for message in self.messages for call in message.calls]


def total_usage(usages: Iterable[Usage | None]) -> Usage | None:
    """Each figure summed over those that have it."""
    given = [usage for usage in usages if usage]
    columns = ([v for usage in given if (v := getattr(usage, name)) is not None] for name in Usage.__struct_fields__)
    return Usage(*(sum(values) if values else None for values in columns)) if given else None
