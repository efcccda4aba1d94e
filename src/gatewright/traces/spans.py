"""A span, which is the same whatever format it came in, and an activity, which is what a span means."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from msgspec import UNSET, Struct

from gatewright.runs import Json, JsonObject

Attributes = JsonObject
SCRUBBED = re.compile(
    r"""["']?(?:[\[<_*{(]+ ?(?:redacted|scrubbed|filtered|masked|hidden|omitted|removed)\b[^\]>]*[\]>*})]+"""
    r"""|_*redacted_*|\*{3,})["']?""",
    re.IGNORECASE,
)
"""What instrumentations and collectors put in the place of a value that they hide."""
LONGEST_MARK = 80


class Event(Struct, gc=False):
    """Something that happened during a span, such as an exception or a message."""

    name: str
    attributes: Attributes


class Span(Struct, gc=False):
    """One timed operation of a trace. Its attributes say what it was, in a convention such as GenAI."""

    trace_id: str
    id: str
    parent: str | None = None
    """The id of the span that this one is part of. A root has none."""
    name: str = ""
    start: int = 0
    """The start and the end are in nanoseconds since 1970."""
    end: int = 0
    attributes: Attributes = {}
    events: list[Event] = []
    error: str | None = None
    resource: Attributes = {}
    """The attributes of the service that made the span, such as `service.name`."""
    addition: bool = False
    """This span only adds to another with the same id, as a log record does."""
    entry: bool = False
    """The span's parent is in another service, so the span is the root of what this service did."""
    dropped: bool = False
    """Some of the span's attributes or events were dropped, as an SDK does beyond its limits."""


class Activity(Struct, gc=False):
    """What the conventions make of a span. Messages are kept as they came, and decoded only if they are needed."""

    span: Span
    kind: Literal["agent", "model", "tool", "handoff"] | None = None
    inputs: Json = None
    outputs: Json = None
    instructions: Json = None
    definitions: Json = None
    """The definitions of the tools on offer."""
    query: str | None = None
    """An agent's input, where the convention gives it as plain text."""
    reply: str | None = None
    name: str | None = None
    """The name of the tool, or of the agent that takes over."""
    call_id: str | None = None
    tool_type: str | None = None
    args: Json = None
    result: Json = UNSET
    input_tokens: Json = None
    output_tokens: Json = None
    agent: str | None = None
    version: Json = None
    conversation: Json = None
    stage: str | None = None
    """The stage of a tool's call, such as `start`, where each stage has a span of its own."""
    unread: Sequence[str] = ()
    """The signs that the span is an agent's, a model's or a tool's work that was not understood."""


def is_scrubbed(value: Json) -> bool:
    """Say whether a whole value is only a mark that it was hidden."""
    return isinstance(value, str) and len(value) < LONGEST_MARK and SCRUBBED.fullmatch(value) is not None


def token_count(value: Json) -> int:
    """Read a count of tokens. What is not a number counts as 0."""
    try:
        return int(value or 0)
    except (ValueError, TypeError, OverflowError):
        return 0


def with_cached(input_tokens: Json, cached: int, output_tokens: Json, total: Json) -> Json:
    """Return the input tokens with the cached ones, which are added if the figures show that they were kept apart."""
    given = token_count(input_tokens)
    is_apart = cached > given or token_count(total) == given + cached + token_count(output_tokens)
    return given + cached if cached and is_apart else input_tokens


def score_event(name: Json, value: Json) -> Event:
    """Make the event in which the GenAI convention records a score."""
    return Event("gen_ai.evaluation.result", {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": value})


def plain_id(value: object) -> str:
    """Return an id in lower-case hex, even if it came with `0x` or in base64."""
    text = str(value or "")
    if text.endswith("=") and len(text) in (12, 24):
        with suppress(ValueError):
            return base64.b64decode(text).hex()
    return text.lower().removeprefix("0x")


def nanoseconds(value: Json) -> int:
    """Read nanoseconds, or an ISO time, as nanoseconds since 1970. A time with no zone is in UTC."""
    if not isinstance(value, str | datetime) or str(value).isdecimal():
        return int(value or 0)
    time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1e6) * 1000


def unflatten(attributes: Attributes, prefix: str) -> list[Json] | None:
    """Return the list that keys such as `prefix.0.role` spell out. Its indexes need not start at 0."""
    tree: JsonObject = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            *path, last = key[len(prefix) :].split(".")
            node = tree
            for step in path:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node.setdefault(last, value)
    value = _with_lists(tree)
    return value if isinstance(value, list) else None


def _with_lists(node: Json) -> Json:
    """Turn each object whose keys are all numbers into a list."""
    if not isinstance(node, dict):
        return node
    if node and all(re.fullmatch(r"\d+", key) for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(value) for key, value in node.items()}
