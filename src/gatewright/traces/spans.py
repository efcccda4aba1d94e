"""A span as every container gives it, and an activity: what a convention makes of one."""

import base64
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import UNSET, Struct

Attributes = dict[str, Any]


class Event(Struct, gc=False):
    name: str
    attributes: Attributes


class Span(Struct, gc=False):
    trace_id: str
    id: str
    parent: str | None = None
    name: str = ""
    start: int = 0
    """Nanoseconds since 1970."""
    end: int = 0
    attributes: Attributes = {}
    events: list[Event] = []
    error: str | None = None
    resource: Attributes = {}
    addition: bool = False
    """It only adds to the span with its id, as a log record does."""
    entry: bool = False
    """Its parent is in another service, so it is the root of what this one did."""


class Activity(Struct, gc=False):
    """Messages are kept as they came, and decoded only if they are needed."""

    span: Span
    kind: Literal["agent", "model", "tool", "handoff"] | None = None
    inputs: Any = None
    outputs: Any = None
    instructions: Any = None
    definitions: Any = None
    query: str | None = None
    """An agent's input, where the convention gives it as plain text."""
    reply: str | None = None
    name: str | None = None
    """Of the tool, or of the agent that takes over."""
    call_id: str | None = None
    tool_type: str | None = None
    args: Any = None
    result: Any = UNSET
    input_tokens: Any = None
    output_tokens: Any = None
    agent: str | None = None
    version: Any = None
    conversation: Any = None


def plain_id(value: Any) -> str:
    """An id in lower-case hex, also if it came with `0x` or in base64."""
    text = str(value or "")
    if text.endswith("=") and len(text) in (12, 24):
        with suppress(ValueError):
            return base64.b64decode(text).hex()
    return text.lower().removeprefix("0x")


def nanoseconds(value: Any) -> int:
    """From nanoseconds, or from an ISO time. One with no zone is in UTC."""
    if not isinstance(value, str | datetime) or str(value).isdecimal():
        return int(value or 0)
    time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1e6) * 1000


def unflatten(attributes: Attributes, prefix: str) -> list[Any] | None:
    """The list that keys such as `prefix.0.role` spell out. Its indexes need not start at 0."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            *path, last = key[len(prefix) :].split(".")
            node = tree
            for step in path:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node.setdefault(last, value)
    found = _listed(tree)
    return found if isinstance(found, list) else None


def _listed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(re.fullmatch(r"\d+", key) for key in node):
        return [_listed(node[key]) for key in sorted(node, key=int)]
    return {key: _listed(value) for key, value in node.items()}
